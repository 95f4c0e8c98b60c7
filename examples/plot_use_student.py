"""A student watches a theorem hold

A direction of signal can be found only if it is stronger than √(p/n) (Couillet 2016). Hide four in
noise, predict what PCA will see, and look. Then let `SpikedPCA`, which is told nothing, recover the
true strengths and say how far to trust each direction.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import datasets, plot, theory
from rmtlearn.decomposition import SpikedPCA

example = Example()
n, p = example.size((2000, 1000), quick=(200, 100))
strengths = np.array([4, 2.5, 1.5, 0.4])  # the last is under the threshold, 0.71

predicted = theory.spectra.spike_limit(strengths, p / n)
X, _, truth = datasets.make_spiked(n, p, strengths=strengths, random_state=example.rng)
pca = SpikedPCA().fit(X)
print(pca.summary())

figure, (bulk, alignment) = plt.subplots(1, 2, figsize=(11, 4))
plot.spectrum(pca.eigenvalues_, theory.marchenko_pastur(p / n), edge=pca.noise_edge_, ax=bulk)
bulk.vlines(predicted.eigenvalue[:3], 0.08, 0.25, color="C1", label="predicted spikes")
bulk.set_title(f"4 directions hidden in {n:,} × {p:,}; {pca.n_components_} found")
bulk.legend()

grid = np.linspace(0, 4.5, 400)
found = pca.explained_variance_ / pca.noise_variance_ - 1
measured = np.sum((pca.components_ @ truth.T) ** 2, axis=0)
alignment.plot(grid, theory.spectra.spike_limit(grid, p / n).alignment, "C1", label="theorem")
alignment.plot(strengths, measured, "o", label="measured against the truth")
alignment.plot(found, pca.reliability_, "kx", label="stated by SpikedPCA, from X alone")
alignment.set(xlabel="strength", ylabel="squared cosine", title="How much of each was recovered")
alignment.legend()
example.finish(figure)
