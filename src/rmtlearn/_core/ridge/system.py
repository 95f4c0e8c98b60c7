"""One ridge, factorized once and fitted to one target after another: dual and primal."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.ridge.leave_out import grams, solve_groups
from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class RidgeSystem:
    """One ridge, from a Cholesky factor: 2n³/3 operations and one n × n array.

    With Q = (kernel + alpha·I)⁻¹ and u = Q1, the dual coefficients are (Q − uuᵀ/uᵀ1)Y. Once built,
    each new set of targets costs 2n²k.
    """

    _inverse_factor: Array

    @classmethod
    def of(cls, kernel: Array, alpha: ArrayLike, *, overwrite: bool = False) -> "RidgeSystem":
        """`alpha` is one ridge, or one for each row: alpha / weight makes the fit weighted."""
        factor = factorize(kernel if overwrite else kernel.copy(), alpha)
        invert = linalg.get_lapack_funcs("trtri", (factor,))
        return cls(invert(factor, lower=True, overwrite_c=True)[0])

    def solve(self, targets: Array) -> tuple[Array, Array]:
        """The dual coefficients A (n, k) and intercepts b (k,): predict with kernel·A + b."""
        intercept = self._balance @ targets / self._balance.sum()
        factor = self._inverse_factor
        times = partial(linalg.get_blas_funcs("trmm", (factor,)), 1.0, factor, lower=True)
        half = times(np.asarray(targets - intercept, factor.dtype, order="F"), overwrite_b=True)
        return times(half, trans_a=True, overwrite_b=True), intercept

    def loo_residuals(self, targets: Array, groups: Array | None = None) -> Array:
        """Targets less left-out predictions, (n, k)."""
        coefficients = self.solve(targets)[0]
        if groups is None:
            return coefficients / self._diagonal[:, None]
        return solve_groups(coefficients, groups, self._blocks)

    @cached_property
    def _balance(self) -> Array:
        return self._inverse_factor.sum(axis=1) @ self._inverse_factor

    @cached_property
    def _diagonal(self) -> Array:
        return squared_norms(self._inverse_factor.T) - self._balance**2 / self._balance.sum()

    def _blocks(self, rows: Array) -> Array:
        intercept_part = grams(self._balance[rows, None]) / self._balance.sum()
        return grams(self._inverse_factor.T[rows]) - intercept_part


class FeatureSystem:
    """What `RidgeSystem` is to a kernel, for many more rows than features."""

    def __init__(self, features: Array, alpha: float, weights: Array | None = None) -> None:
        """The features, (n, m), are overwritten with the factor W of the hat matrix W·Wᵀ."""
        weights = np.ones(len(features)) if weights is None else weights
        self._shares = (weights / weights.sum()).astype(features.dtype)
        self._roots = np.sqrt(weights, dtype=features.dtype)[:, None]
        self._mean = self._shares @ features
        features -= self._mean
        features *= self._roots
        self._factor = factorize(features.T @ features, alpha)
        self._hat_factor = whitened(self._factor, features)
        self._slack = 1 - self._shares - squared_norms(self._hat_factor)

    def solve(self, targets: Array) -> tuple[Array, Array]:
        """The coefficients (m, k) and the intercepts (k,)."""
        half = self._hat_factor.T @ (self._roots * targets)
        coefficients = linalg.solve_triangular(self._factor, half, lower=True, trans="T")
        return coefficients, self._shares @ targets - self._mean @ coefficients

    def loo_residuals(self, targets: Array) -> Array:
        """Targets less left-out predictions, (n, k)."""
        centered = self._roots * (targets - self._shares @ targets)
        residuals = centered - self._hat_factor @ (self._hat_factor.T @ centered)
        return residuals / (self._slack[:, None] * self._roots)


def factorize(symmetric: Array, ridges: ArrayLike) -> Array:
    """The lower Cholesky factor of the matrix, which is overwritten, plus a diagonal."""
    symmetric[np.diag_indices_from(symmetric)] += ridges
    by_columns = symmetric if symmetric.flags.f_contiguous else symmetric.T
    return linalg.cholesky(by_columns, lower=True, overwrite_a=True, check_finite=False)


def whitened(factor: Array, features: Array) -> Array:
    """features·factor⁻ᵀ for a lower Cholesky factor, written over the features."""
    return linalg.solve_triangular(
        factor, features.T, lower=True, overwrite_b=True, check_finite=False
    ).T
