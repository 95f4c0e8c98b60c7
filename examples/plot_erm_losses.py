"""The margins and errors of five convex losses

Liao (2019) asks how any convex loss performs with many features. For two Gaussian classes, the
margin of a new row is Gaussian, with a mean and a spread that solve a fixed point. The training
error follows from the same three numbers, and is well under half the test error.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _convex_fits import LOSSES, minimize
from scipy import stats

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory import erm

example = Example()
p, runs = example.size((256, 20), quick=(16, 2))
n, mean, variances = 4 * p, np.full(p, 2 / np.sqrt(p)), np.repeat([1.0, 3, 5, 5], p // 4)


def signed_rows():
    return make_gaussian_mixture([n], [mean], [variances], random_state=example.rng)[0]


samples = np.array([[signed_rows(), signed_rows()] for _ in range(runs)])
figure, axes = plt.subplots(2, 3, figsize=(9.5, 5.8))
errors = axes[1, 2]
for place, (ax, (name, loss)) in enumerate(zip(axes.flat, LOSSES.items(), strict=False)):
    law = erm.classifier_law(n, mean, covariance=variances, loss=name, alpha=0.1 * n)
    margins = np.array([pair @ minimize(loss, pair[0], 0.1 * n) for pair in samples])
    grid = law.margin_mean + law.margin_std * np.linspace(-4, 4, 200)
    ax.hist(margins[:, 1].ravel(), grid[::5], density=True, color="0.8")
    ax.plot(grid, stats.norm.pdf(grid, law.margin_mean, law.margin_std), "C1")
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set(title=name.replace("_", " "), xlabel="margin of a new row", yticks=[])
    bars = errors.barh(place, [law.test_error, law.train_error], color=["C1", "C0"], height=0.6)
    (dots,) = errors.plot(np.mean(margins < 0, axis=(0, 2)), [place] * 2, "ko", markersize=4)
errors.set_yticks(range(5), [name.replace("_", " ") for name in LOSSES])
errors.set(xlabel="error rate", ylim=(4.5, -1.6))
errors.legend([*bars, dots], ["test", "train", "simulated"], ncols=3, fontsize="x-small")
figure.suptitle(f"{n:,} rows of {p} features: theory over simulation")
example.finish(figure)
