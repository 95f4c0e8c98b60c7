"""The rows that a supervised method learns from, and how to take some of them."""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.data.blocks import is_lazy, sample_rows, take_rows
from rmtlearn._core.typing import Array, Matrix

_SMALL_SHARE = 1 / 15


@dataclass(frozen=True)
class FitData:
    """Complete numeric rows, with targets of shape (n, k): one-hot for classes.

    `weights` are the user's over `weight_unit`, which gives them mean 1; None if they are even.
    `groups` are numbered from 0. A column is never standardized by less than its `least_spreads`.
    `sources` gives the user's column that each one comes from; None if they are the user's own.
    """

    X: Matrix
    targets: Array
    weights: Array | None = None
    groups: Array | None = None
    is_classes: bool = False
    weight_unit: float = 1.0
    least_spreads: Array | float = 0.0
    sources: Array | None = None

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def row_weights(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def n_independent(self) -> int:
        """The number of rows or groups, less what uneven weights take away."""
        owners = np.arange(len(self)) if self.groups is None else self.groups
        totals = np.bincount(owners, self.row_weights / np.bincount(owners)[owners])
        return round(totals.sum() ** 2 / (totals @ totals))

    @property
    def has_small_class(self) -> bool:
        """Whether a class is so small a share that squared error is a poor guide to accuracy.

        It then favors a fit that places a few rows exactly over one that ranks all of them well.
        """
        return self.is_classes and bool(self.targets.mean(axis=0).min() < _SMALL_SHARE)

    def take(self, rows: Array) -> "FitData":
        """Some rows, in memory. `rows` ascend."""
        is_whole = len(rows) == len(self) and not is_lazy(self.X)
        return self if is_whole else replace(self.labels_of(rows), X=take_rows(self.X, rows))

    def labels_of(self, rows: Array) -> "FitData":
        """All but X of some rows, their groups numbered anew; None if they all fell in one."""
        groups = None if self.groups is None else np.unique_inverse(self.groups[rows])[1]
        return replace(
            self,
            X=None,
            targets=self.targets[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=groups if groups is not None and groups.any() else None,
        )

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """About `size` rows to compare settings on, from two groups or more and from every class.

        Rare classes keep their rows, up to a third of an equal share.
        """
        needed = [sample_rows(len(self), size, rng)]
        if self.groups is not None:
            needed.append(np.array([self.groups.argmin(), self.groups.argmax()]))
        if self.is_classes and size < len(self):
            least = max(size // (3 * self.targets.shape[1]), 2)
            for members in map(np.flatnonzero, self.targets.T):
                spare = np.setdiff1d(members, needed[0], assume_unique=True)
                lacking = max(least - len(members) + len(spare), 0)
                needed.append(rng.permutation(spare)[:lacking] if lacking else spare[:0])
        return np.unique(np.concatenate(needed))
