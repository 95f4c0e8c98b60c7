"""From a user's table to the rows that a covariance is fitted to: complete, distinct, weighted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rmtlearn._core.assess.dependence import Dependence
from rmtlearn._core.data.blocks import dense, is_lazy, row_slices
from rmtlearn._core.data.targets import check_weights
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._hazards import (
    MIN_ROWS,
    caution_if_few,
    caution_if_prices,
    dependence_of,
    require_room,
    without_repeats,
)
from rmtlearn.covariance._missing import check_histories, fill_missing

# A row with less than this share of the largest weight changes no digit that matters.
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class FitRows:
    """The rows to fit, with their weights of mean 1, or None if those are equal.

    `places` has, for each of the user's rows, its number here, or −1 if it was of no use. `missing`
    marks the cells that were filled in, if any were.
    """

    X: Matrix
    weights: Array | None
    places: Array | slice
    missing: Array | None
    dependence: Dependence | None

    @classmethod
    def of(cls, X: Matrix, weights: Array | None, names: Callable[[], Array]) -> "FitRows":
        """Take checked rows; `names` gives those of the columns, for messages."""
        is_ragged = has_missing(X)
        if is_ragged:
            require_room(*X.shape)
            X = dense(X)
        used = _useful_rows(X, weights, is_ragged)
        if used is not None:
            X, weights = X[used], None if weights is None else weights[used]
        caution_if_prices(X)
        X, places = without_repeats(X, is_ragged=is_ragged)
        caution_if_few(X.shape[0])
        if weights is not None:
            weights = _merged(weights, np.arange(X.shape[0])[places])
        missing = np.isnan(X) if is_ragged else None
        if missing is not None:
            check_histories(missing, names())
            X = fill_missing(X, weights)
        dependence = dependence_of(X)
        if used is not None:
            places = np.where(used, np.arange(X.shape[0])[places][np.cumsum(used) - 1], -1)
        return cls(X, weights, places, missing, dependence)

    @cached_property
    def shares(self) -> Array:
        """The weights, of sum 1."""
        return (np.ones(self.X.shape[0]) if self.weights is None else self.weights) / self.X.shape[
            0
        ]

    @property
    def inflation(self) -> float:
        """How many consecutive rows are worth one independent row."""
        return self.X.shape[0] / self.dependence.effective_rows if self.dependence else 1.0

    @cached_property
    def effective_rows(self) -> float:
        """How many independent rows of equal weight these are worth, and at least 2."""
        unevenness = 1.0 if self.weights is None else float(np.mean(self.weights**2))
        return max(self.X.shape[0] / self.inflation / unevenness, 2.0)

    def spread(self, values: Array, default: Any) -> Array:
        """Turn a value for each fitted row into one for each of the user's."""
        if isinstance(self.places, slice):
            return values
        return np.append(values, default)[self.places]


def row_weights(
    n_rows: int, sample_weight: Any, half_life: float | None, order: Array | None
) -> Array | None:
    """The user's weights, times a decay from the last row in `order`; None if neither is given."""
    if sample_weight is None and half_life is None:
        return None
    weights = check_weights(sample_weight, n_rows)
    if half_life is not None:
        times = np.arange(n_rows) if order is None else order.argsort()
        ages = np.maximum(times[weights > 0].max() - times, 0)
        weights = weights * 0.5 ** (ages / half_life)
    return weights / weights.max()


def has_missing(X: Matrix) -> bool:
    """Whether any cell is NaN. A Dask array is not searched, and is refused if it holds one."""
    if is_lazy(X) or X.dtype.kind != "f":
        return False
    if sparse.issparse(X):
        return bool(np.isnan(X.data).any())
    return any(np.isnan(X[rows]).any() for rows in row_slices(*X.shape))


def _useful_rows(X: Matrix, weights: Array | None, is_ragged: bool) -> Array | None:
    """Mark the rows that have both a value and a weight; None if all do."""
    if weights is None and not is_ragged:
        return None
    used = ~np.isnan(X).all(axis=1) if is_ragged else np.ones(X.shape[0], bool)
    if weights is not None:
        used &= weights > _NEGLIGIBLE
    if used.sum() < 2:
        raise ValueError(
            f"X has {used.sum()} sample(s) with both a value and a weight; at least 2 are needed."
        )
    return None if used.all() else used


def _merged(weights: Array, places: Array) -> Array | None:
    """Give each distinct row the mean weight of its copies."""
    weights = np.bincount(places, weights) / np.bincount(places)
    if not np.ptp(weights):
        return None
    weights /= weights.mean()
    if (worth := len(weights) / np.mean(weights**2)) < MIN_ROWS:
        caution(
            f"The weights are so uneven that the rows are worth only {worth:.1f} of equal weight. "
            "Use a longer half-life, or more even weights."
        )
    return weights
