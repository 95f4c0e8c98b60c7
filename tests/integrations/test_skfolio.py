import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

pytest.importorskip("skfolio")

from skfolio.model_selection import WalkForward, cross_val_predict
from skfolio.moments import EWMu
from skfolio.optimization import MeanRisk
from skfolio.prior import EmpiricalPrior

from rmtlearn.covariance import NonlinearShrinkage, RiskForecaster, RobustCovariance
from rmtlearn.integrations.skfolio import CovarianceAdapter


def returns(n_days, n_assets):
    rng = np.random.default_rng(0)
    market = rng.standard_normal((n_days, 1)) * rng.uniform(0.5, 1.5, n_assets)
    values = (market + rng.standard_normal((n_days, n_assets))) / 100
    return pd.DataFrame(values, pd.bdate_range("2020", periods=n_days)).add_prefix("s")


def least_variance(covariance=None, **prior):
    prior = EmpiricalPrior(covariance_estimator=covariance, **prior)
    return MeanRisk(prior_estimator=prior, min_weights=None, max_weights=None)


@pytest.mark.parametrize("estimator", [NonlinearShrinkage(), RobustCovariance(), RiskForecaster()])
def test_mean_risk_walks_forward_with_our_matrix(estimator):
    X, folds = returns(330, 100), WalkForward(test_size=100, train_size=130)
    ours = cross_val_predict(least_variance(CovarianceAdapter(estimator)), X, cv=folds)
    expected = np.linalg.solve(clone(estimator).fit(X[100:230]).covariance_, np.ones(100))
    assert_allclose(ours[1].weights, expected / expected.sum(), atol=1e-3)
    plain = cross_val_predict(least_variance(), X, cv=folds)
    assert ours.standard_deviation < 0.8 * plain.standard_deviation


def test_settings_reach_the_estimator():
    model = least_variance(CovarianceAdapter(NonlinearShrinkage()))
    model = clone(model).set_params(prior_estimator__covariance_estimator__estimator__half_life=9)
    fitted = model.fit(returns(60, 4)).prior_estimator_.covariance_estimator_.estimator_
    assert fitted.n_effective_samples_ < 30
    assert list(fitted.feature_names_in_) == ["s0", "s1", "s2", "s3"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_late_listing_is_held_and_one_too_young_is_not():
    X = returns(200, 5)
    X.iloc[:100, 0] = X.iloc[:195, 1] = np.nan
    weights = least_variance(CovarianceAdapter(), mu_estimator=EWMu()).fit(X).weights_
    assert abs(weights[0]) > 0.01
    assert weights[1] == 0
