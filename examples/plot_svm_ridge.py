"""The ridge does not matter on the theory's Gaussians, but it does on images.

For a fixed γ, the ridge n/γ swamps the kernel, and γ only rescales the scores (Couillet 2016). The
law of the scores, given the means and covariances of the digits 3 and 8, predicts one error for
every γ. The real error falls well below it once the ridge is small, which is why `LSSVMClassifier`
tunes by leave-one-out and not by the law.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import TrustWarning, theory
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMRegressor

warnings.simplefilter("ignore", TrustWarning)
example = Example()
each, n_draws = example.size(128, quick=30), example.size(6, quick=1)
gammas = np.logspace(-2, 4, example.size(7, quick=2))


def errors(classes):
    """The balanced test error at each γ, from `each` random training rows a class."""
    shuffled = [example.rng.permutation(rows) for rows in classes]
    X, y = np.vstack([rows[:each] for rows in shuffled]), np.repeat([-1, 1], each)
    for gamma in gammas:
        machine = LSSVMRegressor(gamma=1 / (2 * X.shape[1]), alpha=len(X) / gamma).fit(X, y)
        first, second = (machine.predict(rows[each : each + 500]) for rows in shuffled)
        yield (np.mean(first > 0) + np.mean(second <= 0)) / 2


means = 2 * np.eye(2, 4 * each)
gaussians = np.split(make_gaussian_mixture([each + 500] * 2, means, random_state=0)[0], 2)
X, y = example.mnist()
X = X / np.sqrt(X[(y == 3) | (y == 8)].var(axis=0).mean())
digits = [X[y == 3], X[y == 8]]
moments = [rows.mean(axis=0) for rows in digits], [np.cov(rows.T) for rows in digits]

figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True)
panels = [("Gaussian classes", gaussians, (means,)), ("Digits 3 and 8", digits, moments)]
for ax, (title, classes, model) in zip(axes, panels, strict=True):
    simulated = np.mean([list(errors(classes)) for _ in range(n_draws)], axis=0)
    ax.semilogx(gammas, simulated, "o", label="simulation")
    ax.axhline(theory.svm.score_law([each, each], *model).error(), color="C1", label="theory")
    ax.set(title=title, xlabel="γ (the ridge is n/γ)", ylim=(0, 0.22))
axes[0].set_ylabel("balanced error")
axes[0].legend(loc="lower left")
example.finish(figure)
