"""What unlabeled rows bring

To the Laplacian method, nothing: its law does not involve their number (Couillet 2016). The
centered kernel of Mai and Couillet (2021) climbs to the best possible accuracy, but starts below
the labeled rows alone. `SemiSupervisedClassifier` gains more slowly, since it does not assume
that the classes lie along the leading direction of the data.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import stats

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.semi_supervised import (
    SemiSupervisedClassifier,
    centered_kernel_scores,
    laplacian_scores,
)
from rmtlearn.theory.semi_supervised import score_law

example = Example()
warnings.simplefilter("ignore", TrustWarning)  # 20 labels alone often prove nothing
counts, n_draws = example.size(([20, 50, 100, 300, 1000], 25), quick=([20, 100], 2))
means, model = np.outer([1.5, -1.5], np.eye(100)[0]), SemiSupervisedClassifier(random_state=0)
methods = {
    "Laplacian": laplacian_scores,
    "centered kernel": centered_kernel_scores,
    "SemiSupervisedClassifier": lambda X, y: model.fit(X, y).label_distributions_,
}

right = np.zeros((len(counts), len(methods)))
for totals, count in zip(right, counts, strict=True):
    for _ in range(n_draws):
        X, truth = make_gaussian_mixture([10 + count // 2] * 2, means, random_state=example.rng)
        y = truth.copy()
        y[10:-10] = -1
        guesses = np.array([method(X, y).argmax(axis=1) for method in methods.values()])
        totals += np.mean((guesses == truth)[:, y == -1], axis=1) / n_draws

figure, ax = plt.subplots(figsize=(7, 4.5))
ax.semilogx(counts, right, "o-", label=list(methods))
law = score_law([500, 500], means, n_labeled=[10, 10])
ax.axhline(law.accuracy, color="C0", ls="--", label="Laplacian, theory")
ax.axhline(stats.norm.cdf(1.5), color="k", ls=":", label="best possible")
ax.set(xlabel="unlabeled rows", ylabel="accuracy", title="10 labels a class, 100 features")
ax.set_xticks(counts, map(str, counts))
ax.legend()
example.finish(figure)
