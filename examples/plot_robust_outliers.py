"""A robust estimator undoes outliers of another shape

One row in twenty is white noise among strongly correlated complex rows. These outliers are no
longer than the others, so scaling every row to one length does not help. Maronna's estimator gives
them an eighth of the weight, as predicted, and nearly restores the clean spectrum (Couillet 2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import linalg, stats

from rmtlearn.covariance import RobustCovariance
from rmtlearn.datasets import make_contaminated
from rmtlearn.theory import robust

example = Example()
p = example.size(100, quick=20)
covariance, white = linalg.toeplitz(0.9 ** np.arange(p)), np.eye(p)
X, wild = make_contaminated(
    5 * p, covariance, outlier_covariance=white, complex_valued=True, random_state=example.rng
)
model = RobustCovariance("maronna", assume_centered=True).fit(X)
theory = robust.contaminated_weights(covariance, white, ratio=0.2, share=0.05)


def spectrum(rows):
    values = linalg.svdvals(rows) ** 2
    return values / values.mean()


figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4))
clean = spectrum(X[~wild])
left.ecdf(clean, color="black", linewidth=2.5, label="the clean rows alone")
for label, rows in [
    ("all rows", X),
    ("all rows at one length", X / np.linalg.norm(X, axis=1, keepdims=True)),
    ("Maronna's estimator", X * np.sqrt(model.weights_)[:, None]),
]:
    distance = stats.ks_2samp(spectrum(rows), clean, method="asymp").statistic
    left.ecdf(spectrum(rows), label=f"{label} (off by {distance:.2f})")
left.set(xscale="log", xlabel="eigenvalue", ylabel="share of eigenvalues below")
left.legend(loc="lower right")

weights = robust.WeightFunction()(model.mahalanobis(X) / p)
right.plot(weights, ".", color="#a3acb9", label="simulation")
levels = np.where(wild, theory.outlier, theory.inlier)
right.plot(levels, color="#d55e00", drawstyle="steps-mid", label="theory")
right.set(xlabel="row (the outliers come first)", ylabel="weight", ylim=0)
right.legend(loc="lower right")
example.finish(figure)
