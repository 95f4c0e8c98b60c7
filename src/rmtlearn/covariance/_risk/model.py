"""Size a covariance so that it agrees with several volatility forecasts at once.

A covariance splits into uncorrelated parts: one for each of the `key_portfolios`, and the rest.
Each gets its own factor. The portfolio of least variance stays the same, but no longer has the
variance that made an optimizer choose it: it has the one that such portfolios went on to show.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.covariance._column_bounds import CONSTANT_SHARE
from rmtlearn.covariance._gaussian import FactoredGaussian, require_square_matrix
from rmtlearn.covariance._risk.matrix import NEGLIGIBLE, coming_shape, key_portfolios
from rmtlearn.covariance._risk.volatility import Tail, VolatilityPaths

# Where equal weights add less than this share to the least variance, the difference of the two
# forecasts is mostly noise, and the second factor is drawn to that of the rest.
_DISTINCT = 0.1
# Factors further apart than this come from a stretch without trades, or from a wrong price.
_WIDEST = 1e3


@dataclass(frozen=True)
class RiskModel:
    """The covariance of `shape`, plus Σ excess·loadings·loadingsᵀ, and the tail of returns.

    Columns that are not `risky` are constant, and stand apart with the variance `riskless`.
    """

    risky: Array
    riskless: float
    shape: FactoredGaussian
    loadings: Array
    excess: Array
    tail: Tail

    @classmethod
    def of(cls, returns: Array, risky: Array, paths: VolatilityPaths, best: Array) -> "RiskModel":
        """Take the risky columns' returns, and how the key portfolios fared.

        `paths` are those of least variance and of equal weights; `best` has the third's returns.
        """
        shape = coming_shape(returns)
        portfolios = key_portfolios(shape, returns.mean(axis=0))
        covariances = shape.multiply(portfolios)
        variances = np.vecdot(portfolios.T, covariances.T)
        variances = np.maximum(variances, NEGLIGIBLE * variances[0])
        loadings = covariances / np.sqrt(variances)
        lowest, equal = paths.forecasts() ** 2
        lowest = lowest or variances[0]
        least = lowest / variances[0]
        residuals = returns - returns @ portfolios / variances @ covariances.T
        rest = _variance_factor(_sizes(residuals, shape.diagonal, loadings), paths, least)
        rest = np.clip(rest, least / _WIDEST, least * _WIDEST)
        prior = _DISTINCT * lowest
        market = rest * (max(equal - lowest, 0) + prior) / (rest * variances[1] + prior)
        factors = np.array([least, market, _variance_factor(best, paths, rest)])
        excess = np.maximum(factors, rest / _WIDEST) - rest
        shape = shape.rescaled(np.full(shape.dimension, np.sqrt(rest)))
        return cls(risky, CONSTANT_SHARE * lowest, shape, loadings, excess, paths.tail())

    @cached_property
    def covariance(self) -> Array:
        require_square_matrix(len(self.risky))
        block = self.shape.covariance + self.loadings * self.excess @ self.loadings.T
        matrix = np.diag(np.full(len(self.risky), self.riskless))
        matrix[np.ix_(self.risky, self.risky)] = (block + block.T) / 2
        return matrix

    @property
    def diagonal(self) -> Array:
        variances = np.full(len(self.risky), self.riskless)
        variances[self.risky] = self.shape.diagonal + self.loadings**2 @ self.excess
        return variances

    def variance(self, weights: Array) -> float:
        held, cash = weights[self.risky], weights[~self.risky]
        variance = held @ self.shape.multiply(held[:, None])[:, 0]
        return float(
            variance + (held @ self.loadings) ** 2 @ self.excess + self.riskless * cash @ cash
        )

    def on_risky(self, weights: Array) -> Array:
        """Spread weights for the risky columns over all, with 0 for the others."""
        spread = np.zeros(len(self.risky))
        spread[self.risky] = weights
        return spread


def _sizes(residuals: Array, variances: Array, loadings: Array) -> Array:
    """Each row's root mean square residual, where the shape expects 1."""
    own = np.maximum(variances - np.sum(loadings**2, axis=1), NEGLIGIBLE * variances)
    return np.sqrt(residuals**2 @ (1 / own) / len(own))


def _variance_factor(series: Array, like: VolatilityPaths, default: float) -> float:
    """The coming variance of a series for which the shape expects 1; `default` if it is all 0."""
    variance = VolatilityPaths.of([series], like.horizon, like.warm_up).forecasts()[0] ** 2
    return float(variance) if variance > NEGLIGIBLE else default
