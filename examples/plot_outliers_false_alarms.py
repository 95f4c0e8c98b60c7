"""False alarms as the columns approach the rows

A fit lies too close to the rows that made it, the more so as p nears n (Couillet 2016). A cut that
suits those rows then flags nearly every new one. Distances measured by leave-one-out keep the 5%
that was asked for, even when p > n.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import linalg, stats
from sklearn.covariance import EmpiricalCovariance, LedoitWolf

from rmtlearn.covariance import OutlierDetector
from rmtlearn.datasets import make_elliptical

example = Example()
n = example.size(200, quick=30)
ratios = np.geomspace(0.04, 2, example.size(9, quick=3))


def false_alarms(p):
    covariance = linalg.toeplitz(0.7 ** np.arange(p))
    train, test = np.split(make_elliptical(3 * n, covariance, random_state=example.rng)[0], [n])
    linear = LedoitWolf().fit(train)
    plain = EmpiricalCovariance().fit(train).mahalanobis(test) > stats.chi2(p).isf(0.05)
    return [
        plain.mean() if p < n else np.nan,
        np.mean(linear.mahalanobis(test) > np.quantile(linear.mahalanobis(train), 0.95)),
        np.mean(OutlierDetector().fit(train).predict(test) == -1),
    ]


draws = range(example.size(4, quick=1))
rates = np.mean([[false_alarms(round(ratio * n)) for ratio in ratios] for _ in draws], axis=0)

figure, ax = plt.subplots(figsize=(7, 4))
labels = ["sample covariance, χ² cut", "Ledoit–Wolf, cut on its own rows", "OutlierDetector"]
ax.set_prop_cycle(color=["#a3acb9", "#d55e00", "#0072b2"])
ax.plot(ratios, 100 * rates, "o-", label=labels)
ax.axhline(5, color="black", linestyle=":", label="asked for")
ax.set(xscale="log", xlabel="columns over rows", ylabel="new ordinary rows flagged (%)")
ax.legend(loc="upper left")
example.finish(figure)
