import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from rmtlearn.datasets import (
    make_delay_task,
    make_linear_network_states,
    make_mackey_glass,
    make_reservoir,
)
from rmtlearn.theory import echo_state

WARM_UP = 400
MULTI_MEMORY = {"radius": [0.99, 0.9, 0.5], "shares": [0.01, 0.1, 0.89]}


def next_value_task(n_steps):
    series = make_mackey_glass(1001 + 2 * n_steps)[1000 - WARM_UP :]
    series = (series - series.mean()) / series.std()
    return {"inputs": series[:-1], "targets": series[1:], "n_train": n_steps, "n_test": n_steps}


def simulate(reservoir, *, inputs, targets, n_train, n_test, noise_variance, draws=10, shocks=None):
    """The mean training and test error of least-squares readouts."""
    rng, errors = np.random.default_rng(1), []
    train, test = slice(-n_train - n_test, -n_test), slice(-n_test, None)
    for _ in range(draws):
        seen = inputs if shocks is None else inputs + shocks(rng)
        states = make_linear_network_states(
            *reservoir, seen, noise_variance=noise_variance, random_state=rng
        )
        readout = linalg.lstsq(states[train], targets[train], lapack_driver="gelsy")[0]
        errors.append([np.mean((states[k] @ readout - targets[k]) ** 2) for k in (train, test)])
    return np.mean(errors, axis=0)


@pytest.mark.parametrize(
    ("kind", "n_units", "n_steps", "noise", "formulas"),
    [
        ("haar", 200, 400, 1e-2, "closed general"),
        ("haar", 200, 400, 1e-4, "closed"),
        ("haar", 200, 400, 1.0, "closed"),
        ("gaussian", 200, 400, 1e-2, "closed"),
        ("wigner", 200, 400, 1e-2, "general"),
        ("haar", 400, 200, 1e-2, "closed"),
        ("wigner", 300, 150, 1e-2, "general"),
    ],
)
def test_errors_match_a_simulated_network(kind, n_units, n_steps, noise, formulas):
    reservoir = make_reservoir(n_units, 0.9, kind=kind, random_state=0)
    task = next_value_task(n_steps) | {"noise_variance": noise}
    predictions = []
    if "closed" in formulas:
        memory = echo_state.memory_matrix(*reservoir, 120)
        predictions.append(echo_state.closed_form_errors(memory, n_units, **task))
    if "general" in formulas:
        predictions.append(echo_state.network_errors(*reservoir, **task))
    simulated = simulate(reservoir, **task, draws=12)
    for errors in predictions:
        assert_allclose([errors.train_error, errors.test_error], simulated, rtol=0.1, atol=1e-15)


def test_multi_memory_errors_follow_from_the_limit_curve():
    task = next_value_task(400) | {"noise_variance": 0.01}
    curve = echo_state.haar_memory_curve(n_lags=400, **MULTI_MEMORY)
    errors = echo_state.closed_form_errors(curve, 200, **task)
    simulated = simulate(make_reservoir(200, **MULTI_MEMORY, random_state=0), **task)
    assert_allclose([errors.train_error, errors.test_error], simulated, rtol=0.1)


def test_a_delay_line_which_has_no_eigenbasis_is_handled():
    reservoir = 0.7 * np.eye(100, k=-1), np.eye(100)[0]
    task = next_value_task(200) | {"noise_variance": 0.01}
    errors = echo_state.network_errors(*reservoir, **task)
    assert_allclose(
        [errors.train_error, errors.test_error], simulate(reservoir, **task, draws=30), rtol=0.1
    )


@pytest.mark.parametrize(("kind", "expected"), [("haar", 0.02), ("wigner", 0.33)])
def test_a_symmetric_network_forgets_far_faster(kind, expected):
    X, y = make_delay_task(600, delay=2, random_state=0)
    task = {"inputs": X[:, 0], "targets": y, "n_train": 200, "n_test": 200, "noise_variance": 1e-3}
    reservoir = make_reservoir(100, 0.9, kind=kind, random_state=0)
    predicted = echo_state.network_errors(*reservoir, **task).test_error
    assert predicted == pytest.approx(simulate(reservoir, **task, draws=30)[1], rel=0.1)
    assert expected / 2 < predicted < 2 * expected


def test_many_noise_levels_give_what_each_gives_alone():
    reservoir, task = make_reservoir(30, 0.6, random_state=0), next_value_task(60)
    memory = echo_state.memory_matrix(*reservoir, 40)
    for predict, network in [
        (echo_state.network_errors, reservoir),
        (echo_state.closed_form_errors, (memory, 30)),
    ]:
        together = predict(*network, **task, noise_variance=[0.01, 1.0])
        alone = predict(*network, **task, noise_variance=1.0)
        assert_allclose(
            [together.train_error[1], together.test_error[1]], [alone.train_error, alone.test_error]
        )
        assert_allclose(together.lag_coefficients[1], alone.lag_coefficients)


