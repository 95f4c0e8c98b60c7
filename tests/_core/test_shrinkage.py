import numpy as np
import pytest
from numpy.testing import assert_allclose

from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.linalg.shrinkage import Windows, shrink


def decompose(X, weights):
    principal = PrincipalAxes.of((X - weights @ X) * np.sqrt(weights)[:, None])
    return principal, np.abs(principal.left) ** 2 / (1 - weights[:, None])


@pytest.mark.parametrize("n_features", [8, 19, 20, 45])
@pytest.mark.parametrize("unit", [1, 1j], ids=["real", "complex"])
def test_window_averages_equal_those_from_refitting_without_each_row(n_features, unit):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((20, n_features)) + unit * rng.standard_normal((20, n_features))
    X *= np.linspace(1, 4, n_features)
    weights = rng.dirichlet(np.full(20, 5))
    principal, leverages = decompose(X, weights)
    windows = Windows.over(principal.eigenvalues, 20, n_features)
    narrow = np.split(windows.poles, 2)[0]
    width, sums = np.angle(narrow[0]), 0
    for row, weight in enumerate(weights):
        others, shares = np.delete(X, row, axis=0), np.delete(weights, row)
        mean = shares @ others / shares.sum()
        values, vectors = np.linalg.eigh((others - mean).T * shares @ (others - mean).conj())
        held_out = np.abs((X[row] - mean) @ vectors.conj()) ** 2 * (1 - weight)
        cosh = np.cosh(np.log(np.divide.outer(values + windows.offset, np.abs(narrow))))
        window = 1 / ((cosh - np.cos(width)) * (cosh - np.cos(2 * width)))
        sums += weight * np.array([np.ones(n_features), values, held_out]) @ window

    positions, variances, _ = windows._averages(windows.held_out_sums(leverages, weights))
    sums = sums[:, sums[0] * (np.cos(width) - np.cos(2 * width)) / 2 > 1e-3]  # not the empty ones
    assert_allclose(variances, sums[2] / sums[0], rtol=1e-5)
    assert_allclose(positions, sums[1] / sums[0] * 20 / 19, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("n_samples", "excess"), [(50, 1.06), (100, 1.06), (101, 1.06), (300, 1.07)]
)
def test_squared_error_is_near_the_least_possible_with_these_eigenvectors(n_samples, excess):
    truth, rng = np.repeat([1, 3, 10.0], [20, 40, 40]), np.random.default_rng(0)
    weights, errors, least = np.full(n_samples, 1 / n_samples), 0, 0
    for _ in range(10):
        principal, leverages = decompose(
            rng.standard_normal((n_samples, 100)) * truth**0.5, weights
        )
        shrunk, axes = shrink(principal.eigenvalues, leverages, weights, 100), principal.right
        best = truth @ axes**2
        best_rest = (truth.sum() - best.sum()) / max(100 - len(best), 1)
        for_each = [(shrunk.variances, shrunk.rest), (best, best_rest)]
        gaps = [(axes * (d - rest)) @ axes.T + np.diag(rest - truth) for d, rest in for_each]
        errors, least = errors + np.sum(gaps[0] ** 2), least + np.sum(gaps[1] ** 2)
    assert least < errors < excess * least


def test_directions_that_no_row_enters_are_marked_and_get_a_small_variance():
    X = np.random.default_rng(0).standard_normal((200, 5)) @ np.eye(5, 8)
    weights = np.full(200, 1 / 200)
    principal, leverages = decompose(X, weights)
    shrunk = shrink(principal.eigenvalues, leverages, weights, 8)
    assert shrunk.singular
    assert shrunk.variances.mean() == pytest.approx(X.var(axis=0, ddof=1).sum() / 5, rel=1e-3)
    assert 0 < shrunk.rest < 0.01
