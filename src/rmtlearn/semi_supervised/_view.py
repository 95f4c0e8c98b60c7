"""Rows put in a form where their distances mean something. No label is used."""

import operator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense, map_rows, reduce_rows
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.prepare.rows import signed_root, squared_norms, unit_rows
from rmtlearn._core.typing import Array, Matrix

# With fewer features, rows lie on curves and sheets that a neighbor graph follows as they are.
FEW_FEATURES = 20
# Data with a smaller share of non-zero cells is taken for word counts.
_WORD_COUNT_DENSITY = 0.1
# A row's length may be signal or mere exposure, so it gets at most a quarter of the variance.
_LENGTH_TO_SHAPE_VARIANCE = 1 / 3
# Values this many ranges above zero are no counts, and their roots would lose their digits.
_FAR_FROM_ZERO = 100
# Columns whose spreads differ by this factor are taken to be in different units.
_OTHER_UNITS = 10
# Enough rows to compare those two variances.
_SAMPLE_ROWS = 200
# Blocks are cut this much smaller, so that the copies made on the way stay in the cache.
_TEMPORARIES = 32


@dataclass(frozen=True)
class RowView:
    """A map from rows to float32 rows.

    Counts and intensities become the unit rows of their square roots. Word counts have their rare
    words weighted up; others keep the length that was divided out, as one more column. A few
    features in very different units are standardized. Other data is left as it is.
    """

    unit: float | Array
    root: bool
    rarity: Array | None = None
    length_weight: float = 0.0
    origin: Array | None = None  # a typical row, subtracted to save digits; None keeps rows sparse

    @classmethod
    def of(cls, X: Matrix) -> "RowView":
        n_samples, n_features = X.shape
        low, high = float(X.min()), float(X.max())
        is_counted = 0 <= low < _FAR_FROM_ZERO * (high - low)
        view = cls(unit=max(high, -low) or 1.0, root=is_counted and n_features >= FEW_FEATURES)
        sample = X[:: -(-n_samples // _SAMPLE_ROWS)]
        if view.root:
            present = reduce_rows(_count_present, operator.add, X)
            if present.mean() < _WORD_COUNT_DENSITY * n_samples:
                return replace(view, rarity=1 + np.log((1 + n_samples) / (1 + present)))
            view = replace(view, length_weight=_length_weight(view._roots(dense(sample))))
        elif n_features < FEW_FEATURES:
            spreads = np.sqrt(column_moments(X, diagonal=True).variance)
            if spreads.max() > _OTHER_UNITS * spreads[spreads > 0].min(initial=np.inf):
                view = replace(view, unit=np.where(spreads > 0, spreads, 1))
        elif sparse.issparse(X):
            return view
        rows = view._rows(dense(sample))
        return replace(view, origin=rows[np.argsort(squared_norms(rows))[len(rows) // 2]].copy())

    def __call__(self, X: Matrix) -> Matrix:
        if self.origin is None:
            return self._rows(sparse.csr_array(X, dtype=float)).astype(np.float32)
        return map_rows(self._shifted_rows, X, width=_TEMPORARIES * X.shape[1])

    def __str__(self) -> str:
        if not self.root:
            return "their standardized values" if np.ndim(self.unit) else "the values as they are"
        weighting = ", with rare features weighted up" if self.rarity is not None else ""
        return f"the square roots of the values{weighting}"

    def _shifted_rows(self, block: Matrix) -> Array:
        rows = self._rows(dense(block))
        rows -= self.origin
        return dense(rows, np.float32)

    def _rows(self, X: Matrix) -> Matrix:
        if not self.root:
            return X / self.unit
        roots = self._roots(X)
        if self.rarity is not None:
            return unit_rows(roots @ sparse.diags_array(self.rarity))
        lengths = np.sqrt(squared_norms(roots))
        return np.column_stack([unit_rows(roots), self.length_weight * lengths])

    def _roots(self, X: Matrix) -> Matrix:
        return signed_root((X / self.unit).astype(np.float32))


def _count_present(block: Matrix) -> Array:
    return np.asarray((block > 0).sum(axis=0)).ravel()


def _length_weight(roots: Array) -> float:
    """The weight that gives the lengths the spread they have in the data, up to the cap."""
    lengths = np.sqrt(squared_norms(roots))
    if np.ptp(lengths) == 0:
        return 0.0
    allowed = np.sqrt(_LENGTH_TO_SHAPE_VARIANCE * unit_rows(roots).var(axis=0).sum())
    # Where all rows have one shape, their lengths are all there is.
    return float(min(1 / lengths.mean(), allowed / lengths.std() or np.inf))
