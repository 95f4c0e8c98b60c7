"""When the classes have equal means, the best kernel is flat at the typical distance.

The classes differ only in the shape of their covariance. The slope f′(τ) then adds noise and no
signal (Couillet 2016), and the Gaussian kernel is no better than chance. At f′ = 0 the published
variance is 0; the curve includes the next term, which gives the error seen here.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import linalg
from sklearn.metrics import euclidean_distances

from rmtlearn import theory
from rmtlearn.datasets import make_gaussian_mixture

example = Example()
p, n_draws = example.size(512, quick=64), example.size(6, quick=1)
sizes, means = [p // 2] * 2, np.zeros((2, p))
covariances = [1, linalg.toeplitz(0.4 ** np.arange(p))]
slopes = np.array([-1, -0.5, -0.2, -0.1, 0, 0.1, 0.2, 0.5, 1])

wrong = np.zeros(len(slopes))
for _ in range(n_draws):
    X, y = make_gaussian_mixture([p, p], means, covariances, random_state=example.rng)
    gaps, labels = euclidean_distances(X, X[::2], squared=True) / p - 2, 2.0 * y - 1
    for place, slope in enumerate(slopes):
        kernel = 4 + slope * gaps + gaps**2
        system = np.pad(kernel[::2] + p * np.eye(p), (1, 0), constant_values=1)
        system[0, 0] = 0
        intercept, *dual = np.linalg.solve(system, np.append(0, labels[::2]))
        wrong[place] += np.mean(np.sign(kernel[1::2] @ dual + intercept) != labels[1::2])

grid = np.linspace(-1, 1, example.size(101, quick=5))
predicted = [
    theory.svm.score_law(sizes, means, covariances, kernel=(4, s, 2)).error() for s in grid
]
gaussian = theory.svm.score_law(sizes, means, covariances).error()
figure, ax = plt.subplots(figsize=(6.5, 4))
ax.plot(slopes, wrong / n_draws, "o", label="simulation")
ax.plot(grid, predicted, label="theory")
ax.axhline(gaussian, color="0.5", ls="--", label="Gaussian kernel, theory")
ax.set(xlabel="slope f′(τ) of a quadratic kernel", ylabel="error")
ax.legend()
example.finish(figure)
