"""The test error needs the variance of the weights

Zeros against ones, with as many neurons as training images (Couillet 2016). His test error is that
of the mean prediction, dotted here. The variance over the random weights must be added, and for t²
with a small ridge it is nearly all of the error. His kernel for t² is corrected too: it is
2(xᵀz)² + ‖x‖²‖z‖².
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _random_networks import simulated_errors, two_digits

from rmtlearn.theory.random_features import expected_kernel, network_errors

example = Example()
X, y = two_digits(example, 0, 1, example.size(512, quick=40))
n, gammas = len(y) // 2, np.logspace(-4, 2, 13)

figure, axes = plt.subplots(1, 2, figsize=(8.5, 4), sharey=True)
for ax, activation, title in zip(axes, ["linear", "quadratic"], ["t", "t²"], strict=True):
    kernel = expected_kernel(X, activation=activation)
    theory = network_errors(kernel, y[:n], y[n:], n_components=n, alpha=gammas)
    train, test = simulated_errors(X, y, activation, n, gammas, example.rng)
    ax.loglog(gammas, theory.test_error, "C1", label="test: theory")
    ax.loglog(gammas, theory.test_bias, "C1:", label="test: without the variance")
    ax.loglog(gammas, theory.train_error, "C0", label="train: theory")
    ax.loglog(gammas, np.c_[train, test], "ko", markersize=3, label=["simulation", None])
    ax.set(title=f"σ(t) = {title}", xlabel="ridge γ")
axes[0].set_ylabel("mean squared error")
axes[0].legend(loc="lower right")
example.finish(figure)
