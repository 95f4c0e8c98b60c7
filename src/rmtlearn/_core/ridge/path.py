"""Ridge regression with a free intercept, and its exact leave-one-out residuals.

All forms minimize ‖Y − ΦB − intercept‖² + alpha·‖B‖² for targets Y of shape (n, k). With M the
matrix that turns targets into residuals, a refit without the rows G misses them by M_GG⁻¹(MY)_G.
`groups` numbers each row's group from 0; None leaves out one row at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class RidgePath:
    """Every ridge from one eigendecomposition, in the precision of the input.

    `eigenvalues` (descending) and `vectors` (n, rank) are those of the doubly centered kernel,
    without the constant vector. Each further ridge costs n·rank·k.
    """

    eigenvalues: Array
    vectors: Array

    @classmethod
    def of_kernel(cls, kernel: Array) -> "RidgePath":
        """From a positive semi-definite n × n kernel, centered or not."""
        centered = center_kernel(kernel)
        # This gives the constant vector the one negative eigenvalue, so that it can be dropped.
        centered -= (np.trace(centered) / len(kernel) or 1) / len(kernel)
        values, vectors = linalg.eigh(
            centered.T, driver="evd", overwrite_a=True, check_finite=False
        )
        return cls(np.maximum(values[:0:-1], 0), np.ascontiguousarray(vectors[:, :0:-1]))

    @classmethod
    def of_features(cls, features: Array) -> "RidgePath":
        """From dense float features, centered or not, through the smaller Gram matrix."""
        centered = features - features.mean(axis=0)
        if centered.shape[1] >= len(centered) - 1:
            return cls.of_kernel(centered @ centered.T)
        axes = PrincipalAxes.of(centered)
        return cls(axes.eigenvalues, axes.left)

    @property
    def trace(self) -> float:
        """The trace of the centered kernel: the natural unit of a ridge."""
        return float(self.eigenvalues.sum())

    def dual_coef(self, targets: Array, alpha: float) -> Array:
        """A, (n, k), with B = ΦᵀA for centered Φ. The intercept makes the fit meet the means."""
        dual = self.vectors @ (self._project(targets) / (self.eigenvalues + alpha)[:, None])
        return dual - dual.mean(axis=0)  # zero but for rounding, which a mean of Φ would magnify

    def loo_residuals(
        self, targets: Array, alphas: ArrayLike, groups: Array | None = None
    ) -> Array:
        """Targets less left-out predictions: (n, k) for one ridge, (len(alphas), n, k) for many."""
        ridges = np.atleast_1d(alphas).astype(self.vectors.dtype)
        unfitted = ridges / (self.eigenvalues[:, None] + ridges)
        projected = self._project(targets)
        (n, k), rank = targets.shape, len(self.eigenvalues)
        shrunk = unfitted[:, :, None] * projected[:, None]
        residuals = (self.vectors @ shrunk.reshape(rank, len(ridges) * k)).reshape(n, -1, k)
        diagonals = self._squares @ unfitted
        if rank < n - 1:
            residuals += (targets - targets.mean(axis=0) - self.vectors @ projected)[:, None]
            diagonals += np.maximum(1 - 1 / n - self._squares.sum(axis=1), 0)[:, None]
        if groups is None:
            result = (residuals / diagonals[:, :, None]).transpose(1, 0, 2)
        else:
            pairs = zip(residuals.transpose(1, 0, 2), unfitted.T, strict=True)
            result = np.stack([self._without_groups(*pair, groups) for pair in pairs])
        return result if np.ndim(alphas) else result[0]

    def _project(self, targets: Array) -> Array:
        return self.vectors.T @ (targets - targets.mean(axis=0)).astype(self.vectors.dtype)

    @cached_property
    def _squares(self) -> Array:
        return np.square(self.vectors)

    def _without_groups(self, residuals: Array, unfitted: Array, groups: Array) -> Array:
        n = len(residuals)
        if len(unfitted) == n - 1:  # M is then a sum of squares, with nothing to cancel
            factor = self.vectors * np.sqrt(unfitted)
            return _solve_groups(residuals, groups, lambda rows: _grams(factor[rows]))
        hat_factor = np.column_stack([self.vectors * np.sqrt(1 - unfitted), np.full(n, n**-0.5)])
        return leave_out(residuals, hat_factor, groups)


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
        shifted = kernel if overwrite else kernel.copy()
        shifted[np.diag_indices_from(shifted)] += alpha
        by_columns = shifted if shifted.flags.f_contiguous else shifted.T
        factor = linalg.cholesky(by_columns, lower=True, overwrite_a=True, check_finite=False)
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
        return _solve_groups(coefficients, groups, self._blocks)

    @cached_property
    def _balance(self) -> Array:
        return self._inverse_factor.sum(axis=1) @ self._inverse_factor

    @cached_property
    def _diagonal(self) -> Array:
        return squared_norms(self._inverse_factor.T) - self._balance**2 / self._balance.sum()

    def _blocks(self, rows: Array) -> Array:
        intercept_part = _grams(self._balance[rows, None]) / self._balance.sum()
        return _grams(self._inverse_factor.T[rows]) - intercept_part


def center_kernel(kernel: Array) -> Array:
    """A new array: the symmetric kernel of the same features, less their mean."""
    means = kernel.mean(axis=0)
    centered = kernel - means
    centered -= (means - means.mean())[:, None]
    return centered


def leave_out(residuals: Array, hat_factor: Array, groups: Array | None = None) -> Array:
    """Left-out residuals of a fit whose hat matrix is W·Wᵀ, W being `hat_factor`."""
    if groups is None:
        floor = np.finfo(hat_factor.dtype).eps
        return residuals / np.maximum(1 - squared_norms(hat_factor), floor)[:, None]
    result = np.empty_like(residuals)
    for rows in _rows_by_group_size(groups):
        factor, width = hat_factor[rows], hat_factor.shape[1]
        if rows.shape[1] <= width:
            result[rows] = np.linalg.solve(np.eye(rows.shape[1]) - _grams(factor), residuals[rows])
        else:  # Woodbury's identity keeps the system as small as the number of features
            inner = np.linalg.solve(np.eye(width) - _grams(factor.mT), factor.mT @ residuals[rows])
            result[rows] = residuals[rows] + factor @ inner
    return result


def _solve_groups(residuals: Array, groups: Array, blocks: Callable[[Array], Array]) -> Array:
    result = np.empty_like(residuals)
    for rows in _rows_by_group_size(groups):
        result[rows] = np.linalg.solve(blocks(rows), residuals[rows])
    return result


def _rows_by_group_size(groups: Array) -> Iterator[Array]:
    """Yield, for each size, the row numbers of the groups of that size: one group a line."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return (order[sizes == size].reshape(-1, size) for size in np.unique(sizes))


def _grams(stack: Array) -> Array:
    return stack @ stack.mT
