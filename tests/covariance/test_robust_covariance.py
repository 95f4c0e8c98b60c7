import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import toeplitz
from sklearn.covariance import ledoit_wolf

from rmtlearn import TrustWarning
from rmtlearn.covariance import RobustCovariance
from rmtlearn.covariance._weighted_scatter import WeightedScatter
from rmtlearn.datasets import make_contaminated, make_elliptical
from rmtlearn.theory.robust import WeightFunction

TRUTH = toeplitz(0.7 ** np.arange(100))
both_fields = pytest.mark.parametrize("complex_valued", [False, True], ids=["real", "complex"])


def heavy(n_samples, covariance=TRUTH, seed=0, **options):
    return make_elliptical(n_samples, covariance, tail_dof=3, random_state=seed, **options)[0]


def shape_error(estimate, truth=TRUTH):
    gap = estimate / np.trace(estimate) - truth / np.trace(truth)
    return (np.linalg.norm(gap) / np.linalg.norm(truth / np.trace(truth))) ** 2


def reweighted_scatter(model, X, weight):
    centered = X - model.location_
    weights = weight(model.mahalanobis(X) / X.shape[1])
    return centered.T * weights @ centered.conj() / len(X), weights


@both_fields
@pytest.mark.parametrize("n_features", [6, 30])
def test_left_out_distances_equal_those_from_refitting(n_features, complex_valued):
    X = heavy(15, np.ones(n_features), complex_valued=complex_valued)
    weights = np.random.default_rng(0).dirichlet(np.full(15, 5))
    others = WeightedScatter.of(X[1:], weights[1:])
    centered, ridge, share = X[1:] - others.location, 0.3, 1 - weights[0]
    matrix = centered.T * weights[1:] @ centered.conj() + ridge * np.eye(n_features)
    expected = (X[0] - others.location).conj() @ np.linalg.solve(matrix, X[0] - others.location)
    assert WeightedScatter.of(X, weights).left_out_distances(ridge)[0] == pytest.approx(expected)
    assert others.distances(X[:1], ridge / share)[0] / share == pytest.approx(expected)


@both_fields
@pytest.mark.parametrize("n_samples", [105, 500])
@pytest.mark.parametrize("method", ["maronna", "huber", "tyler"])
def test_m_estimators_solve_their_equation(method, n_samples, complex_valued):
    X = heavy(n_samples, complex_valued=complex_valued) + 5
    model = RobustCovariance(method, max_influence=1.03).fit(X)
    scatter, weights = reweighted_scatter(model, X, WeightFunction(method, 1.03))
    assert_allclose(scatter, model.covariance_, atol=1e-4 * np.abs(scatter).max())
    assert_allclose(model.weights_, weights / weights.mean(), rtol=1e-4)
    assert method == "tyler" or np.allclose(model.location_, weights @ X / weights.sum(), atol=1e-4)


@pytest.mark.parametrize("n_samples", [105, 500])
@pytest.mark.parametrize("method", ["maronna", "huber", "tyler"])
def test_m_estimators_need_few_steps_even_near_as_many_columns_as_rows(method, n_samples):
    model = RobustCovariance(method, max_influence=1.03, assume_centered=True)
    assert model.fit(heavy(n_samples)).n_iter_ <= 15  # plain reweighting takes hundreds


@both_fields
@pytest.mark.parametrize("n_samples", [50, 300])
def test_regularized_tyler_solves_its_equation(n_samples, complex_valued):
    X = heavy(n_samples, complex_valued=complex_valued)
    model = RobustCovariance("regularized-tyler", shrinkage=0.4, standardize=False).fit(X)
    scatter, _ = reweighted_scatter(model, X, WeightFunction("tyler"))
    expected = 0.6 * scatter / np.trace(scatter) + 0.4 * np.eye(100) / 100
    assert_allclose(model.covariance_ / np.trace(model.covariance_), expected, atol=1e-7)


@pytest.mark.filterwarnings("ignore:These rows show less")
@both_fields
@pytest.mark.parametrize(
    ("method", "n_samples"),
    [("auto", 50), ("auto", 200), ("auto", 2000), ("regularized_tyler", 50), ("tyler", 200)],
)
def test_the_relative_error_is_predicted(method, n_samples, complex_valued):
    draws = (heavy(n_samples, seed=seed, complex_valued=complex_valued) for seed in range(3))
    models = [RobustCovariance(method).fit(X) for X in draws]
    measured = np.mean([shape_error(model.covariance_) for model in models])
    predicted = np.mean([model.predicted_relative_error_ for model in models])
    assert predicted == pytest.approx(measured, rel=0.15)


def test_heavy_tails_cost_it_nothing_and_are_measured():
    X, gaussian = heavy(200), make_elliptical(200, TRUTH, random_state=0)[0]
    model, light = RobustCovariance().fit(X), RobustCovariance().fit(gaussian)
    assert shape_error(model.covariance_) < 1.1 * shape_error(light.covariance_)
    assert shape_error(model.covariance_) < 0.6 * shape_error(ledoit_wolf(X)[0])
    assert model.tail_dof_ == pytest.approx(3, abs=0.6)
    assert light.tail_dof_ > 100
    assert np.trace(light.covariance_) == pytest.approx(100, rel=0.03)


