"""The spectrum of a sample covariance, for any true spectrum

The true eigenvalues are 1, 3 and 7. With ten rows to a column each spreads into its own bulk; with
fewer, the bulks merge and the three can no longer be read off (Couillet 2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import datasets, plot, theory

example = Example()
population = [1, 3, 7] * example.size(300, quick=15)

figure, axes = plt.subplots(1, 2, figsize=(10, 3.8))
for ax, ratio in zip(axes, (0.1, 0.5), strict=True):
    n = round(len(population) / ratio)
    X, _ = datasets.make_correlated_noise(n, population, random_state=example.rng)
    law = theory.generalized_marchenko_pastur(ratio, population)
    plot.spectrum(np.linalg.eigvalsh(X.T @ X / n), law, ax=ax)
    ax.set_title(f"p/n = {ratio}")
example.finish(figure)
