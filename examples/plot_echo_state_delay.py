"""A symmetric network forgets far faster than an orthogonal one.

The task is to repeat white noise after a delay. No closed form covers a symmetric (Wigner) matrix,
so both panels use the general equations of Couillet (2016). The printed test error leaves two of
its resolvents undefined; here they are complete.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _noisy_network import NOISE_LABEL, WARM_UP, simulated_errors

from rmtlearn.datasets import make_delay_task, make_reservoir
from rmtlearn.theory.echo_state import network_errors

example = Example()
n_units, delays = example.size((200, [1, 2, 3, 4]), quick=(15, [1, 4]))
n_steps, noises, rng = 2 * n_units, np.logspace(-5, 1, 49), example.rng

figure, axes = plt.subplots(1, 2, figsize=(10, 4.5), sharey=True)
for ax, kind in zip(axes, ("haar", "wigner"), strict=True):
    reservoir = make_reservoir(n_units, 0.9, kind=kind, random_state=rng)
    for delay in delays:
        X, y = make_delay_task(WARM_UP + 2 * n_steps, delay=delay, random_state=rng)
        task = {"inputs": X[:, 0], "targets": y, "n_train": n_steps, "n_test": n_steps}
        theory = network_errors(*reservoir, **task, noise_variance=noises)
        train, test = simulated_errors(reservoir, task, noises[::8], rng, example.size(3, 1))
        color = ax.loglog(noises, theory.test_error, label=f"delay {delay}")[0].get_color()
        ax.loglog(noises, theory.train_error, "--", color=color)
        ax.loglog(noises[::8], test, "o", color=color)
        ax.loglog(noises[::8], train, "o", color=color, markerfacecolor="none")
    ax.set(xlabel=NOISE_LABEL, title=kind.title())
axes[0].set_ylabel("mean squared error")
axes[0].legend()
figure.suptitle("Test (solid) and training (dashed) error: theory as lines, simulation as dots")
example.finish(figure)
