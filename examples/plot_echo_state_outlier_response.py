"""What an outlier does to a network's output.

One test input in a hundred is disturbed. The nearly noise-free network rings after each; the one
with the noise level that theory picks hardly moves (Couillet, 2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _noisy_network import next_value_task, outputs, with_outliers

from rmtlearn.datasets import make_reservoir
from rmtlearn.theory.echo_state import closed_form_errors, memory_matrix, outlier_error

example = Example()
n_units, n_steps = example.size((400, 1000), quick=(30, 100))
task, noises = next_value_task(n_steps), np.logspace(-8, -2, 25)
reservoir = make_reservoir(n_units, 0.9, random_state=example.rng)
clean = closed_form_errors(memory_matrix(*reservoir, 150), n_units, **task, noise_variance=noises)
theory = clean.test_error + outlier_error(clean.lag_coefficients, rate=0.01, variance=0.01)
chosen = [0, theory.argmin()]
disturbed = with_outliers(task, 0.01, 0.01, example.rng)
results = outputs(reservoir, disturbed, noises[chosen], example.rng)

figure, axes = plt.subplots(2, figsize=(10, 5), sharex=True, sharey=True)
for ax, k, output in zip(axes, chosen, results, strict=True):
    target, output = task["targets"][-n_steps:], output[-n_steps:]
    ax.plot(output, color="C1", linewidth=1, label="output")
    ax.plot(target, color="0.2", linewidth=1, label="target")
    error = np.mean((output - target) ** 2)
    ax.set_title(f"η² = {noises[k]:.0e}: test error {error:.2g} (theory {theory[k]:.2g})")
axes[1].set_xlabel("test step")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper")
example.finish(figure)
