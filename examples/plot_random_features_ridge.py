"""Errors of a random network against its ridge

Sevens against nines, with half as many neurons as training images (Liao 2019). Putting the
expected kernel in the place of the features' Gram matrix, as if the network were infinitely wide,
is far too hopeful. The random-matrix formula follows the simulation.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _random_networks import simulated_errors, two_digits

from rmtlearn.theory.random_features import expected_kernel, network_errors

example = Example()
X, y = two_digits(example, 7, 9, example.size(1024, quick=40))
n = len(y) // 2
width, gammas = n // 2, np.logspace(-4, 2, 13)
alphas = gammas * n / width

figure, axes = plt.subplots(2, 2, figsize=(8.5, 6.4), sharex=True, sharey=True)
for ax, activation in zip(axes.flat, ["relu", "erf", "sign", "linear"], strict=True):
    kernel = expected_kernel(X, activation=activation)
    theory = network_errors(kernel, y[:n], y[n:], n_components=width, alpha=alphas)
    simulated = simulated_errors(X, y, activation, width, alphas, example.rng)
    for part, dots, color in zip(["train", "test"], simulated, ["C0", "C1"], strict=True):
        ax.plot(gammas, getattr(theory, f"{part}_error"), color, label=f"{part}: theory")
        ax.plot(gammas, dots, "o", color=color, markersize=4, label="simulation")
        infinite = getattr(theory, f"kernel_{part}_error")
        ax.plot(gammas, infinite, ":", color=color, label="infinite width")
    ax.set(title=activation, xscale="log", ylim=(0, 1))
axes[0, 0].legend(ncols=2, fontsize="small")
plt.setp(axes[1], xlabel="ridge γ")
plt.setp(axes[:, 0], ylabel="mean squared error")
figure.suptitle(f"{n:,} training images, {width} neurons")
example.finish(figure)
