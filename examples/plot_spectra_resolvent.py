"""The deterministic equivalent of the resolvent, on real digits

The theory of Gaussian mixtures holds for concentrated data, and images behave as such (Liao 2019):
the two classes' covariances alone predict the resolvent of a small sample. The classical limit,
which takes the sample covariance for the true one, does not.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import theory

example = Example()
X, y = example.mnist()
classes = [(X[y == digit] - X[y == digit].mean(axis=0)) / X.max() for digit in (3, 8)]
covariances = [rows.T @ rows / len(rows) for rows in classes]
p, size = X.shape[1], X.shape[1] // 4
ridges = np.geomspace(0.01, 3, example.size(8, quick=3))

sample = np.vstack([example.rng.permutation(rows)[:size] for rows in classes])
predicted = [
    p
    * (
        1
        - ridge
        * theory.spectra.deterministic_equivalent(covariances, [size] * 2, z=-ridge).stieltjes
    )
    for ridge in ridges
]


def degrees_of_freedom(covariance):
    values = np.linalg.eigvalsh(covariance)
    return (values / (values + ridges[:, None])).sum(axis=1)


figure, ax = plt.subplots(figsize=(7, 4.2))
ax.plot(ridges, degrees_of_freedom(sample.T @ sample / len(sample)), "o", label="one sample")
ax.plot(ridges, predicted, label="deterministic equivalent")
ax.plot(ridges, degrees_of_freedom(sum(covariances) / 2), ":", color="0.4", label="classical limit")
ax.set(xscale="log", xlabel="γ", ylabel="p − γ·tr(S + γ)⁻¹")
ax.set_title(f"{size} threes and {size} eights, p = {p}")
ax.legend()
example.finish(figure)
