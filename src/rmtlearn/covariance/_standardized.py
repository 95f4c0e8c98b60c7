"""Center and scale the columns in a way that a few wild rows cannot sway."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.prepare.rows import distinct_rows
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._hazards import NOTHING_VARIES, require_room
from rmtlearn.covariance._tails import gross_cut

# A column whose mean square is this many times its median square is mostly one value.
_SPIKY = 10
# If more than this share of the columns are so, as in images and counts, scaling would do harm.
_SPIKY_SHARE = 0.1
# With one row set aside and one left out, two must remain to have a spread.
_MIN_DISTINCT = 4
# Identical rows are a heap if they make up more than this share of the table.
_HEAP = 0.1
# Row sizes and column variances are estimated in turn; more rounds change nothing visible.
_SCALE_ROUNDS = 3
# A row's size is measured as if it had this many more cells of the usual size.
_PRIOR_CELLS = 4


@dataclass(frozen=True)
class Standardized:
    """The columns that vary, less their median and over their robust scale.

    `scale` is 0 for a constant column. `weights` say how much each row should count, with a mean
    of 1. `typical` indexes the rows that show what is usual: each in proportion to its weight, and
    one that makes up much of the table only once.
    """

    rows: Array
    median: Array
    scale: Array
    weights: Array
    typical: Array | slice
    center: bool

    @classmethod
    def of(
        cls, X: Matrix, weights: Array | None = None, *, center: bool, scale: bool
    ) -> "Standardized":
        if X.shape[0] < _MIN_DISTINCT:
            raise ValueError(f"X has {X.shape[0]} distinct rows; {_MIN_DISTINCT} are needed.")
        require_room(*X.shape)
        rows = dense(X, np.result_type(X.dtype, float))
        typical = _typical_rows(rows, weights)
        median = _medians(rows[typical].real) if center else np.zeros(X.shape[1])
        if center and np.iscomplexobj(rows):
            median = median + 1j * _medians(rows[typical].imag)
        scales = np.any(rows[typical] != median, axis=0).astype(float)
        if not scales.any():
            raise ValueError(NOTHING_VARIES)
        rows = np.compress(scales, rows - median, axis=1)
        if scale:
            scales[scales > 0] = _robust_scales(rows[typical])
            rows /= scales[scales > 0]
        weights = np.ones(len(rows)) if weights is None else weights
        return cls(rows, median, scales, weights, typical, center)


def _medians(rows: Array) -> Array:
    """Each column's median. A vectorized sort takes a quarter of the time of `np.median`."""
    columns = rows.T.copy()
    columns.sort()
    return columns[:, (len(rows) - 1) // 2 : len(rows) // 2 + 1].mean(axis=1)


def _typical_rows(rows: Array, weights: Array | None) -> Array | slice:
    """A heap of identical rows would pull every median onto itself, so it is counted once."""
    places = distinct_rows(rows)[1]
    copies = np.bincount(places)[places]
    in_heap = copies > max(_HEAP * len(rows), 1)
    if not in_heap.any() and weights is None:
        return slice(None)
    if in_heap.any():
        caution(
            f"{copies.max():,} of the {len(rows):,} rows are identical. If they stand for missing "
            "data, as unchanged prices on holidays do, drop them: they distort every variance."
        )
    totals = np.cumsum((1 if weights is None else weights) / np.where(in_heap, copies, 1))
    return np.searchsorted(totals, (np.arange(len(rows)) + 0.5) * totals[-1] / len(rows))


def _robust_scales(rows: Array) -> Array:
    """The columns' relative scales, unmoved by large rows, and drawn together as noise warrants.

    `rows` are centered on their median, and every column varies.
    """
    squares = np.abs(rows) ** 2
    variances = _medians(squares)
    variances = np.where(variances > 0, variances, squares.mean(axis=0))
    for _ in range(_SCALE_ROUNDS):
        sizes = squares @ (1 / variances)
        sizes += _PRIOR_CELLS * np.median(sizes[sizes > 0]) / rows.shape[1]
        evened = squares / sizes[:, None]
        # A cell that holds most of a gross row is a slip, not a sign of its column's scale.
        gross = evened[is_gross := sizes > gross_cut(sizes)]
        evened[is_gross] = np.where(gross > variances / 2, variances / rows.shape[1], gross)
        variances = evened.mean(axis=0)
    if np.mean(variances > _SPIKY * _medians(evened)) > _SPIKY_SHARE:
        # Only a column that dwarfs the others, being in other units, is brought back among them.
        return np.sqrt(np.maximum(variances / (_SPIKY * np.median(variances)), 1))
    logs = np.log(variances) - np.log(variances).mean()
    noise = np.var(evened / variances, axis=0) / len(rows) + np.finfo(float).eps
    # The spread counts only where it passes that of the noise by a standard error.
    signal = max(logs.var() - noise.mean() * (1 + np.sqrt(2 / len(logs))), 0)
    return np.exp(logs * signal / (signal + noise) / 2)
