"""The score of a least-squares SVM is Gaussian in each class.

Two classes of 128 and 384 rows in 1,024 dimensions differ in mean and covariance (Couillet 2016).
Both histograms lie within 0.003 of the difference of the class shares, 0.5, so the sign of the
score would give every row to the larger class. The lecture's means have c₁ and c₂ swapped, divide
by γ where it should multiply, and have a 4 for a 2; the curves here use the corrected formula.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import linalg, stats

from rmtlearn import theory
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMRegressor

example = Example()
p, n_fits = example.size(1024, quick=128), example.size(10, quick=1)
sizes, means = np.array([p // 8, 3 * p // 8]), 2 * np.eye(2, p)
covariances = [1, (1 + 4 / np.sqrt(p)) * linalg.toeplitz(0.4 ** np.arange(p))]

machine = LSSVMRegressor(gamma=1 / (2 * p), alpha=float(sizes.sum()), random_state=0)
scores = []
for _ in range(n_fits):
    X, y = make_gaussian_mixture(sizes + 256, means, covariances, random_state=example.rng)
    is_new = np.r_[np.arange(sizes[0] + 256), np.arange(sizes[1] + 256)] < 256
    machine.fit(X[~is_new], 2 * y[~is_new] - 1)
    scores.append(machine.predict(X[is_new]).reshape(2, -1))
scores = np.hstack(scores)

law = theory.svm.score_law(sizes, means, covariances)
figure, ax = plt.subplots(figsize=(7, 4))
grid = np.linspace(scores.min(), scores.max(), 300)
for group, color in enumerate(["C0", "C1"]):
    ax.hist(scores[group], 40, density=True, color=color, alpha=0.45, label=f"class {group + 1}")
    ax.plot(grid, stats.norm.pdf(grid, law.means[group], law.deviations[group]), color)
ax.axvline(law.means.mean(), color="black", lw=0.8, label="threshold")
measured = np.mean([scores[0] > law.means.mean(), scores[1] <= law.means.mean()])
ax.set(xlabel="score of a new row", ylabel="density")
ax.set_title(f"Balanced error: {law.error():.1%} in theory, {measured:.1%} simulated")
ax.legend()
example.finish(figure)
