"""Test error of linear networks against the noise in their units.

The task is the next value of the Mackey–Glass series. The closed form of Couillet (2016) needs only
a network's memory matrix. The multi-memory network does about as well as the best single radius at
every noise level. The printed formula lacks a factor 1/n on the inputs, which is restored here.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _noisy_network import NETWORKS, NOISE_LABEL, next_value_task, simulated_errors

from rmtlearn.datasets import make_reservoir
from rmtlearn.theory.echo_state import closed_form_errors, memory_matrix

example = Example()
n_units, n_lags = example.size((400, 600), quick=(30, 50))
task, noises = next_value_task(2 * n_units), np.logspace(-5, 1, 49)

figure, ax = plt.subplots(figsize=(7, 4.5))
for name, design in NETWORKS.items():
    reservoir = make_reservoir(n_units, **design, random_state=example.rng)
    memory = memory_matrix(*reservoir, n_lags)
    theory = closed_form_errors(memory, n_units, **task, noise_variance=noises)
    _, test = simulated_errors(reservoir, task, noises[::8], example.rng, example.size(3, quick=1))
    (line,) = ax.loglog(noises, theory.test_error, label=name)
    ax.loglog(noises[::8], test, "o", color=line.get_color())
ax.set(xlabel=NOISE_LABEL, ylabel="test error")
ax.set_title(f"Theory (lines) and simulation (dots): {n_units} units, {2 * n_units} steps")
ax.legend()
example.finish(figure)
