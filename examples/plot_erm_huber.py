"""The risk of Huber regression against its threshold

Couillet (2016) leaves robust regression with many features open. Here one row in ten has five
times the noise. A large threshold gives least squares, and the best one halves its risk.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _convex_fits import minimize
from scipy import special, stats

from rmtlearn.datasets import make_contaminated_regression
from rmtlearn.theory import erm

example = Example()
n, p, runs = example.size((600, 180, 30), quick=(60, 18, 2))
quantiles = stats.norm.ppf((np.arange(200) + 0.5) / 200)
noise = np.outer([1] * 9 + [5], quantiles)
deltas = np.geomspace(0.25, 32, example.size(29, quick=5))
samples = [make_contaminated_regression(n, p, random_state=example.rng) for _ in range(runs)]


def risk(delta, X, y, coef):
    def loss(fitted):
        return special.huber(delta, fitted - y), np.clip(fitted - y, -delta, delta)

    return np.sum((minimize(loss, X) - coef) ** 2)


risks = np.array([[risk(delta, *sample) for sample in samples] for delta in deltas[::4]])

figure, ax = plt.subplots(figsize=(6.5, 4))
ax.semilogx(deltas, [erm.huber_risk(p / n, noise, delta=d) for d in deltas], "C1", label="theory")
spread = 2 * stats.sem(risks, axis=1)
ax.errorbar(deltas[::4], risks.mean(axis=1), spread, fmt="ko", markersize=4, label="simulation")
ax.axhline(noise.var() * p / (n - p), color="0.5", linestyle=":", label="least squares")
ax.set(xlabel="Huber's threshold", ylabel="‖β − β₀‖²", title=f"{n} rows of {p} features")
ax.legend(loc="lower right")
example.finish(figure)
