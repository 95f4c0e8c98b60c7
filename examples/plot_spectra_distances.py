"""Distances concentrate

Two classes have means 4 apart. In 5 dimensions, rows of one class are nearer to each other; in 250,
all distances are about equal, yet the top eigenvector still parts the classes. Liao (2019) prints
the limit without its absolute value: it is max |‖xᵢ − xⱼ‖²/p − 2| that tends to 0.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy.spatial.distance import cdist, pdist

from rmtlearn import theory

example = Example()
n = example.size(250, quick=40)

figure, axes = plt.subplots(1, 3, figsize=(12, 3.7))
for ax, p in zip(axes, (5, 250), strict=False):
    first, second = example.rng.standard_normal((2, n, p)) + np.reshape([2, -2], (2, 1, 1)) / p**0.5
    pairs = {"within a class": (pdist(first), 0), "between classes": (cdist(first, second), 4)}
    for (label, (distances, gap)), color in zip(pairs.items(), ("C0", "C1"), strict=True):
        squares = distances.ravel() ** 2 / p
        _, bins, _ = ax.hist(squares, 60, density=True, color=color, alpha=0.4, label=label)
        if p > 100:  # the law is a limit
            law = theory.spectra.distance_concentration(p, mean_distance=gap)
            ax.plot(bins, law.pdf(bins), color=color)
    ax.set(xlabel="‖x − y‖²/p", ylabel="density", title=f"p = {p}")
axes[0].legend()
top = np.linalg.svd(np.vstack([first, second]), full_matrices=False)[0][:, 0]
axes[2].scatter(np.arange(2 * n), top, 8, np.repeat(["C2", "C4"], n))
axes[2].set(xlabel="row", ylabel="top eigenvector", title=f"p = {p}: the classes still part")
example.finish(figure)