def test_haar_memory_is_geometric_and_nearly_diagonal():
    memory = echo_state.memory_matrix(*make_reservoir(200, 0.9, random_state=0), 11)
    assert_allclose(np.diag(memory), echo_state.haar_memory_curve(0.9, 11), rtol=1e-6)
    assert np.abs(memory - np.diag(np.diag(memory))).max() < 0.2 * memory[0, 0]


def mean_memory_curve(weights, n_lags):
    """The exact mean over isotropic input weights."""
    inverse = np.linalg.inv(linalg.solve_discrete_lyapunov(weights, np.eye(len(weights))))
    powers = (np.linalg.matrix_power(weights, lag) for lag in n_lags)
    return [np.trace(power.T @ inverse @ power) / len(weights) for power in powers]


def test_multi_memory_curve_is_the_mean_of_its_blocks():
    lags = [0, 5, 10, 50]
    curve = echo_state.haar_memory_curve(n_lags=51, **MULTI_MEMORY)[lags]
    weights, _ = make_reservoir(100, **MULTI_MEMORY, random_state=0)
    assert_allclose(curve, mean_memory_curve(weights, lags))
    assert_allclose(curve, [0.687, 0.00746, 0.00247, 7.3e-5], rtol=0.005)


def test_wigner_memory_curve_matches_a_drawn_network():
    weights, _ = make_reservoir(300, 0.9, kind="wigner", random_state=0)
    # A drawn matrix ends short of the semicircle's edge; its variance says where that lies.
    edge = 2 * np.sqrt(np.sum(weights**2) / len(weights))
    curve = echo_state.wigner_memory_curve(edge, 6)
    assert_allclose(curve, mean_memory_curve(weights, range(6)), rtol=0.05)


def test_memory_curve_is_the_diagonal_of_the_matrix():
    reservoir = make_reservoir(20, kind="gaussian", random_state=0)
    matrix = echo_state.memory_matrix(*reservoir, 5)
    assert_allclose(echo_state.memory_curve(*reservoir, 5), np.diag(matrix))


def test_outliers_add_the_predicted_error_and_call_for_noise():
    reservoir, task = make_reservoir(150, 0.9, random_state=0), next_value_task(500)
    memory, noises = echo_state.memory_matrix(*reservoir, 150), np.logspace(-8, -1, 8)
    errors = echo_state.closed_form_errors(memory, 150, **task, noise_variance=noises)
    total = errors.test_error + echo_state.outlier_error(
        errors.lag_coefficients, rate=0.1, variance=0.01
    )

    def shocks(rng):
        hit = np.r_[np.zeros(WARM_UP + 500), rng.random(500) < 0.1]
        return hit * rng.normal(0, 0.1, len(hit))

    for k in (1, 3):
        simulated = simulate(reservoir, **task, noise_variance=noises[k], draws=20, shocks=shocks)
        assert total[k] == pytest.approx(simulated[1], rel=0.15)
        assert total[k] > 2 * errors.test_error[k]
    assert errors.test_error.argmin() == 0 < total.argmin()


def test_a_penalized_linear_network_is_a_ridge_on_lags():
    weights, direction = make_reservoir(30, 0.7, kind="gaussian", random_state=0)
    X, y = make_delay_task(300, delay=2, random_state=0)
    states = make_linear_network_states(weights, direction, X[:, 0])
    penalty = 0.01 * linalg.solve_discrete_lyapunov(weights, np.eye(30))
    seen = states[50:200]
    readout = np.linalg.solve(seen.T @ seen / 150 + penalty, seen.T @ y[50:200] / 150)
    memory = echo_state.memory_matrix(weights, direction, 120)
    coefficients = echo_state.equivalent_ridge(
        memory, inputs=X[:200, 0], targets=y[50:200], noise_variance=0.01
    )
    assert_allclose(np.convolve(X[:, 0], coefficients)[:300], states @ readout, atol=1e-10)


@pytest.mark.parametrize(
    ("radius", "changes", "message"),
    [
        (1.0, {}, "spectral radius"),
        (0.5, {"n_train": 10}, "as many units"),
        (0.5, {"noise_variance": 0}, "noise_variance"),
        (0.5, {"n_test": 1000}, "length"),
    ],
)
def test_impossible_settings_are_named(radius, changes, message):
    task = next_value_task(20) | {"noise_variance": 1.0} | changes
    with pytest.raises(ValueError, match=message):
        echo_state.network_errors(radius * np.eye(10), np.ones(10), **task)
