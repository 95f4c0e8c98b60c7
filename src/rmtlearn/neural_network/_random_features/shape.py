"""The principal axes of a sample of rows, along which the random weights are stretched."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.linalg.eigen import numerical_rank, top_eigenpairs
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array, Matrix

# Enough for the axes that matter, and their eigendecomposition takes about a second at most.
SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class ScaledRows:
    """Rows whose columns were multiplied by `factors`. Dense rows were centered on `mean` first."""

    rows: Matrix
    mean: Array
    factors: Array

    @classmethod
    def of(
        cls, sample: Matrix, *, standardize: bool, least_spreads: Array | float = 0.0
    ) -> "ScaledRows":
        """Give each column variance 1, or else all of them together. Constant columns become 0."""
        is_wide_sparse = sparse.issparse(sample) and sample.shape[1] > sample.shape[0]
        rows = sparse.csr_array(sample, dtype=float) if is_wide_sparse else dense(sample)
        # A power of two, which rounds nothing, keeps the squares from leaving float64's range.
        unit = 2.0 ** np.frexp(max(rows.max(), -rows.min()))[1]
        rows = rows / unit
        moments = column_moments(rows, diagonal=True)
        varies = moments.variance > 0
        floored = np.maximum(moments.variance, (least_spreads / unit) ** 2)
        variances = floored if standardize else moments.variance.sum()
        factors = varies / np.sqrt(np.where(varies, variances, 1))
        if is_wide_sparse:
            rows = rows @ sparse.diags_array(factors)
        else:
            rows -= moments.mean
            rows *= factors
        return cls(rows, moments.mean * unit, factors / unit)

    def gram(self) -> Array:
        """The inner products of the rows, about their mean."""
        return center_kernel(dense(self.rows @ self.rows.T))


@dataclass(frozen=True)
class Shape:
    """The variance along each principal axis, and the sample's coordinates on them.

    The axes themselves are `basis` · `mixing`. In wide data the basis is the sample, so that
    sparse rows stay sparse.
    """

    mean: Array
    variances: Array
    coordinates: Array
    factors: Array
    basis: Matrix | None
    mixing: Array

    @classmethod
    def of(cls, scaled: ScaledRows) -> "Shape":
        rows = scaled.rows
        is_wide = rows.shape[1] > rows.shape[0]
        values, vectors = top_eigenpairs(scaled.gram() if is_wide else rows.T @ rows)
        rank = numerical_rank(values, max(rows.shape))
        values, vectors = values[:rank], vectors[:, :rank]
        if is_wide:
            # These vectors sum to 0, so they center the basis for free.
            parts = vectors * np.sqrt(values), scaled.factors, rows.T, vectors / np.sqrt(values)
        else:
            parts = rows @ vectors, scaled.factors, None, vectors
        return cls(scaled.mean, values / rows.shape[0], *parts)

    def spreads(self, power: float) -> Array:
        """The standard deviation on each axis of w ~ N(0, Cᵖᵒʷᵉʳ), scaled so that E(wᵀx)² = 1."""
        relative = (self.variances / self.variances.max(initial=0)) ** power
        return np.sqrt(relative / (relative @ self.variances))

    def to_columns(self, along_axes: Array) -> Array:
        """Turn weights on the axes, (rank, k), into weights on the columns of X, (p, k)."""
        mixed = self.mixing @ along_axes
        weights = mixed if self.basis is None else self.basis @ mixed
        weights *= self.factors[:, None]
        return weights
