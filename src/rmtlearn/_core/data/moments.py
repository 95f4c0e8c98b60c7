"""Means and scatter of the columns, summed over row blocks without losing digits."""

import operator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rmtlearn._core.data.blocks import dense, reduce_rows
from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class Moments:
    """The count, mean and centered scatter Σ(x − mean)(x − mean)ᵀ of some rows, or its diagonal.

    Adding two gives the moments of all their rows (Chan, Golub and LeVeque, 1983). Each is centered
    on its own mean, so the sum stays accurate when the mean dwarfs the spread. With weights, the
    count is their sum.
    """

    count: Any
    mean: Array
    scatter: Array

    @classmethod
    def of(
        cls, block: Matrix, weights: Array | None = None, *, diagonal: bool = False
    ) -> "Moments":
        rows = dense(block)
        # Measuring from a row first makes the scatter of a constant column exactly zero.
        centered = rows - rows[0]
        offset = np.average(centered, axis=0, weights=weights)
        centered -= offset
        if weights is not None:
            centered *= np.sqrt(weights)[:, None]
        scatter = np.einsum("ij,ij->j", centered, centered) if diagonal else centered.T @ centered
        return cls(len(rows) if weights is None else weights.sum(), rows[0] + offset, scatter)

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        shift = other.mean - self.mean
        weighted = shift * (self.count * other.count / count)
        between = shift * weighted if self.scatter.ndim == 1 else np.outer(shift, weighted)
        mean = self.mean + shift * (other.count / count)
        between += self.scatter
        between += other.scatter
        return Moments(count, mean, between)

    def __sizeof__(self) -> int:
        """Dask goes by this when it moves a result between workers, or spills it to disk."""
        return self.mean.nbytes + self.scatter.nbytes

    @property
    def variance(self) -> Array:
        """The unbiased variance of each column."""
        squares = self.scatter if self.scatter.ndim == 1 else np.diag(self.scatter)
        return squares / max(self.count - 1, 1)


def column_moments(X: Matrix, *, diagonal: bool = False) -> Moments:
    """Return the moments of X in one pass. With `diagonal`, no p × p matrix is formed."""
    return reduce_rows(partial(Moments.of, diagonal=diagonal), operator.add, X)
