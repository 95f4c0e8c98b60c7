"""The first step of every supervised model: empty cells are filled, and categories are one-hot.

No target is used, so rows that are left out later are judged fairly.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.frames import MIN_LEVEL_ROWS, Category
from rmtlearn._core.prepare.maps import Fill
from rmtlearn._core.typing import Array, Matrix

# That a cell is empty may be informative, but with fewer rows for each such column it is noise.
_ROWS_PER_GAP_INDICATOR = 10
# The spread of an even indicator. Standardizing by less would magnify the rare ones.
_INDICATOR_SPREAD = 0.5


@dataclass(frozen=True)
class Encode:
    """The `numeric` columns, an indicator for each level, then one for each of `gap_columns`."""

    fill: Fill
    numeric: Array
    categories: tuple[Category, ...]
    gap_columns: Array

    @classmethod
    def of(cls, sample: Matrix, categories: tuple[Category, ...] = ()) -> "Encode":
        """A column with gaps is filled with its median; one that had none, with its mean."""
        values = np.asarray(sample.mean(axis=0, dtype=float)).ravel()
        numeric = np.delete(np.arange(len(values)), [one.column for one in categories])
        if np.isfinite(values).all() or not has_gaps(sample):
            return cls(Fill(values), numeric, categories, np.empty(0, int))
        incomplete = np.flatnonzero(~np.isfinite(values))
        cells = dense(sample[:, incomplete])
        gaps = np.isnan(cells)
        if gaps.sum() == np.prod(sample.shape):
            raise ValueError("Every cell of X is NaN, so there is nothing to learn from.")
        values[incomplete] = np.ma.median(np.ma.array(cells, mask=gaps), axis=0).filled(0)
        counts = gaps.sum(axis=0)
        told = np.flatnonzero(np.minimum(counts, len(gaps) - counts) >= MIN_LEVEL_ROWS)
        told = told[np.sort(np.unique(gaps[:, told], axis=1, return_index=True)[1])]
        if len(told) * _ROWS_PER_GAP_INDICATOR > len(gaps):
            told = told[:0]
        return cls(Fill(values), numeric, categories, incomplete[told])

    def __call__(self, block: Matrix) -> Matrix:
        filled = self.fill(block) if has_gaps(block) else block
        if not self.adds_columns:
            return filled
        parts = [filled[:, self.numeric] if self.categories else filled]
        parts += [dense(block[:, [c.column]]) == np.arange(len(c.levels)) for c in self.categories]
        parts.append(np.isnan(dense(block[:, self.gap_columns])))
        if sparse.issparse(block):
            return sparse.hstack(list(map(sparse.csr_array, parts)), format="csr", dtype=float)
        return np.hstack(parts, dtype=float)

    @property
    def adds_columns(self) -> bool:
        return bool(self.categories or len(self.gap_columns))

    @property
    def sources(self) -> Array:
        """For each encoded column, the user's column that it comes from."""
        levels = [np.full(len(one.levels), one.column) for one in self.categories]
        return np.concatenate([self.numeric, *levels, self.gap_columns])

    @property
    def least_spreads(self) -> Array:
        """For each encoded column, the smallest spread by which to standardize it."""
        return np.where(np.arange(len(self.sources)) < len(self.numeric), 0, _INDICATOR_SPREAD)

    def names(self, columns: Array) -> Array:
        """The names of the encoded columns, given those of the user's."""
        levels = [f"{columns[c.column]}={level}" for c in self.categories for level in c.levels]
        gaps = [f"{name} is missing" for name in columns[self.gap_columns]]
        return np.array([*columns[self.numeric], *levels, *gaps], dtype=object)


def has_gaps(block: Matrix) -> bool:
    """Whether any cell is NaN. Infinity is refused."""
    cells = block.data if sparse.issparse(block) else block.ravel(order="K")
    if cells.dtype.kind != "f" or np.isfinite(np.vdot(cells, cells)):
        return False
    if np.isinf(cells).any():
        raise ValueError("Input X contains infinity. Make it NaN if the value is unknown.")
    return bool(np.isnan(cells).any())
