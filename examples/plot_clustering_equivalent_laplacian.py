"""The kernel Laplacian and its spiked equivalent

Three Gaussian classes in 2,048 dimensions, after Couillet (2016). The Laplacian has the spectrum
of a much simpler matrix, noise plus low rank, and the theory places its isolated eigenvalues. The
lecture prints the scaling as −2f/f′; it is −f/(2f′).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory import clustering

example = Example()
n = example.size(512, quick=64)
p = 4 * n
mixture = [n // 4, n // 4, n // 2], 4 * np.eye(3, p), 1 + 2 * np.arange(3) / np.sqrt(p)
X, y = make_gaussian_mixture(*mixture, random_state=0)
values, vectors = np.linalg.eigh(clustering.laplacian(X))
equivalent = np.linalg.eigvalsh(clustering.equivalent_laplacian(X, *mixture))
spikes = [spike for spike in clustering.isolated_eigenvalues(*mixture) if spike.noise_energy < 0.9]

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8))
bins = np.linspace(0.7, 4, 67)
left.hist(values, bins, color="0.75", label="Laplacian")
left.hist(equivalent, bins, histtype="step", color="C0", label="its equivalent")
left.plot([s.eigenvalue for s in spikes], [2.5] * len(spikes), "C1v", label="predicted spikes")
left.set(xlabel="eigenvalue", ylabel="count")
left.legend()

sums = spikes[0].alignment[-1] * np.sqrt(n / spikes[0].alignment[-1, -1])
right.plot(vectors[:, -1] * np.sign(vectors[y == 2, -1].sum()), ".", color="0.6", label="simulated")
right.plot((sums / mixture[0])[y], "C1", label="predicted class means")
right.set(xlabel="row", ylabel="top eigenvector")
right.legend()
example.finish(figure)
