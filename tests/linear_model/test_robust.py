import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge, RidgeCV

from rmtlearn import TrustWarning
from rmtlearn.linear_model import RobustRidge, _search
from tests.supervised_checks import supervised_checks

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def regression(n, p, *, wild=0.0, noise=0.5, seed=0):
    """Rows, targets of which a tenth get noise of size `wild`, and the true coefficients."""
    rng, slopes = np.random.default_rng(seed), np.full(p, p**-0.5)
    X = rng.standard_normal((n, p))
    spread = np.where(rng.random(n) < 0.1, noise + wild, noise)
    return X, X @ slopes + 3 + spread * rng.standard_normal(n), slopes


def fit(X, y, groups=None, **settings):
    return RobustRidge(random_state=0, **settings).fit(X, y, groups)


def risk(model, slopes):
    return np.square(model.coef_ - slopes).sum()


@supervised_checks([RobustRidge()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(80, 10), (30, 60)])
def test_an_infinite_threshold_is_ridge(shape):
    X, y, _ = regression(*shape)
    model, ridge = fit(2 * X, y, alpha=7, delta=np.inf, scaling=0), Ridge(7).fit(2 * X, y)
    np.testing.assert_allclose(model.coef_, ridge.coef_)
    assert model.intercept_ == pytest.approx(ridge.intercept_)
    refit = Ridge(7).fit(2 * X[1:], y[1:])
    assert model.loo_predictions_[0] == pytest.approx(refit.predict(2 * X[:1])[0])


def test_fixed_settings_are_in_the_units_of_the_data():
    X, y, _ = regression(80, 30, wild=5)
    model = fit(2 * X, 10 * y, alpha=7, delta=4, scaling=0)
    pull = np.clip(10 * y - model.predict(2 * X), -4, 4)
    np.testing.assert_allclose(2 * X.T @ pull, 7 * model.coef_, atol=1e-3)
    assert model.delta_ == pytest.approx(4)


@pytest.mark.parametrize("wild", [0, 10, 1e6])
@pytest.mark.parametrize("shape", [(200, 40), (150, 100)])
def test_does_nearly_as_well_as_ridge_on_clean_targets(shape, wild):
    risks = []
    for seed in range(4):
        X, clean, slopes = regression(*shape, seed=seed)
        model = fit(X, regression(*shape, wild=wild, seed=seed)[1])
        risks.append(
            [risk(model, slopes), risk(RidgeCV(2.0 ** np.arange(9)).fit(X, clean), slopes)]
        )
        assert model.p_value_ < 0.05
    # Huber's own price for a tenth of wild targets is a factor of about 1.6.
    assert np.divide(*np.mean(risks, axis=0)) < (1.9 if wild else 1.2)


def test_predicted_errors_are_honest():
    X, y, _ = regression(5000, 50, wild=3, seed=99)
    ratios = []
    for seed in range(15):
        model = fit(*regression(100, 50, wild=3, seed=seed)[:2])
        misses = y - model.predict(X)
        predicted = np.array([model.predicted_absolute_error_, model.predicted_error_])
        ratios.append(predicted / [np.abs(misses).mean(), np.square(misses).mean()])
    assert np.all(np.abs(np.mean(ratios, axis=0) - 1) < [0.07, 0.2])


def test_exact_and_constant_targets():
    X, y, slopes = regression(50, 10, noise=0)
    np.testing.assert_allclose(fit(X, y).coef_, slopes, atol=1e-6)
    with pytest.warns(TrustWarning, match="shuffled"):
        np.testing.assert_allclose(fit(X, np.full(50, 2.0)).predict(X), 2)


def test_a_target_that_is_mostly_zero():
    X, y, _ = regression(200, 10)
    y = np.maximum(y - 3.5, 0)
    model = fit(X, y)
    assert model.p_value_ < 0.05
    assert np.abs(y - model.predict(X)).mean() < 1.02 * np.abs(y - np.median(y)).mean()


def test_rescaling_and_sparsity_change_nothing():
    X, y, _ = regression(60, 40, wild=5)
    expected = fit(X, y).predict(X)
    np.testing.assert_allclose(fit(1e9 * X, 1e-9 * y).predict(1e9 * X), 1e-9 * expected, rtol=1e-4)
    np.testing.assert_allclose(fit(sparse.csr_array(X), y).predict(X), expected, rtol=1e-4)


def test_groups_undo_the_flattery_of_duplicates():
    X, y, _ = regression(30, 60)
    twice = np.vstack([X, X]), np.tile(y, 2)
    with pytest.warns(TrustWarning, match="duplicate"):
        assert fit(*twice).predicted_absolute_error_ < 0.1
    assert fit(*twice, np.arange(60) % 30).predicted_absolute_error_ > 0.6


def test_many_rows_are_tuned_on_a_sample_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(_search, "_SEARCH_ROWS", 100)
    X, y, slopes = regression(1500, 20, wild=20)
    assert risk(fit(X, y), slopes) < 0.02


def test_summary_names_the_wild_rows_and_the_leading_feature():
    X, y, _ = regression(100, 10)
    y += 2 * X[:, 4]
    y[17] = 500
    facts = fit(pd.DataFrame(X).add_prefix("stock"), y).summary().to_dict()
    assert json.loads(json.dumps(facts))["suspect_rows"][0]["row"] == 17
    assert facts["leading_features"][0]["feature"] == "stock4"
    assert facts["predicted_absolute_error"] == pytest.approx(5.4, abs=0.2)


@pytest.mark.parametrize("settings", [{"delta": 0}, {"delta": "none"}, {"alpha": -1}])
def test_bad_settings_name_their_cause(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fit(np.eye(4), [0, 1, 2, 3], **settings)


def test_a_mostly_zero_target_gets_a_caution():
    X, y = load_diabetes(return_X_y=True)
    with pytest.warns(TrustWarning, match="worse than always answering the mean"):
        RobustRidge(random_state=0).fit(X, np.maximum(y - 220, 0))


def test_standardize_is_another_spelling_of_scaling():
    X, y, _ = regression(40, 5)
    X = X * [1, 2, 4, 8, 16]
    for flag in (False, True):
        expected = fit(X, y, scaling=int(flag)).coef_
        np.testing.assert_array_equal(fit(X, y, standardize=flag).coef_, expected)
    with pytest.raises(ValueError, match="give only one"):
        fit(X, y, standardize=True, scaling=0.5)
