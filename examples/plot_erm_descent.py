"""Gradient descent: stop early

The training and test errors of a linear classifier along gradient descent on the square loss, for
two Gaussian classes (Liao and Couillet 2018; see Liao 2019). The training error keeps falling, but
running on to the end nearly doubles the test error on the left.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import special

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory import erm

example = Example()
size, runs = example.size((256, 30), quick=(16, 2))
times = np.logspace(-2, 2, 81)


def simulate(p, n, times):
    mean = np.full(p, 2 / np.sqrt(p))
    rows = make_gaussian_mixture([n], [mean], random_state=example.rng)[0]
    rates, axes = np.linalg.eigh(rows.T @ rows / n)
    start = np.exp(-np.outer(times, rates)) * example.rng.normal(0, np.sqrt(0.1 / p), p)
    learned = times[:, None] * special.exprel(-np.outer(times, rates)) * (rows.mean(axis=0) @ axes)
    coefs = (start + learned) @ axes.T
    return special.ndtr(-coefs @ mean / np.linalg.norm(coefs, axis=1)), (rows @ coefs.T < 0).mean(0)


figure, axes = plt.subplots(1, 2, figsize=(9, 4), sharey=True)
for ax, (p, n) in zip(axes, [(size, 2 * size), (2 * size, size)], strict=True):
    theory = erm.descent_errors(times, ratio=p / n, snr=4)
    simulated = np.mean([simulate(p, n, times[::5]) for _ in range(runs)], axis=0)
    ax.semilogx(times, theory.test_error, "C1", label="test")
    ax.semilogx(times, theory.train_error, "C0", label="train")
    ax.semilogx(times[::5], simulated.T, "ko", markersize=3, label=["simulation", None])
    ax.axvline(erm.best_stopping_time(p / n, snr=4), color="0.5", linestyle=":", label="best time")
    ax.set(title=f"{n} rows of {p} features", xlabel="step size × steps")
axes[0].set_ylabel("error rate")
axes[0].legend()
example.finish(figure)
