"""Regularized Tyler finds its best shrinkage without a search

With half as many heavy-tailed rows as columns, the estimator behaves as a linear shrinkage of the
sample covariance of light-tailed rows. So its best setting and its error have closed forms, and one
pass over the data estimates the first (Couillet 2016).
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy.linalg import toeplitz

from rmtlearn import TrustWarning
from rmtlearn.covariance import RobustCovariance
from rmtlearn.datasets import make_elliptical
from rmtlearn.theory import robust

example = Example()
p, ratio = example.size(400, quick=40), 2
covariance = toeplitz(0.7 ** np.arange(p))
X, _ = make_elliptical(p // ratio, covariance, tail_dof=3, random_state=example.rng)


def fit(shrinkage):
    """The shrinkage used, and the squared error of the shape."""
    with warnings.catch_warnings(action="ignore", category=TrustWarning):  # some are poor by design
        model = RobustCovariance("regularized_tyler", shrinkage=shrinkage).fit(X)
    shape = model.covariance_ * p / np.trace(model.covariance_)
    return model.shrinkage_, np.sum((shape - covariance) ** 2) / p


best = robust.optimal_shrinkage(np.linalg.eigvalsh(covariance), ratio)
grid = np.linspace(0.1, 1, example.size(10, quick=3))
fine = np.linspace(0.1, 1)
curve = best.error + ratio / best.shrinkage * (fine - best.shrinkage) ** 2

figure, ax = plt.subplots(figsize=(6, 4))
ax.plot(*np.transpose([fit(value) for value in grid]), "o", color="#a3acb9", label="simulation")
ax.plot(fine, curve, color="#d55e00", label="theory")
ax.plot(*fit("auto"), "*", color="#0072b2", markersize=14, label="chosen from the data")
ax.set(xlabel="share of the identity", ylabel="squared error per column")
ax.legend()
example.finish(figure)
