import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from rmtlearn.datasets import make_contaminated, make_elliptical


def test_student_rows_have_student_margins():
    X, _ = make_elliptical(20_000, [1, 4], tail_dof=3, random_state=0)
    assert stats.kstest(X[:, 1], stats.t(3, scale=2).cdf).statistic < 0.012


def test_complex_rows_are_circular_with_the_covariance_asked_for():
    covariance = np.array([[2, 1j], [-1j, 1]])
    X, _ = make_elliptical(20_000, covariance, complex_valued=True, random_state=0)
    assert_allclose(X.T @ X.conj() / len(X), covariance, atol=0.05)
    assert_allclose(X.T @ X / len(X), 0, atol=0.05)


def test_given_textures_are_the_rows_sizes():
    X, _ = make_elliptical(3, np.full(5, 4), textures=[1, 0, 9], random_state=0)
    assert_allclose(np.mean(X**2, axis=1), [4, 0, 36])


def test_outliers_have_their_own_covariance():
    X, wild = make_contaminated(
        1000, np.ones(50), outlier_covariance=9 * np.eye(50), random_state=0
    )
    assert wild.sum() == 50
    assert_allclose([X[wild].var(), X[~wild].var()], [9, 1], rtol=0.08)


@pytest.mark.parametrize("covariance", [[1, -1], [[1, 2], [2, 1]], [[1, 1], [0, 1]], 3])
def test_what_is_no_covariance_is_refused(covariance):
    with pytest.raises(ValueError, match="A covariance must be"):
        make_elliptical(5, covariance)
