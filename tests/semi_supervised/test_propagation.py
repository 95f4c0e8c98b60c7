import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.semi_supervised import centered_kernel_scores, laplacian_scores


@pytest.fixture
def small():
    X, truth = make_gaussian_mixture([10, 12, 8], np.eye(3, 5), random_state=0)
    y = np.where(np.arange(30) % 3 == 0, truth, -1)
    kernel = np.exp(-cdist(X, X, "sqeuclidean") / 10) - np.eye(30)
    return X, y, kernel, np.eye(3)[y[y >= 0]]


@pytest.mark.parametrize("exponent", [0, 0.5, 1, -0.3])
def test_laplacian_scores_solve_the_printed_formula(small, exponent):
    X, y, kernel, one_hot = small
    degrees, free = kernel.sum(axis=1), y == -1
    walk = (degrees[:, None] ** -exponent * kernel * degrees ** (exponent - 1))[free]
    expected = np.linalg.solve(np.eye(free.sum()) - walk[:, free], walk[:, ~free] @ one_hot)
    raw = laplacian_scores(X, y, degree_exponent=exponent, normalize=False)
    np.testing.assert_allclose(raw[free], expected)
    np.testing.assert_array_equal(raw[~free], one_hot)
    normalized = laplacian_scores(X, y, degree_exponent=exponent)
    np.testing.assert_allclose(normalized, raw * 30 / one_hot.sum(axis=0))


def test_centered_kernel_scores_solve_the_printed_formula(small):
    X, y, kernel, one_hot = small
    centering, free = np.eye(30) - 1 / 30, y == -1
    centered = (centering @ kernel @ centering)[free]
    sources = one_hot / one_hot.sum(axis=0) @ (np.eye(3) - 1 / 3)
    system = (
        1.3 * np.linalg.eigvalsh(centered[:, free])[-1] * np.eye(free.sum()) - centered[:, free]
    )
    expected = np.linalg.solve(system, centered[:, ~free] @ sources)
    np.testing.assert_allclose(centered_kernel_scores(X, y, damping=0.3)[free], expected)


def mean_accuracy(method, n_unlabeled, draws):
    means, right = np.outer([1.5, -1.5], np.eye(100)[0]), []
    for seed in range(draws):
        X, truth = make_gaussian_mixture([10 + n_unlabeled // 2] * 2, means, random_state=seed)
        y = np.full(len(X), -1)
        y[:10], y[-10:] = 0, 1
        right.append((method(X, y).argmax(axis=1) == truth)[y == -1])
    return np.mean(right)


def test_only_the_centered_kernel_gains_from_unlabeled_rows():
    assert mean_accuracy(laplacian_scores, 100, 30) == pytest.approx(0.79, abs=0.03)
    assert mean_accuracy(laplacian_scores, 1000, 5) == pytest.approx(0.79, abs=0.04)
    assert mean_accuracy(centered_kernel_scores, 100, 30) == pytest.approx(0.875, abs=0.03)
    assert mean_accuracy(centered_kernel_scores, 1000, 3) == pytest.approx(0.927, abs=0.015)


@pytest.mark.parametrize("method", [laplacian_scores, centered_kernel_scores])
@pytest.mark.parametrize("n_unlabeled", [0, 1])
def test_nearly_all_rows_may_be_labeled(small, method, n_unlabeled):
    y = np.arange(30) % 3
    y[:n_unlabeled] = -1
    scores = method(small[0], y)
    assert np.isfinite(scores).all()
    np.testing.assert_array_equal(scores.argmax(axis=1)[1:], y[1:])


@pytest.mark.parametrize("method", [laplacian_scores, centered_kernel_scores])
def test_a_kernel_that_underflows_is_refused(small, method):
    with pytest.raises(ValueError, match="Rescale X"):
        method(1000 * small[0], small[1])
