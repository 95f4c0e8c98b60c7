"""Ridge regression on tall data, from the joint moments of the features and the targets."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.data.blocks import dense, reduce_rows
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.ridge.leave_out import leave_out
from rmtlearn._core.typing import Array, Matrix


def joint_moments(
    features: Callable[[Matrix], Array],
    X: Matrix,
    targets: Array,
    weights: Array | None = None,
    *,
    width: int = 0,
) -> Moments:
    """The moments of [features(X), targets] in one pass. `width` is the number of features."""
    aligned = (targets,) if weights is None else (targets, weights)
    return reduce_rows(partial(_block_moments, features), operator.add, X, *aligned, width=width)


@dataclass(frozen=True)
class StreamedRidge:
    """Every ridge from one eigendecomposition of the features' scatter; no row is kept."""

    moments: Moments
    eigenvalues: Array
    axes: Array

    @classmethod
    def of(cls, moments: Moments, n_outputs: int, penalty: Array | None = None) -> "StreamedRidge":
        """The last `n_outputs` columns are the targets. A `penalty` P makes the ridge α·tr BᵀPB."""
        scatter = moments.scatter[:-n_outputs, :-n_outputs]
        driver = "evd"
        if penalty is not None:
            # Where the penalty is nearly singular, only this outweighs the scatter's rounding.
            jitter = 4 * np.finfo(scatter.dtype).eps * np.trace(scatter)
            scatter, driver = scatter + jitter * np.eye(len(scatter)), "gvd"
        values, axes = linalg.eigh(scatter, penalty, driver=driver, check_finite=False)
        return cls(moments, np.maximum(values, 0), axes)

    @property
    def trace(self) -> float:
        """The natural unit of a ridge."""
        return float(self.eigenvalues.sum())

    def solve(self, alpha: float) -> tuple[Array, Array]:
        """The coefficients B (width, k) and intercepts b (k,): predict with features·B + b."""
        width, mean = len(self.axes), self.moments.mean
        coefficients = self.axes @ (self._projected() / (self.eigenvalues + alpha)[:, None])
        return coefficients, mean[width:] - mean[:width] @ coefficients

    def generalized_errors(self, alphas: ArrayLike) -> Array:
        """For each ridge, the leave-one-out squared error of a row if all had equal leverage."""
        width, n = len(self.axes), self.moments.count
        ridges = np.atleast_1d(alphas)[:, None]
        shifted = self.eigenvalues + ridges
        explained = (shifted + ridges) / shifted**2 @ np.square(self._projected()).sum(axis=1)
        left = np.maximum(np.trace(self.moments.scatter[width:, width:]) - explained, 0)
        return n * left / (n - 1 - (self.eigenvalues / shifted).sum(axis=1)) ** 2

    def loo_residuals(
        self,
        features: Array,
        targets: Array,
        alpha: float,
        groups: Array | None = None,
        weights: Array | None = None,
    ) -> Array:
        """Exact left-out residuals of some of the rows summed; pass each group whole."""
        coefficients, intercept = self.solve(alpha)
        whitened = (features - self.moments.mean[: len(self.axes)]) @ self.axes
        whitened /= np.sqrt(self.eigenvalues + alpha)
        hat_factor = np.column_stack([whitened, np.full(len(features), self.moments.count**-0.5)])
        roots = 1 if weights is None else np.sqrt(weights)[:, None]
        hat_factor *= roots
        residuals = roots * (targets - features @ coefficients - intercept)
        return leave_out(residuals, hat_factor, groups) / roots

    def _projected(self) -> Array:
        width = len(self.axes)
        return self.axes.T @ self.moments.scatter[:width, width:]


def _block_moments(
    features: Callable[[Matrix], Array], block: Matrix, targets: Array, weights: Array | None = None
) -> Moments:
    return Moments.of(np.hstack([dense(features(block)), targets]), weights)
