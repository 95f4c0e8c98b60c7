import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from rmtlearn._core.linalg.kernels import Kernel
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.ridge.streamed import StreamedRidge, joint_moments
from rmtlearn._core.ridge.system import FeatureSystem, RidgeSystem

N, ALPHA = 24, 0.7
GROUPINGS = {"rows": None, "groups": np.random.default_rng(1).permutation([0] * 12 + [1, 2, 3] * 4)}
WEIGHTINGS = {"even": None, "uneven": np.geomspace(0.01, 30, N)}


def problem(p):
    rng = np.random.default_rng(p)
    return rng.normal(3, 1, (N, p)), rng.normal(5, 1, (N, 2))


def refitted_residuals(X, Y, groups, alpha=ALPHA, weights=None):
    groups = np.arange(N) if groups is None else groups
    residuals = np.empty_like(Y)
    for group in np.unique(groups):
        out = groups == group
        model = Ridge(alpha).fit(X[~out], Y[~out], None if weights is None else weights[~out])
        residuals[out] = Y[out] - model.predict(X[out])
    return residuals


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize("p", [5, N - 1, 60])
def test_every_form_matches_refitting(p, grouping, weighting):
    (X, Y), groups, weights = problem(p), GROUPINGS[grouping], WEIGHTINGS[weighting]
    streamed = StreamedRidge.of(joint_moments(np.asarray, X, Y, weights), 2)
    ridges = ALPHA if weights is None else ALPHA / weights
    forms = [
        RidgePath.of_features(X, weights).loo_residuals(Y, ALPHA, groups),
        RidgePath.of_kernel(X @ X.T, weights).loo_residuals(Y, [9.0, ALPHA], groups)[1],
        RidgeSystem.of(X @ X.T, ridges).loo_residuals(Y, groups),
        streamed.loo_residuals(X, Y, ALPHA, groups, weights),
    ]
    if groups is None:
        forms.append(FeatureSystem(X.copy(), ALPHA, weights).loo_residuals(Y))
    expected = refitted_residuals(X, Y, groups, weights=weights)
    for found in forms:
        assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("p", [5, 60])
def test_every_form_gives_the_ridge_coefficients(p, weighting):
    (X, Y), weights = problem(p), WEIGHTINGS[weighting]
    expected = Ridge(ALPHA).fit(X, Y, weights)
    ridges = ALPHA if weights is None else ALPHA / weights
    dual, intercept = RidgeSystem.of(X @ X.T, ridges).solve(Y)
    for coef, found in [
        (X.T @ dual, intercept),
        StreamedRidge.of(joint_moments(np.asarray, X, Y, weights), 2).solve(ALPHA),
        FeatureSystem(X.copy(), ALPHA, weights).solve(Y),
    ]:
        assert_allclose(coef, expected.coef_.T, atol=1e-8)
        assert_allclose(found, expected.intercept_)
    on_path = X.T @ RidgePath.of_features(X, weights).dual_coef(Y, ALPHA)
    assert_allclose(on_path, expected.coef_.T, atol=1e-8)


def test_a_tiny_ridge_keeps_its_digits():
    X, Y = problem(60)
    found = RidgePath.of_features(X).loo_residuals(Y, 1e-13)
    assert_allclose(found, refitted_residuals(X, Y, None, alpha=1e-9), atol=1e-6)


@pytest.mark.parametrize("p", [3, 60])
def test_constant_features_predict_the_mean(p):
    Y = problem(p)[1]
    found = RidgePath.of_features(np.ones((N, p))).loo_residuals(Y, 1.0)
    assert_allclose(found, (Y - Y.mean(axis=0)) * N / (N - 1))


def test_generalized_error_is_the_training_error_over_the_mean_leverage():
    X, Y = problem(5)
    centered = X - X.mean(axis=0)
    hat = 1 / N + centered @ np.linalg.solve(centered.T @ centered + ALPHA * np.eye(5), centered.T)
    expected = np.square(Y - hat @ Y).sum() / N / (1 - np.trace(hat) / N) ** 2
    streamed = StreamedRidge.of(joint_moments(np.asarray, X, Y), 2)
    assert_allclose(streamed.generalized_errors(ALPHA), [expected])


def test_nystrom_on_every_row_is_the_exact_kernel_ridge():
    X, Y = problem(5)
    nystrom, kernel = Kernel(X, 0.2), rbf_kernel(X, gamma=0.2)
    streamed = StreamedRidge.of(joint_moments(nystrom, X, Y), 2, nystrom.penalty())
    expected = RidgeSystem.of(kernel, ALPHA).loo_residuals(Y)
    assert_allclose(streamed.loo_residuals(kernel, Y, ALPHA), expected, atol=1e-6)
