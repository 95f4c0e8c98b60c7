"""What misleads a covariance estimate: repeated, dependent or wild rows, collinearity, prices."""

from collections.abc import Sequence

import numpy as np

from rmtlearn._core.assess.dependence import Dependence, find_dependence
from rmtlearn._core.data.blocks import dense, gather, is_lazy, map_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.prepare.rows import distinct_rows, squared_norms
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.sizes import MAX_LISTED, TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix

NOTHING_VARIES = "All rows of X are the same, so no column varies."
LEFT_OUT_IN_RUNS = "So runs of consecutive rows were left out together, in place of single rows."
# Fewer distinct rows cannot show which of them is the odd one, nor any correlation.
MIN_ROWS = 5

# With this many rows a column, one row barely moves the fit, and repeats may well be chance.
_PLENTY = 10
# The columns in which prices are looked for, and the fewest rows that can show them.
_PRICE_COLUMNS, _MIN_PRICE_ROWS = 50, 20
# The mean squared step over the variance is 2 for independent rows, and about 6/n for a random
# walk. Below this, independent rows are out of the question even when there are only twenty.
_WANDERING = 0.6
# In rows sorted by class, each step undoes half of the one before. In a random walk it undoes none.
_UNDOING = 0.25
# A row rules the result if it outweighs all others together, and the median row this many times.
_RULING = 100
# Arrays as large as the data that are alive at once, in a fit that holds all rows.
_WORKING_COPIES = 6


def name_some(names: Sequence[str] | Array) -> str:
    """Write "A, B and 3 more"."""
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(map(str, names[:MAX_LISTED])) + more


def require_room(n_samples: int, n_features: int) -> None:
    """Refuse more rows than a robust fit, or one with missing cells, can hold in memory."""
    job = f"This fit to {n_samples:,} rows of {n_features:,} columns"
    require_memory(8 * _WORKING_COPIES * n_samples * n_features, job, "Use fewer of either.")


def without_repeats(X: Matrix, *, is_ragged: bool = False) -> tuple[Matrix, Array | slice]:
    """Return the rows to fit, and the index that spreads a result for each back over all rows.

    A repeat defeats leave-one-out: the row left out is still there as its twin.
    """
    n_samples, n_features = X.shape
    if is_lazy(X) or n_samples >= _PLENTY * n_features:
        return X, slice(None)
    first, places = distinct_rows(np.c_[np.nan_to_num(X), np.isnan(X)] if is_ragged else X)
    if len(first) == n_samples:
        return X, slice(None)
    if len(first) == 1:
        raise ValueError(NOTHING_VARIES)
    caution(
        f"{count_of(n_samples - len(first), 'row repeats', 'rows repeat')} an earlier row. Each "
        "distinct row was counted once; check that the repeats are not a mistake."
    )
    return X[first], places


def dependence_of(X: Matrix) -> Dependence | None:
    """Return how consecutive rows depend on each other, if they do, and say what follows."""
    if dependence := find_dependence(X):
        caution(f"{dependence} {LEFT_OUT_IN_RUNS}")
    return dependence


def caution_if_few(n_distinct: int) -> None:
    """Warn if each row is left out of so few others that only the overall variance is learned."""
    if n_distinct < MIN_ROWS:
        caution(
            f"{n_distinct} distinct rows say almost nothing of the correlations. Use more rows, or "
            "read the result as a rough size of the variances."
        )


def caution_if_collinear(rank: int, n_varying: int) -> None:
    """Warn if the columns that vary span fewer directions than there are of them."""
    if rank < n_varying:
        caution(
            f"The {n_varying:,} columns that vary span only {count_of(rank, 'direction')}: some "
            "are copies or sums of others, or are dwarfed by one huge value. The missing "
            "directions were given a small, arbitrary variance. Drop the redundant columns."
        )


def caution_if_prices(X: Matrix) -> None:
    """Warn if most columns are positive and wander, as prices do and independent rows do not."""
    if is_lazy(X) or X.shape[0] < _MIN_PRICE_ROWS or np.iscomplexobj(X):
        return
    corner = dense(X[-TESTED_ROWS:, :_PRICE_COLUMNS])
    if np.isnan(corner).any():
        corner = np.ma.masked_invalid(corner)
    steps = corner[1:] - corner[:-1]
    squares, undoing = np.mean(steps**2, axis=0), -np.mean(steps[1:] * steps[:-1], axis=0)
    wandering = (squares < _WANDERING * corner.var(axis=0)) & (undoing < _UNDOING * squares)
    wandering &= corner.min(axis=0) > 0
    if wandering.mean() > 0.5:
        caution(
            "The columns look like prices: they are positive, and each row is close to the one "
            "before. The covariance of prices mostly reflects chance trends. Use returns instead "
            "(on the command line, --returns)."
        )


def caution_if_one_row_rules(X: Matrix, mean: Array, weights: Array | None) -> None:
    """Warn if one row holds most of the variance, as a slip of the keyboard does."""
    lengths = gather(map_rows(lambda block: squared_norms(dense(block) - mean), X))
    pulls = lengths if weights is None else lengths * weights
    if pulls.max() > pulls.sum() / 2 and lengths[pulls.argmax()] > _RULING * np.median(lengths):
        caution(
            "One row holds more variance than all the others together, and distorts the result. "
            "Look for a mistyped value, or use RobustCovariance (on the command line, --method "
            "robust), which names such rows and sets them aside."
        )
