"""What the echo-state examples share: the Mackey–Glass task, and a simulated noisy network."""

import numpy as np
from scipy import linalg

from rmtlearn.datasets import make_linear_network_states, make_mackey_glass

WARM_UP = 400
MULTI_MEMORY = {"radius": [0.99, 0.9, 0.5], "shares": [0.01, 0.1, 0.89]}
NETWORKS = {"multi-memory": MULTI_MEMORY} | {f"σ = {r}": {"radius": r} for r in (0.99, 0.9, 0.5)}
NOISE_LABEL = "noise variance η²"


def next_value_task(n_steps):
    """Predict the next value, with `n_steps` to train and as many to test."""
    series = make_mackey_glass(1001 + 2 * n_steps)[1000 - WARM_UP :]
    series = (series - series.mean()) / series.std()
    return {"inputs": series[:-1], "targets": series[1:], "n_train": n_steps, "n_test": n_steps}


def outputs(reservoir, task, noise_variances, rng):
    """The outputs of a least-squares readout at every step, for each noise variance."""
    inputs, train = task["inputs"], slice(-task["n_train"] - task["n_test"], -task["n_test"])
    signal = make_linear_network_states(*reservoir, inputs)
    noise = make_linear_network_states(*reservoir, 0 * inputs, noise_variance=1, random_state=rng)
    for variance in noise_variances:
        states = signal + np.sqrt(variance) * noise
        yield states @ linalg.lstsq(states[train], task["targets"][train], lapack_driver="gelsy")[0]


def simulated_errors(reservoir, task, noise_variances, rng, draws=1):
    """The training errors and the test errors, averaged over draws of the noise."""
    runs = [list(outputs(reservoir, task, noise_variances, rng)) for _ in range(draws)]
    squares = np.mean((np.array(runs) - task["targets"]) ** 2, axis=0)
    n_train, n_test = task["n_train"], task["n_test"]
    return squares[:, -n_train - n_test : -n_test].mean(axis=1), squares[:, -n_test:].mean(axis=1)


def with_outliers(task, rate, variance, rng):
    """The task with Gaussian noise added to the share `rate` of its test inputs."""
    n_test, inputs = task["n_test"], task["inputs"].copy()
    inputs[-n_test:] += (rng.random(n_test) < rate) * rng.normal(0, np.sqrt(variance), n_test)
    return task | {"inputs": inputs}
