"""Use the covariance estimators inside skfolio. Install with `pip install "rmtlearn[skfolio]"`."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from rmtlearn._core.typing import Matrix
from rmtlearn.covariance import NonlinearShrinkage
from rmtlearn.covariance._missing import SHORT_HISTORY
from rmtlearn.io._extras import import_extra

__all__ = ["CovarianceAdapter"]

_BaseCovariance: Any = import_extra("skfolio.moments", "skfolio", __name__).BaseCovariance


class CovarianceAdapter(_BaseCovariance):
    """One of this library's covariance estimators, in the form that skfolio's priors take.

    Parameters
    ----------
    estimator : NonlinearShrinkage, RobustCovariance or RiskForecaster, optional
        It is cloned for each fit. The default is `NonlinearShrinkage()`.

    Attributes
    ----------
    covariance_ : array of shape (n_assets, n_assets)
        An asset with NaN and under 20 returns gets NaN, which skfolio reads as not investable.
    estimator_ : estimator
        The fitted clone, with its `summary()`.
    n_features_in_ : int
    feature_names_in_ : array of str

    Examples
    --------
    >>> import numpy as np
    >>> from skfolio.optimization import MeanRisk
    >>> from skfolio.prior import EmpiricalPrior
    >>> from rmtlearn.covariance import RobustCovariance
    >>> from rmtlearn.integrations.skfolio import CovarianceAdapter
    >>> returns = 0.01 * np.random.default_rng(0).standard_normal((60, 80))
    >>> prior = EmpiricalPrior(covariance_estimator=CovarianceAdapter(RobustCovariance()))
    >>> MeanRisk(prior_estimator=prior).fit(returns).weights_.shape
    (80,)
    """

    def __init__(self, estimator: Any = None) -> None:
        # The matrix is positive definite as it is, so skfolio need not look for a nearest one.
        super().__init__(nearest=False)
        self.estimator = estimator

    def fit(self, X: Matrix, y: None = None) -> Self:
        """Estimate the covariance of the returns X, of shape (n_observations, n_assets)."""
        returns = validate_data(self, X, ensure_all_finite="allow-nan")
        counts = np.sum(~np.isnan(returns), axis=0)
        known = counts >= min(SHORT_HISTORY, len(returns))
        estimator = NonlinearShrinkage() if self.estimator is None else clone(self.estimator)
        self.estimator_ = estimator.fit(X.loc[:, known] if hasattr(X, "loc") else returns[:, known])
        covariance = np.full((len(known), len(known)), np.nan)
        covariance[np.ix_(known, known)] = self.estimator_.covariance_
        self.location_ = np.nansum(returns, axis=0) / np.maximum(counts, 1)
        self._set_covariance(covariance)
        return self
