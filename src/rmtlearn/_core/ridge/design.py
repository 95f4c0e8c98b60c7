"""X with its columns centered and rescaled, without ever making that matrix as a whole."""

import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from rmtlearn._core.data.blocks import dense, map_rows, reduce_rows, row_slices
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array, Matrix

# Added to each spread, in units of the median one, so that a nearly constant column stays small.
_SPREAD_FLOOR = 0.1


@dataclass(frozen=True)
class Columns:
    """The mean and the standard deviation of each column, and the least one to divide it by."""

    mean: Array
    spread: Array
    least_spreads: Array | float = 0.0

    @classmethod
    def of(cls, X: Matrix, least_spreads: Array | float = 0.0) -> "Columns":
        if sparse.issparse(X):
            mean, variance = mean_variance_axis(X.astype(float, copy=False), axis=0)
        else:
            moments = column_moments(X, diagonal=True)
            mean, variance = moments.mean, moments.scatter / moments.count
        spread = np.sqrt(variance)
        return cls(mean, np.where(spread > 1e-13 * np.abs(mean), spread, 0), least_spreads)

    @property
    def total_variance(self) -> float:
        return float(self.spread @ self.spread) or 1.0

    def factors(self, scaling: float) -> Array:
        """spread^−scaling, normalized to a total variance of 1. A constant column gets 0."""
        varies = self.spread > 0
        if not varies.any():
            return np.zeros_like(self.spread)
        spread = np.maximum(self.spread, self.least_spreads)
        factors = varies * (spread / np.median(spread[varies]) + _SPREAD_FLOOR) ** -scaling
        return factors / np.linalg.norm(factors * self.spread)


@dataclass(frozen=True)
class Design:
    """The features (X − mean)·factors. Dense pieces of them have the precision `dtype`."""

    X: Matrix
    mean: Array
    factors: Array
    dtype: type

    def rows(self, index: Array | slice) -> Array:
        return self._prepared(self.X[index], slice(None))

    def gram(self) -> Array:
        """The inner products of the rows."""
        if sparse.issparse(self.X):
            scaled = self.X @ sparse.diags_array(self.factors)
            return dense(center_kernel(dense(scaled @ scaled.T)), self.dtype)
        parts = (self._prepared(self.X[:, part], part) for part in row_slices(*self.X.shape[::-1]))
        return reduce(operator.iadd, (part @ part.T for part in parts))

    def times(self, coefficients: Array) -> Array:
        """features·coefficients, (n, k)."""
        unscaled = self.factors[:, None] * coefficients
        if sparse.issparse(self.X):
            return self.X @ unscaled - self.mean @ unscaled
        return map_rows(lambda block: block @ unscaled, self.X) - self.mean @ unscaled

    def transposed_times(self, values: Array) -> Array:
        """featuresᵀ·values, (p, k)."""
        if sparse.issparse(self.X):
            product = self.X.T @ values
        else:
            product = reduce_rows(lambda block, part: block.T @ part, operator.add, self.X, values)
        return self.factors[:, None] * (product - np.outer(self.mean, values.sum(axis=0)))

    def _prepared(self, block: Matrix, columns: slice) -> Array:
        centered = (block.toarray() if sparse.issparse(block) else block) - self.mean[columns]
        return np.multiply(centered, self.factors[columns], out=np.empty(block.shape, self.dtype))
