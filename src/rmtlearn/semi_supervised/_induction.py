"""Carry the answers for the training rows over to new rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rmtlearn._core.typing import Array, Matrix
from rmtlearn.semi_supervised._blend import fit_slope
from rmtlearn.semi_supervised._geometry import Geometry
from rmtlearn.semi_supervised._graph import neighbor_weights


@dataclass(frozen=True)
class KernelRule:
    """The kernel ridge of the guessed labels, as confident as the guesses."""

    expand: Callable[[Matrix], Array]
    coefficients: Array
    intercepts: Array

    @classmethod
    def of(cls, geometry: Geometry, guesses: Array, distributions: Array) -> "KernelRule":
        targets = guesses.astype(np.float32)
        left_out = targets - geometry.smoother.loo_residuals(targets)
        # Of the order of the logits of self-training, so that the same bounds suit the slope.
        gain = 3 / (left_out.std(dtype=float) or 1)
        gain *= fit_slope(gain * left_out, distributions, np.full(len(targets), 1 / len(targets)))
        coefficients, intercepts = geometry.smoother.solve(targets)
        return cls(geometry.expand, gain * coefficients.astype(float), gain * intercepts)

    @property
    def width(self) -> int:
        return len(self.coefficients)

    def logits(self, rows: Matrix) -> Array:
        return self.expand(rows) @ self.coefficients + self.intercepts


@dataclass(frozen=True)
class NeighborRule:
    """The mean answer of the nearest training rows, which follows a curve where a kernel cannot.

    It counts for the `share` that the graph earned, and the `kernel` rule for the rest.
    """

    rows: Matrix
    distributions: Array
    kernel: KernelRule
    share: float

    @property
    def width(self) -> int:
        return len(self.distributions)

    def logits(self, rows: Matrix) -> Array:
        # In float32, near distances would depend on the rows that are predicted together.
        votes = neighbor_weights(self.rows.astype(float), rows.astype(float)) @ self.distributions
        blended = self.share * votes / votes.sum(axis=1, keepdims=True)
        blended += (1 - self.share) * special.softmax(self.kernel.logits(rows), axis=1)
        return np.log(np.maximum(blended, np.finfo(np.float32).tiny))
