"""When a robust estimator amplifies outliers

A lone outlier is damped only if it is far under the true covariance. Identical outliers vouch for
each other, and enough of them get more weight than ordinary rows (Couillet 2016, whose term for
the lone outlier lacks a factor 1/n). The default `RobustCovariance` starts from the median, and
sets far groups aside.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn.covariance import RobustCovariance
from rmtlearn.datasets import make_elliptical
from rmtlearn.theory import robust

example = Example()
p = example.size(100, quick=20)
n = 5 * p


def weights(size, copies):
    """The predicted and the simulated weight of `copies` outliers of squared length size·p."""
    X, _ = make_elliptical(n, np.ones(p), complex_valued=True, random_state=example.rng)
    X[:copies] = np.sqrt(size) + 1e-9 * X[:copies]  # exact repeats would count once
    model = RobustCovariance("maronna", assume_centered=True).fit(X)
    simulated = robust.WeightFunction()(model.mahalanobis(X[:1]) / p)[0]
    return robust.outlier_weights(np.eye(p), X[:copies], n_samples=n).outlier[0], simulated


sizes = np.geomspace(0.1, 10, example.size(15, quick=3))
counts = np.arange(1, example.size(16, quick=4))
panels = [
    (sizes, [weights(size, 1) for size in sizes], "squared distance of one outlier", "log"),
    (counts, [weights(4, count) for count in counts], "identical outliers, at 4", "linear"),
]
figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True)
for ax, (x, pairs, label, scale) in zip(axes, panels, strict=True):
    predicted, simulated = np.transpose(pairs)
    ax.plot(x, simulated, "o", color="#0072b2", label="simulation")
    ax.plot(x, predicted, color="#d55e00", label="theory")
    ax.axhline(1, color="#a3acb9", linestyle=":", label="an ordinary row")
    ax.set(xlabel=label, xscale=scale, yscale="log")
axes[0].set_ylabel("weight of an outlier")
axes[0].legend()
example.finish(figure)
