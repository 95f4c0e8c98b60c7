import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmtlearn.datasets import make_correlated_noise, make_spiked, make_square_noise


def test_the_information_model_has_exactly_its_strengths():
    _, signal, components = make_spiked(strengths=[5, 2], model="information", random_state=0)
    assert_allclose(components @ signal.T @ signal @ components.T / 200, np.diag([5, 2]), atol=1e-9)


def test_scaled_noise_keeps_a_mean_variance_of_one():
    X, signal, _ = make_spiked(100, 3000, column_spread=0.5, random_state=0)
    assert np.var(X - signal) == pytest.approx(1, abs=0.07)
    assert np.log((X - signal).std(axis=0)).std() == pytest.approx(0.5, abs=0.03)


def test_correlated_noise_has_its_covariance():
    X, covariance = make_correlated_noise(20_000, [1, 3, 7], random_state=0)
    assert_allclose(np.linalg.eigvalsh(covariance), [1, 3, 7])
    assert_allclose(np.cov(X.T), covariance, atol=0.2)


def test_a_seed_fixes_the_draw():
    assert_array_equal(make_square_noise(5, random_state=3), make_square_noise(5, random_state=3))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"n_features": 2}, "3 spikes"), ({"strengths": [-1]}, "negative"), ({"model": "x"}, "model")],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        make_spiked(**settings)
