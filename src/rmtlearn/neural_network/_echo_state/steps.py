"""Stretches of a sequence, in standard units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rmtlearn._core.data.blocks import dense, row_slices, sample_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.typing import Array

# No part of a network remembers this far back, so running over this many rows restores its state.
REPLAY = 1000
# Settings are judged on the latest steps, which must fit in memory; older ones only train.
MOST_JUDGED, _LEAST_JUDGED, _JUDGED_CELLS = 20_000, 1000, 10**7
# About how many arrays the size of the targets a fit holds: the residuals of every part.
_COPIES_OF_TARGETS = 20
# About how many features a network makes of each step.
_FEATURES = 600
# A step is novel if it lies further out than this share of the training steps.
_FAMILIAR = 0.99


@dataclass(frozen=True)
class Scale:
    """The mean and standard deviation of each column. A constant column has a spread of 0."""

    mean: Array
    spread: Array

    @classmethod
    def of(cls, X: Array) -> "Scale":
        with np.errstate(over="ignore", invalid="ignore"):
            moments = column_moments(X, diagonal=True)
        if not np.isfinite(moments.variance).all():
            raise ValueError("The values are too large to square; divide them by a constant first.")
        return cls(moments.mean, np.sqrt(moments.variance))

    @property
    def divisor(self) -> Array:
        return np.where(self.spread > 0, self.spread, 1)

    def apply(self, X: Array) -> Array:
        return (dense(X) - self.mean) / self.divisor

    def tiled(self, count: int) -> "Scale":
        return Scale(np.tile(self.mean, count), np.tile(self.spread, count))

    def undo(self, standardized: Array) -> Array:
        return self.mean + self.spread * standardized


@dataclass(frozen=True)
class Stretch:
    """Consecutive inputs, and the targets of the last of them. The others only warm up."""

    inputs: Array
    targets: Array

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True)
class Training:
    """The latest stretch, on which every choice is judged, and a pass over the earlier ones."""

    latest: Stretch
    earlier: Callable[[], Iterator[Stretch]] = lambda: iter(())

    @classmethod
    def of(cls, cut: Callable[[slice], Stretch], first: int, stop: int) -> "Training":
        """Cut the steps from `first` to `stop`, reading no more of them than memory holds."""
        n_outputs = cut(slice(first, first + 1)).targets.shape[1]
        judged = min(stop - first, MOST_JUDGED, max(_LEAST_JUDGED, _JUDGED_CELLS // n_outputs))
        require_memory(
            8 * _COPIES_OF_TARGETS * judged * n_outputs,
            f"Predicting {n_outputs:,} values at every step",
            "Use fewer series or a shorter horizon.",
        )
        return cls(
            cut(slice(stop - judged, stop)),
            lambda: map(cut, blocks_of_steps(first, stop - judged, n_outputs)),
        )

    def rows(self, features: Callable[[Array, int], Array]) -> Iterator[tuple[Array, Array]]:
        """The features and the targets of each earlier stretch."""
        return ((features(old.inputs, len(old)), old.targets) for old in self.earlier())


def blocks_of_steps(first: int, stop: int, width: int) -> Iterator[slice]:
    """Cut the steps so that a block of `width` columns, beside a network's features, is small."""
    for block in row_slices(stop - first, _FEATURES + width):
        yield slice(first + block.start, first + block.stop)


def futures(X: Array, horizon: int) -> Array:
    """A view of the `horizon` rows after each row: (len(X) − horizon, horizon, n_columns)."""
    return sliding_window_view(X[1:], horizon, axis=0).transpose(0, 2, 1)


def some_of(size: int, most: int) -> Array:
    """At most `most` indices below `size`, always the same. An even stride could match a season."""
    return sample_rows(size, most, np.random.default_rng(0))


def novelty_limit(novelties: Array) -> float:
    """The novelty beyond which a step is unlike those of training."""
    return float(np.quantile(novelties, _FAMILIAR))


def with_replay(rows: slice) -> slice:
    """The rows, and those before them that set the network's state."""
    return slice(max(rows.start - REPLAY, 0), rows.stop)
