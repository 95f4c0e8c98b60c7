"""Rows put in a form where their distances mean something. No label is used."""

import operator

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense, map_rows, reduce_rows, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.prepare import maps
from rmtlearn._core.prepare.rows import squared_norms, unit_rows
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix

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


def choose_view(data: FitData) -> tuple[maps.Chain, str]:
    """Return a map to float32 rows, and what it compares them by, in words.

    Counts and intensities become the unit rows of their square roots. Word counts have their rare
    words weighted up; others keep the length that was divided out, as one more column. A few
    features in very different units, and tables with categories, are standardized.
    """
    X, (n_samples, n_features) = data.X, data.X.shape
    low, high = float(X.min()), float(X.max())
    shrink = maps.Rescale(scale=1 / (max(high, -low) or 1.0), dtype="float32")
    sample = dense(X[sample_rows(n_samples, _SAMPLE_ROWS, np.random.default_rng(0))])
    # Indicators of gaps go with any kind of data, but mostly indicators make a mixed table.
    is_mixed = np.mean(np.greater(data.least_spreads, 0)) > _WORD_COUNT_DENSITY
    if n_features < FEW_FEATURES or is_mixed:
        spreads = np.sqrt(column_moments(X, diagonal=True).variance)
        if is_mixed or spreads.max() > _OTHER_UNITS * spreads[spreads > 0].min(initial=np.inf):
            scales = 1 / np.where(spreads > 0, np.maximum(spreads, data.least_spreads), 1)
            return _centered(sample, scales), "their standardized values"
    elif 0 <= low < _FAR_FROM_ZERO * (high - low):
        present, roots = reduce_rows(_count_present, operator.add, X), (shrink, maps.SignedRoot())
        if present.mean() < _WORD_COUNT_DENSITY * n_samples:
            rarity = maps.Rescale(0, 1 + np.log((1 + n_samples) / (1 + present)), "float32")
            view = maps.Chain.of(maps.Storage(is_sparse=True), *roots, rarity, maps.UnitRows())
            return view, "the square roots of the values, with rare features weighted up"
        lengths = maps.DirectionAndLength(_length_weight(maps.Chain(roots)(sample)))
        return _centered(sample, 1.0, *roots, lengths), "the square roots of the values"
    elif sparse.issparse(X):
        return maps.Chain.of(maps.Storage(is_sparse=True), shrink), "the values as they are"
    return _centered(sample, shrink.scale), "the values as they are"


def viewed(view: maps.Chain, X: Matrix) -> Matrix:
    """All rows of X in the view."""
    if sparse.issparse(view(X[:1])):
        return view(X)
    return map_rows(view, X, width=_TEMPORARIES * X.shape[1])


def _centered(sample: Array, scale: Array | float, *steps: maps.RowMap) -> maps.Chain:
    """Dense rows less a typical one, which saves digits."""
    rows = maps.Chain(steps)(sample)
    typical = rows[np.argsort(squared_norms(rows * scale))[len(rows) // 2]].copy()
    return maps.Chain.of(maps.Storage(False), *steps, maps.Rescale(typical, scale, "float32"))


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
