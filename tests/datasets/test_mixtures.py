import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

from rmtlearn.datasets import make_concentrated_mixture, make_gaussian_mixture


def test_each_class_has_its_mean_and_covariance():
    full, means = linalg.toeplitz([2, 1, 0.5]), np.arange(9).reshape(3, 3)
    X, y = make_gaussian_mixture([20_000] * 3, means, [2, [1, 2, 3], full], random_state=0)
    for group, covariance in enumerate([2 * np.eye(3), np.diag([1, 2, 3]), full]):
        assert_allclose(X[y == group].mean(axis=0), means[group], atol=0.04)
        assert_allclose(np.cov(X[y == group].T), covariance, atol=0.08)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([5, 0], np.eye(2)), "sizes"),
        (([5, 5], np.eye(3)), "means"),
        (([5, 5], np.eye(2), [1]), "covariances"),
        (([5, 5], np.eye(2), [1, -1]), "semi-definite"),
    ],
)
def test_bad_parameters_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make_gaussian_mixture(*arguments)


def test_concentrated_vectors_are_seeded_and_their_norms_concentrate():
    X, y = make_concentrated_mixture([200, 100], random_state=0)
    norms = np.linalg.norm(X[y == 0], axis=1)
    assert_array_equal(X, make_concentrated_mixture([200, 100], random_state=0)[0])
    assert_array_equal(np.bincount(y), [200, 100])
    assert norms.std() < 0.1 * norms.mean()
