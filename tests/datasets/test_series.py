import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

from rmtlearn import datasets


def test_mackey_glass_is_the_euler_solution():
    path = [1.2] * 171
    for _ in range(10_500):
        path.append(path[-1] + 0.1 * (0.2 * path[-171] / (1 + path[-171] ** 10) - 0.1 * path[-1]))
    assert_allclose(datasets.make_mackey_glass(50), path[10_170:10_670:10], rtol=1e-9)


def test_a_seed_gives_another_stretch_of_mackey_glass():
    first, again, other = (datasets.make_mackey_glass(50, random_state=seed) for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.01


def test_narma_obeys_its_equation():
    X, y = datasets.make_narma(200, random_state=0)
    u, t = X[:, 0], np.arange(10, 200)
    sums = sum(y[t - back] for back in range(1, 11))
    assert_allclose(y[t], 0.3 * y[t - 1] + 0.05 * y[t - 1] * sums + 1.5 * u[t] * u[t - 9] + 0.1)


def test_long_narma_stays_finite():
    assert datasets.make_narma(60_000, random_state=1)[1].max() < 2


@pytest.mark.parametrize("delay", [0, 4])
def test_the_delay_task_repeats_its_input(delay):
    X, y = datasets.make_delay_task(50, delay=delay, random_state=0)
    assert_array_equal(y[delay:], X[: 50 - delay, 0])


@pytest.mark.parametrize("kind", ["haar", "gaussian", "wigner"])
def test_reservoirs_have_their_radius_and_symmetry(kind):
    weights, direction = datasets.make_reservoir(30, 0.8, kind=kind, random_state=0)
    assert np.abs(linalg.eigvals(weights)).max() == pytest.approx(0.8)
    assert np.linalg.norm(direction) == pytest.approx(1)
    assert np.allclose(weights, weights.T) == (kind == "wigner")
    assert np.allclose(weights @ weights.T, 0.64 * np.eye(30)) == (kind == "haar")


def test_network_noise_has_the_stationary_covariance():
    weights, direction = datasets.make_reservoir(3, 0.7, kind="gaussian", random_state=0)
    states = datasets.make_linear_network_states(
        weights, direction, np.zeros(20_000), noise_variance=4, random_state=0
    )
    expected = 4 * linalg.solve_discrete_lyapunov(weights, np.eye(3))
    assert_allclose(np.cov(states.T), expected, atol=0.05 * expected.max())


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"radius": 1.0}, "radius"), ({"shares": [1, 1]}, "shares"), ({"kind": "ring"}, "kind")],
)
def test_bad_reservoir_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        datasets.make_reservoir(10, **settings)
