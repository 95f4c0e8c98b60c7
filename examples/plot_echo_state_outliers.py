"""With outliers, some noise in the units helps.

A share of the test inputs is disturbed. A network with almost no noise has learned large
coefficients, which amplify each disturbance, so the best noise level is above zero (Couillet,
2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _noisy_network import NOISE_LABEL, next_value_task, simulated_errors, with_outliers

from rmtlearn.datasets import make_reservoir
from rmtlearn.theory.echo_state import closed_form_errors, memory_matrix, outlier_error

example = Example()
n_units, n_steps, draws = example.size((400, 1000, 8), quick=(30, 100, 1))
task, noises, rng = next_value_task(n_steps), np.logspace(-8, -2, 49), example.rng
reservoir = make_reservoir(n_units, 0.9, random_state=rng)
clean = closed_form_errors(memory_matrix(*reservoir, 150), n_units, **task, noise_variance=noises)

figure, ax = plt.subplots(figsize=(7, 4.5))
ax.loglog(noises, clean.test_error, color="0.6", label="no outliers")
for rate in (0.01, 0.1):
    theory = clean.test_error + outlier_error(clean.lag_coefficients, rate=rate, variance=0.01)
    tasks = (with_outliers(task, rate, 0.01, rng) for _ in range(draws))
    tests = [simulated_errors(reservoir, each, noises[::8], rng)[1] for each in tasks]
    best = f"best at η² = {noises[theory.argmin()]:.0e}"
    (line,) = ax.loglog(noises, theory, label=f"{rate:.0%} outliers: {best}")
    ax.loglog(noises[::8], np.mean(tests, axis=0), "o", color=line.get_color())
ax.set(xlabel=NOISE_LABEL, ylabel="test error", title="Theory (lines) and simulation (dots)")
ax.legend()
example.finish(figure)
