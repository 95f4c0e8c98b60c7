"""The spectrum of a random network's Gram matrix

The eigenvalues of SSᵀ for a ReLU layer on sevens and nines, under the density that its resolvent
predicts (Couillet 2016, where the resolvent's exponent should be −1). With twice as many neurons as
images, the expected kernel alone still has another spectrum.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _random_networks import two_digits

from rmtlearn.neural_network import RandomFeatures
from rmtlearn.theory.random_features import expected_kernel, spectral_density

example = Example()
X, _ = two_digits(example, 7, 9, example.size(256, quick=30))
width = 2 * len(X)
layer = RandomFeatures(width, activation="relu", power=None, bias=0, random_state=example.rng)
simulated = np.concatenate([np.linalg.svdvals(layer.fit_transform(X)) ** 2 for _ in range(5)])
expected = np.linalg.eigvalsh(expected_kernel(X))

figure, ax = plt.subplots(figsize=(7, 4))
logs = np.linspace(np.log10(simulated.min()) - 0.3, np.log10(simulated.max()) + 0.1, 400)
density = spectral_density(10**logs, expected, n_components=width) * 10**logs * np.log(10)
bins = {"bins": logs[::8], "density": True}
ax.hist(np.log10(simulated), **bins, color="0.8", label=f"{width:,} neurons, five draws")
ax.hist(np.log10(expected), **bins, histtype="step", color="C0", label="expected kernel")
ax.plot(logs, density, "C1", label="theory")
ax.set(xlabel="log₁₀ of the eigenvalue", ylabel="density", title=f"{len(X)} images")
ax.legend()
example.finish(figure)
