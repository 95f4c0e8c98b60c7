"""Leave-one-out finds the true variance along each sample eigenvector

The sample spectrum spreads far beyond the true one (Couillet 2016). The best repair gives each
sample eigenvector its true variance. That is a curve, which `NonlinearShrinkage` follows at any
p/n, and which linear shrinkage can only cross.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from sklearn.covariance import ledoit_wolf

from rmtlearn.covariance import NonlinearShrinkage
from rmtlearn.datasets import make_elliptical

example = Example()
truth = np.repeat([1, 3, 3, 10, 10], example.size(80, quick=8))

figure, axes = plt.subplots(1, 3, figsize=(12, 3.8), sharey=True)
for ax, ratio in zip(axes, (0.2, 1, 2), strict=True):
    X, _ = make_elliptical(round(len(truth) / ratio), truth, random_state=example.rng)
    sample, vectors = np.linalg.eigh(np.cov(X.T))
    model = NonlinearShrinkage(standardize=False).fit(X)
    linear = np.linalg.eigvalsh(ledoit_wolf(X)[0])
    ax.plot(sample, truth @ vectors**2, ".", color="#a3acb9", label="true variance")
    ax.plot(sample, model.eigenvalues_[::-1], color="#0072b2", label="NonlinearShrinkage")
    ax.plot(sample, linear, "--", color="#d55e00", label="Ledoit–Wolf")
    ax.set(title=f"p/n = {ratio}", xlabel="sample eigenvalue")
axes[0].set_ylabel("variance along its eigenvector")
axes[0].legend()
example.finish(figure)
