"""Every ridge from one eigendecomposition of the kernel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.ridge.leave_out import grams, leave_out, solve_groups
from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class RidgePath:
    """The ridge path, in the precision of the input, or in double precision with weights.

    `eigenvalues` (descending) and `vectors` (n, rank) are those of the doubly centered kernel,
    its rows scaled by the roots of their weights, without the constant vector. Each further ridge
    costs n·rank·k.
    """

    eigenvalues: Array
    vectors: Array
    weights: Array | None = None

    @classmethod
    def of_kernel(cls, kernel: Array, weights: Array | None = None) -> "RidgePath":
        """From a positive semi-definite n × n kernel, centered or not."""
        centered = center_kernel(kernel, weights)
        # This gives the constant vector the one negative eigenvalue, so that it can be dropped.
        centered -= (np.trace(centered) / len(kernel) or 1) / len(kernel)
        if weights is not None:
            centered *= np.sqrt(np.outer(weights, weights))
        values, vectors = linalg.eigh(
            centered.T, driver="evd", overwrite_a=True, check_finite=False
        )
        return cls(np.maximum(values[:0:-1], 0), np.ascontiguousarray(vectors[:, :0:-1]), weights)

    @classmethod
    def of_features(cls, features: Array, weights: Array | None = None) -> "RidgePath":
        """From dense float features, centered or not, through the smaller Gram matrix."""
        centered = features - np.average(features, axis=0, weights=weights)
        if centered.shape[1] >= len(centered) - 1:
            return cls.of_kernel(centered @ centered.T, weights)
        if weights is not None:
            centered *= np.sqrt(weights)[:, None]
        axes = PrincipalAxes.of(centered)
        return cls(axes.eigenvalues, axes.left, weights)

    @property
    def trace(self) -> float:
        """The trace of the centered kernel: the natural unit of a ridge."""
        return float(self.eigenvalues.sum())

    def unweighted(self) -> "RidgePath":
        """The path of the same kernel with even weights."""
        if self.weights is None:
            return self
        return RidgePath.of_features(self.vectors * np.sqrt(self.eigenvalues) / self._roots)

    def dual_coef(self, targets: Array, alpha: float) -> Array:
        """A, (n, k), with B = ΦᵀA for centered Φ. The intercept makes the fit meet the means."""
        projected = self.vectors.T @ self._centered(targets).astype(self.vectors.dtype)
        dual = self._roots * (self.vectors @ (projected / (self.eigenvalues + alpha)[:, None]))
        return dual - dual.mean(axis=0)  # zero but for rounding, which a mean of Φ would magnify

    def loo_residuals(
        self, targets: Array, alphas: ArrayLike, groups: Array | None = None
    ) -> Array:
        """Targets less left-out predictions: (n, k) for one ridge, (len(alphas), n, k) for many."""
        ridges = np.atleast_1d(alphas).astype(self.vectors.dtype)
        unfitted = ridges / (self.eigenvalues[:, None] + ridges)
        centered = self._centered(targets)
        projected = self.vectors.T @ centered.astype(self.vectors.dtype)
        (n, k), rank = targets.shape, len(self.eigenvalues)
        shrunk = unfitted[:, :, None] * projected[:, None]
        residuals = (self.vectors @ shrunk.reshape(rank, len(ridges) * k)).reshape(n, -1, k)
        diagonals = self._squares @ unfitted
        if rank < n - 1:
            residuals += (centered - self.vectors @ projected)[:, None]
            diagonals += np.maximum(1 - self._shares - self._squares.sum(axis=1), 0)[:, None]
        if groups is None:
            result = (residuals / (self._roots * diagonals)[:, :, None]).transpose(1, 0, 2)
        else:
            pairs = zip(residuals.transpose(1, 0, 2), unfitted.T, strict=True)
            result = np.stack([self._without_groups(*pair, groups) for pair in pairs]) / self._roots
        return result if np.ndim(alphas) else result[0]

    def _centered(self, targets: Array) -> Array:
        return self._roots * (targets - np.average(targets, axis=0, weights=self.weights))

    @cached_property
    def _roots(self) -> Array | int:
        return 1 if self.weights is None else np.sqrt(self.weights)[:, None]

    @cached_property
    def _shares(self) -> Array:
        weights = np.ones(len(self.vectors)) if self.weights is None else self.weights
        return weights / weights.sum()

    @cached_property
    def _squares(self) -> Array:
        return np.square(self.vectors)

    def _without_groups(self, residuals: Array, unfitted: Array, groups: Array) -> Array:
        if len(unfitted) == len(residuals) - 1:  # M is then a sum of squares: nothing cancels
            factor = self.vectors * np.sqrt(unfitted)
            return solve_groups(residuals, groups, lambda rows: grams(factor[rows]))
        hat_factor = np.column_stack([self.vectors * np.sqrt(1 - unfitted), np.sqrt(self._shares)])
        return leave_out(residuals, hat_factor, groups)


def center_kernel(kernel: Array, weights: Array | None = None) -> Array:
    """A new array: the symmetric kernel of the same features, less their mean."""
    means = np.average(kernel, axis=0, weights=weights)
    centered = kernel - means
    centered -= (means - np.average(means, weights=weights))[:, None]
    return centered
