import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.linalg import toeplitz

from rmtlearn.covariance import RobustCovariance
from rmtlearn.datasets import make_contaminated, make_elliptical
from rmtlearn.theory import marchenko_pastur, robust

pytestmark = pytest.mark.filterwarnings("ignore:These rows show less")


def m_estimate(X, kind="maronna", max_influence=1.1):
    """Return the estimate about 0, and the weights u(dᵢ) on their own scale."""
    model = RobustCovariance(kind, max_influence=max_influence, assume_centered=True).fit(X)
    weight = robust.WeightFunction(kind, max_influence)
    return model.covariance_, weight(model.mahalanobis(X) / X.shape[1])


def three_levels(n_features, seed=0):
    """Rows with eigenvalues 1, 3 and 10 and Gamma textures, five for each column."""
    rng = np.random.default_rng(seed)
    spectrum = np.repeat([1, 3, 10, 10], n_features // 4)
    textures = rng.gamma(0.5, 2, 5 * n_features)
    return spectrum, *make_elliptical(len(textures), spectrum, textures=textures, random_state=rng)


def gap(matrix, other):
    return np.linalg.norm(matrix - other, 2) / np.linalg.norm(other, 2)


@pytest.mark.parametrize("kind", ["maronna", "huber", "tyler"])
def test_a_rows_weight_follows_exactly_from_its_left_out_distance(kind):
    X = make_elliptical(60, np.ones(20), tail_dof=3, random_state=0)[0]
    estimate, weights = m_estimate(X, kind, 1.5)
    without = (estimate - w * np.outer(x, x) / 60 for x, w in zip(X, weights, strict=True))
    distances = [x @ np.linalg.solve(rest, x) / 20 for x, rest in zip(X, without, strict=True)]
    assert_allclose(robust.WeightFunction(kind, 1.5).left_out(distances, 1 / 3), weights, rtol=1e-4)


@pytest.mark.parametrize(("kind", "limit"), [("maronna", 1.1), ("huber", 1.5)])
def test_the_estimator_approaches_its_equivalent_and_obeys_the_bound(kind, limit):
    gaps = []
    for n_features in (60, 300):
        _, X, textures = three_levels(n_features)
        theory = robust.equivalent(textures, 0.2, weight=robust.WeightFunction(kind, limit))
        estimate = m_estimate(X, kind, limit)[0]
        gaps.append(gap(estimate, X.T * theory.weights @ X / len(X)))
        assert 0.4 < np.linalg.norm(estimate, 2) / (10 * theory.norm_bound) < 1
    assert gaps[1] < min(0.035, 0.7 * gaps[0])


def test_tylers_equivalent_is_the_sample_covariance_without_textures():
    _, X, textures = three_levels(200)
    theory = robust.equivalent(textures, 0.2, weight=robust.WeightFunction("tyler"))
    estimate, limit = m_estimate(X, "tyler")[0], X.T * theory.weights @ X / len(X)
    assert gap(estimate * np.trace(limit) / np.trace(estimate), limit) < 0.06
    assert np.trace(limit) == pytest.approx(6 * 200, rel=0.02)


def test_the_scale_and_bound_for_gamma_textures():
    theory = robust.equivalent(stats.gamma(0.5, scale=2).ppf(np.arange(0.5, 5000) / 5000), 0.2)
    assert theory.unit_distance == pytest.approx(20.07, rel=0.01)
    assert 10 * theory.norm_bound == pytest.approx(1.47, abs=0.01)


@pytest.mark.parametrize("ratio", [0.25, 2])
def test_the_density_without_textures_is_marchenko_pasturs(ratio):
    x = [0.01, 0.5, 1, 2, 7]
    density = robust.spectral_density(x, ratio, eigenvalues=[1], textures=[1])
    assert_allclose(density, marchenko_pastur(ratio).pdf(x), atol=1e-3)


def test_the_spectrum_of_the_estimator_follows_the_density():
    spectrum, X, textures = three_levels(200)
    weighted = textures * robust.equivalent(textures, 0.2).weights
    x = np.geomspace(0.015, 2, 120)
    density = robust.spectral_density(x, 0.2, eigenvalues=spectrum, textures=weighted)
    cdf = integrate.cumulative_trapezoid(density, x, initial=0)
    observed = np.linalg.eigvalsh(m_estimate(X)[0])
    assert stats.kstest(observed, lambda value: np.interp(value, x, cdf)).statistic < 0.03


@pytest.mark.parametrize("variant", ["pascal", "chen"])
def test_regularized_tyler_approaches_a_linear_shrinkage(variant):
    covariance, identity, beta = toeplitz(0.5 ** np.arange(400)), np.eye(400), 0.75
    X, textures = make_elliptical(200, covariance, tail_dof=3, random_state=0)
    options = {"shrinkage": beta, "standardize": False, "assume_centered": True}
    shape = RobustCovariance("regularized_tyler", **options).fit(X).covariance_
    shape = shape * 400 / np.trace(shape)
    inverse = np.linalg.inv(shape)
    scatter = X.T / np.sum(X @ inverse * X, axis=1) @ X * 2
    if variant == "pascal":
        alpha = beta * np.trace(inverse) / 400
        estimate = shape * alpha / beta
        assert gap((1 - alpha) * scatter * alpha / beta + alpha * identity, estimate) < 1e-5
    else:
        mean = np.trace(scatter) / 400
        alpha, estimate = beta * mean / (1 - beta + beta * mean), shape
        mixed = (1 - alpha) * scatter + alpha * identity
        assert gap(mixed * 400 / np.trace(mixed), estimate) < 1e-5
    spectrum = np.linalg.eigvalsh(covariance)
    limit = robust.regularized_tyler_equivalent(spectrum, 2, alpha=alpha, variant=variant)
    assert gap(estimate, limit.sample * X.T / textures @ X / 200 + limit.identity * identity) < 0.09
    assert limit.identity / sum(limit) == pytest.approx(beta, abs=0.01)


def test_the_best_shrinkage_is_estimated_and_its_error_predicted():
    covariance = toeplitz(0.5 ** np.arange(400))
    X = make_elliptical(200, covariance, tail_dof=3, random_state=0)[0]
    best = robust.optimal_shrinkage(np.linalg.eigvalsh(covariance), 2)
    model = RobustCovariance("regularized_tyler").fit(X)
    error = np.sum((model.covariance_ * 400 / np.trace(model.covariance_) - covariance) ** 2) / 400
    assert best == pytest.approx((0.751, 0.499), abs=0.001)
    assert (model.shrinkage_, error) == pytest.approx(best, abs=0.015)


@pytest.mark.parametrize(
    ("size", "copies", "expected"),
    [(0.25, 1, 3.03), (1, 1, 1.0), (4, 1, 0.273), (4, 3, 0.56), (4, 10, 6.07)],
)
def test_weights_of_given_outliers(size, copies, expected):
    covariance, rng = toeplitz(0.5 ** np.arange(100)), np.random.default_rng(0)
    outliers = make_elliptical(1, covariance, textures=[size], complex_valued=True, random_state=1)[
        0
    ]
    outliers = outliers.repeat(copies, axis=0)
    theory = robust.outlier_weights(covariance, outliers, n_samples=500)
    simulated = []
    for _ in range(4):
        X = make_elliptical(500, covariance, complex_valued=True, random_state=rng)[0]
        X[:copies] = outliers * (1 + 1e-9 * np.arange(copies)[:, None])  # exact repeats count once
        weights = m_estimate(X)[1]
        simulated.append([weights[copies:].mean(), weights[0]])
    assert theory.outlier == pytest.approx(expected, rel=0.02)
    assert_allclose([theory.inlier, theory.outlier[0]], np.mean(simulated, axis=0), rtol=0.06)


@pytest.mark.parametrize(("swapped", "expected"), [(False, 0.127), (True, 1.36)])
def test_weights_of_random_outliers(swapped, expected):
    inliers, outliers = [toeplitz(0.9 ** np.arange(100)), np.eye(100)][:: -1 if swapped else 1]
    theory = robust.contaminated_weights(inliers, outliers, ratio=0.2, share=0.05)
    simulated = []
    for seed in range(4):
        X, wild = make_contaminated(
            500, inliers, outlier_covariance=outliers, complex_valued=True, random_state=seed
        )
        weights = m_estimate(X)[1]
        simulated.append([weights[~wild].mean(), weights[wild].mean()])
    assert theory.outlier == pytest.approx(expected, rel=0.01)
    assert_allclose(theory, np.mean(simulated, axis=0), rtol=0.1)


@pytest.mark.parametrize("method", ["maronna", "tyler", "auto"])
def test_the_error_of_the_location(method):
    errors = []
    for seed in range(6):
        X, textures = make_elliptical(500, np.ones(100), tail_dof=3, random_state=seed)
        location = RobustCovariance(method, max_influence=1.03).fit(X).location_
        errors.append([location @ location, robust.location_error(textures, trace=100)])
    simulated, predicted = np.mean(errors, axis=0)
    assert simulated == pytest.approx(predicted, rel=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: robust.WeightFunction("cauchy"), "kind must be"),
        (lambda: robust.equivalent([1, 2], 0.95), "max_influence must be below"),
        (lambda: robust.equivalent([1, -2], 0.2), "textures must be"),
        (lambda: robust.equivalent([0] * 9 + [1], 0.2), "no solution"),
        (lambda: robust.spectral_density(0, 1, eigenvalues=[1], textures=[1]), "positive"),
        (lambda: robust.regularized_tyler_equivalent([1], 2, alpha=0.4), "must exceed"),
    ],
)
def test_impossible_parameters_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
