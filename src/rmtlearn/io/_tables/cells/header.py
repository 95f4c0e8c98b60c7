"""Decide whether a first row that holds numbers is a header, as wavelengths and years are."""

import math

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import is_label_name, listed
from rmtlearn.io._numbers import EMPTY, NUMBER, WORD
from rmtlearn.io._tables.cells.rows import Rows
from rmtlearn.io._tables.dates import looks_like_date
from rmtlearn.io._tables.options import Options

_ROWS_COMPARED = 200
# Thresholds on the probability that a data row looks this much like a header. Between the two,
# the user must choose.
_SURELY_NAMES = 1e-4
_SURELY_DATA = 3e-3
# The chance given to a row of data with a word among its numbers, or that counts 0, 1, 2, …
_ODD_ROW = 0.005


def is_numeric_header(rows: Rows, body: Array, width: int, options: Options, name: str) -> bool:
    """Whether the first of the rows `body` names the columns."""
    below = body[1 : _ROWS_COMPARED + 1]
    below = below[rows.sizes[below] >= width]
    if not len(below):
        return False
    values, kinds_below = rows.rectangle(below, width)
    (first,), (kinds,) = rows.rectangle(body[:1], min(width, rows.sizes[body[0]]))
    if len(first) < width:  # R gives the row names no name
        if len(first) < width - 1 or not _labels_rows(values, kinds_below):
            return False
        if kinds[0] == NUMBER and first[0] != values[0, 0] - 1:
            return True
        values, kinds_below = values[:, 1:], kinds_below[:, 1:]
    cells = rows.text(body[0])
    if _names_a_column(cells, kinds, rows.spelling.at(rows.starts[below]), options):
        return True
    if kinds[0] == EMPTY and (kinds[1:] != EMPTY).all() and _labels_rows(values, kinds_below):
        return True
    numeric = 2 * (kinds_below == NUMBER).sum(axis=0) > (kinds_below != EMPTY).sum(axis=0)
    shared = numeric & (kinds == NUMBER)
    chance = _ODD_ROW ** int((numeric & (kinds == WORD)).sum())
    chance *= _chance_as_data(first[shared], values[:, shared], is_titled=kinds[0] == WORD)
    if _SURELY_NAMES <= chance < _SURELY_DATA:
        raise ValueError(
            f"Line {rows.lines[body[0]]} of {name} ({listed(cells)}) may be column names or "
            "data. Say which with --header or --no-header."
        )
    return chance < _SURELY_NAMES


def _names_a_column(cells: list[str], kinds: Array, first_column: Array, options: Options) -> bool:
    """Whether a word of the row is "id" or the like, stands over dates, or was given to us."""
    if (
        options.like
        and not options.like.n_unnamed_columns
        and set(options.like.feature_names) <= set(cells)
    ):
        return True
    words = {cells[place].casefold() for place in np.flatnonzero(kinds == WORD)}
    asked = [options.target, options.id_column, options.groups, *options.ignore]
    if words & {name.casefold() for name in asked if name} and not options.transpose:
        return True
    over_dates = looks_like_date(first_column[0]) and not looks_like_date(cells[0])
    # "patient" may also be a class label, which would recur in the column.
    names_ids = is_label_name(cells[0]) and cells[0] not in first_column
    return kinds[0] == WORD and (names_ids or over_dates)


def _labels_rows(values: Array, kinds: Array) -> bool:
    """Whether the first column is words throughout, or counts the rows."""
    return bool((kinds[:, 0] == WORD).all() or (np.diff(values[:, 0]) == 1).all())


def _chance_as_data(first: Array, below: Array, is_titled: bool) -> float:
    """How likely a row like the others is to be as ordered, as round and as far off as `first`."""
    if (
        len(first) < 2
        or len(np.unique(first)) < len(first)
        or (np.abs([first, *below]) > 1e300).any()
    ):
        return 1.0
    ordered, whole = _is_ordered(first), (first == first.round()).all()
    chance = 1.0
    if ordered and _is_ordered(below).mean() < 1 / 3:
        chance *= 2 / math.factorial(min(len(first), 20))
    if whole:
        rounder = ((below == below.round()) | np.isnan(below)).sum(axis=0)
        chance *= np.prod((rounder + 1) / (len(below) + 1))
    counts = len(first) > 2 and (np.diff(first) == 1).all() and (first[0] == 0 or is_titled)
    if counts or (
        ordered and whole and _are_years(first).all() and _are_years(below).mean() < 1 / 3
    ):
        chance *= _ODD_ROW
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    far_off = np.abs(first - (low / 2 + high / 2)) > 2 * (high - low)
    if (ordered or whole) and len(below) > 2 and far_off.mean() > 0.9:
        chance *= (len(below) + 1.0) ** -min(len(first), 4)
    return float(chance)


def _are_years(values: Array) -> Array:
    return (values >= 1950) & (values < 2050)


def _is_ordered(rows: Array) -> Array:
    """Whether each row rises throughout, or falls throughout."""
    steps = np.sign(rows[..., 1:] - rows[..., :-1])
    return np.abs(steps.sum(axis=-1)) == steps.shape[-1]
