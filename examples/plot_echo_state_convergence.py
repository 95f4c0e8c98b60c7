"""Errors of a multi-memory network approach their limit.

Training and test error on the Mackey–Glass series at two sizes, from a simulation, from the closed
form of Couillet (2016) with the memory of the network that was drawn, and from the same form with
the limiting memory curve, which needs no network at all.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _noisy_network import MULTI_MEMORY, NOISE_LABEL, next_value_task, simulated_errors

from rmtlearn.datasets import make_reservoir
from rmtlearn.theory.echo_state import closed_form_errors, haar_memory_curve, memory_matrix

example = Example()
sizes, n_lags = example.size(((200, 400), 600), quick=((20, 40), 50))
noises = np.logspace(-5, 1, 49)

figure, axes = plt.subplots(1, 2, figsize=(10, 4.2), sharey=True)
for ax, n_units in zip(axes, sizes, strict=True):
    task = next_value_task(2 * n_units)
    reservoir = make_reservoir(n_units, **MULTI_MEMORY, random_state=example.rng)
    drawn, limit = (
        closed_form_errors(memory, n_units, **task, noise_variance=noises)
        for memory in (
            memory_matrix(*reservoir, n_lags),
            haar_memory_curve(n_lags=n_lags, **MULTI_MEMORY),
        )
    )
    simulated = simulated_errors(reservoir, task, noises[::8], example.rng, example.size(3, 1))
    for kind, errors, color in zip(("train", "test"), simulated, ("C0", "C1"), strict=True):
        name = f"{kind}_error"
        ax.loglog(noises[::8], errors, "o", color=color, label=f"{kind}: simulated")
        ax.loglog(noises, getattr(drawn, name), color=color, label=f"{kind}: drawn memory")
        ax.loglog(noises, getattr(limit, name), "--", color=color, label=f"{kind}: limit")
    ax.set(xlabel=NOISE_LABEL, title=f"{n_units} units, {2 * n_units} steps")
axes[0].set_ylabel("mean squared error")
axes[0].legend()
example.finish(figure)
