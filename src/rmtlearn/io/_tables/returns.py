"""Prices to returns."""

from dataclasses import replace

import numpy as np

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._names import listed
from rmtlearn.io._tables.samples import Locate, in_memory, refuse_cells, refuse_infinite, take_rows
from rmtlearn.io._tables.table import Table

# Holidays interrupt a few percent of a column's moves, and weekends a fifth.
_MANY_LOST = 0.15


def to_returns(table: Table, name: str, locate: Locate, *, is_ragged: bool) -> tuple[Table, Array]:
    """Turn prices into changes from the date before, and return the rows that remain.

    If the table `is_ragged`, so that empty cells stay, dates when the market was shut are skipped.
    """
    prices = in_memory(table.X, name).astype(float)
    refuse_infinite(prices, name, locate)
    refuse_cells(
        prices <= 0,
        f"Returns need positive prices, and {name} has {{count}} of zero or less, the first in "
        "{first}. If it holds returns already, leave out --returns; for `predict`, give --afresh.",
        locate,
    )
    if table.dates is not None and table.dates.has_duplicates:
        repeated = table.dates[table.dates.duplicated()][0]
        raise ValueError(f"Returns need one row a date, and {name} has several for {repeated}.")
    order = np.arange(len(prices)) if table.dates is None else table.dates.argsort()
    unit = "row" if table.dates is None else "date"
    note = f"Prices became simple returns from one {unit} to the next."
    if is_ragged and (shut := _is_shut(~np.isnan(prices[order]))).any():
        order = order[~shut]
        note += f" They span the {count_of(shut.sum(), unit)} on which most have no price."
    if len(order) < 2:
        raise ValueError(f"Returns need at least two rows of prices, and {name} has {len(order)}.")
    cautions = (*table.cautions, *_of_lost_moves(~np.isnan(prices[order]), table.feature_names))
    with np.errstate(all="ignore"):
        prices[order[1:]] = prices[order[1:]] / prices[order[:-1]] - 1
    rows = np.sort(order[1:])
    return take_rows(replace(table, X=prices, cautions=cautions), rows, note), rows


def _is_shut(known: Array) -> Array:
    """Mark the rows that have no price for most of the columns that were listed then."""
    listed_then = np.maximum.accumulate(known) & np.maximum.accumulate(known[::-1])[::-1]
    return (2 * known.sum(axis=1) < listed_then.sum(axis=1)) | ~known.any(axis=1)


def _of_lost_moves(known: Array, names: Array) -> list[str]:
    n_moves = known.sum(axis=0) - 1
    n_lost = n_moves - np.sum(known[1:] & known[:-1], axis=0)
    if not len(columns := np.flatnonzero(n_lost > np.maximum(_MANY_LOST * n_moves, 2))):
        return []
    return [
        f"In {listed(names[columns])}, {n_lost[columns].sum() / n_moves[columns].sum():.0%} of the "
        "moves from one price to the next span an empty cell, and so give no return. Keep only the "
        "dates on which all the columns trade."
    ]