def test_a_complex_covariance_is_not_conjugated():
    phases = np.exp(0.8j * np.arange(20))
    truth = TRUTH[:20, :20] * np.outer(phases, phases.conj())
    train, test = np.split(heavy(410, truth, complex_valued=True), [400])
    model = RobustCovariance().fit(train)
    assert shape_error(model.covariance_, truth) < 0.03
    assert_allclose(model.covariance_ @ model.solve(test.T), test.T)
    real, imaginary, centered = (
        model.covariance_.real,
        model.covariance_.imag,
        test - model.location_,
    )
    law = stats.multivariate_normal(cov=np.block([[real, -imaginary], [imaginary, real]]) / 2)
    expected = law.logpdf(np.hstack([centered.real, centered.imag])).mean()
    assert model.score(test) == pytest.approx(expected)
    with pytest.raises(ValueError, match="NaN"):
        RobustCovariance().fit(train * np.nan)


def test_outliers_are_set_aside_and_listed():
    X, wild = make_contaminated(200, TRUTH, outlier_covariance=np.full(100, 25), random_state=0)
    model = RobustCovariance().fit(X)
    assert np.array_equal(model.support_, ~wild)
    assert np.array_equal(model.weights_ == 0, wild)
    assert shape_error(model.covariance_) < 0.16
    assert {row["row"] for row in model.summary().to_dict()["set_aside"]} == set(range(10))


def test_a_tight_far_tenth_of_the_rows_is_rejected():
    X = make_elliptical(200, TRUTH, random_state=0)[0]
    X[:20] = 5 + 0.1 * X[:20]
    assert not RobustCovariance().fit(X).support_[:20].any()


@pytest.mark.parametrize("where", [4, (4, 2)], ids=["row", "cell"])
def test_one_wild_row_or_cell_leaves_the_spectrum_alone(where):
    X = np.random.default_rng(0).standard_normal((60, 30))
    X[where] = 1e8
    spectrum = np.linalg.eigvalsh(RobustCovariance().fit(X).covariance_)
    assert 0.8 < spectrum[0] <= spectrum[-1] < 1.4


def test_units_do_not_matter_and_constant_columns_stand_apart():
    scales = np.append(0, np.geomspace(1e-4, 1e4, 99))
    model = RobustCovariance().fit(heavy(200) * scales + 2)
    assert not model.covariance_[0, 1:].any()
    assert 0 < model.covariance_[0, 0] <= model.covariance_.diagonal()[1:].min()
    assert model.location_[0] == 2
    unscaled = model.covariance_[1:, 1:] / np.outer(scales[1:], scales[1:])
    assert shape_error(unscaled, TRUTH[1:, 1:]) < 0.17


@both_fields
@pytest.mark.parametrize("n_features", [2, 10])
@pytest.mark.parametrize("method", ["auto", "maronna", "huber", "tyler"])
def test_gaussian_rows_of_few_columns_get_their_true_size(method, n_features, complex_valued):
    X, _ = make_elliptical(3000, np.ones(n_features), complex_valued=complex_valued, random_state=0)
    assert_allclose(RobustCovariance(method).fit(X).covariance_.diagonal(), 1, rtol=0.12)


@pytest.mark.parametrize("method", ["auto", "tyler"])
def test_a_skewed_column_does_not_inflate_the_others(method):
    X = np.random.default_rng(0).standard_normal((3000, 6))
    X[:, 0] = np.exp(1.5 * X[:, 0])
    assert_allclose(RobustCovariance(method).fit(X).covariance_.diagonal()[1:], 1, rtol=0.12)


def test_weights_are_dropped_when_far_rows_are_of_another_shape():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 60))
    X[:280] = 4 * X[:280, :3] @ np.linalg.qr(rng.standard_normal((60, 3)))[0].T + 0.3 * X[:280]
    chosen, forced = RobustCovariance().fit(X), RobustCovariance(reweight=True).fit(X)
    assert forced.reweighted_
    assert not chosen.reweighted_
    assert shape_error(chosen.covariance_, X.T @ X) < shape_error(forced.covariance_, X.T @ X) / 2


def test_it_is_level_with_ledoit_wolf_on_images(real_data):
    images = np.load(real_data / "fashion_mnist.npz")
    train, test = np.split(images["X"][images["y"] == 3].astype(float), [400])
    estimates = RobustCovariance().fit(train).covariance_, ledoit_wolf(train)[0]
    ours, theirs = (np.sum((estimate - np.cov(test.T)) ** 2) for estimate in estimates)
    assert ours < 1.05 * theirs


@pytest.mark.parametrize("method", ["auto", "maronna", "huber", "tyler", "regularized_tyler"])
def test_a_solver_that_does_not_converge_says_so(method):
    with pytest.warns(TrustWarning, match="did not converge"):
        model = RobustCovariance(method, max_iter=1).fit(heavy(400))
    assert model.n_iter_ == 1
    assert "did not converge" in str(model.summary())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["maronna", "huber", "tyler"])
def test_an_m_estimator_that_does_not_exist_says_so(method):
    X = heavy(100, np.ones(5))
    X[2:, 0] = 0
    with pytest.raises((ValueError, TrustWarning), match=r"does not exist|did not converge"):
        RobustCovariance(method, assume_centered=True).fit(X)


@pytest.mark.parametrize(
    ("settings", "n_samples", "message"),
    [
        ({"method": "tyler"}, 101, "2 more rows than columns"),
        ({"method": "maronna"}, 100, "2 more rows than columns"),
        ({"method": "huber"}, 99, "2 more rows than columns"),
        ({"method": "huber", "max_influence": 3}, 201, "must be below 2,"),
        ({"method": "huber", "max_influence": 1}, 201, "must exceed 1"),
        ({"method": "mcd"}, 50, "method must be one of"),
        ({"shrinkage": 1.5}, 50, "shrinkage must be"),
        ({}, 4, "minimum of 5"),
    ],
)
def test_bad_settings_name_their_cause(settings, n_samples, message):
    with pytest.raises(ValueError, match=message):
        RobustCovariance(**settings).fit(heavy(n_samples))
