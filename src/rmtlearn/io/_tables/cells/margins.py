"""The rows at the top and the foot of a table that are no samples: units and totals."""

import re

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import is_label_name, is_total_name, listed
from rmtlearn.io._numbers import MISSING, NUMBER, WORD, is_total
from rmtlearn.io._tables.cells.rows import Rows

_ROWS_COMPARED, _MOST_STATISTICS = 200, 10
_STATISTIC = re.compile(
    r"s\.?[de]\.?m?|st\.? ?d(ev)?\.?|standard (deviation|error)|var(iance)?|cv|median|count|n"
    r"|(min|max)(imum)?|[257][05]%",
    re.IGNORECASE,
)
_TICKERS = {"ALL", "SUM"}
_DASH = re.compile(r"[-–—]+")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°µμ^²³$€£].*|[kcmnMGd]?(g|m|s|[lL]|V|A|W|Wh|J|N|K|C|Hz|Pa|M|mol|B)|[kcm]?m[23]"
    r"|(?i:units?:?|years?|yrs?|days?|hours?|h|min|sec|pp[mb]|hpa|m?bar|mmhg|deg.*|usd|eur|gbp"
    r"|percent|counts?|index|lbs?|ft|in|bpm|rpm)"
)
# What instruments and spreadsheets write in place of a number.
_FAILURE = re.compile(
    r"#.*[!?]|[<>].*|n[./]?[dqa]\.?|bdl|b?lo[dq]|err(or)?|fail(ed)?|invalid|pending|not .*",
    re.IGNORECASE,
)


def without_margins(
    rows: Rows, body: Array, values: Array, kinds: Array, is_turned: bool
) -> tuple[slice, list[str]]:
    """Which of the rows `body` are data, with a caution if that is in doubt.

    In a table that `is_turned`, a row of words is about the samples, and stays.
    """
    if len(body) < 3:
        return slice(None), []
    end = _end_of_samples(rows, body, values)
    cells = rows.text(body[0])
    if is_turned or (kinds[0] == NUMBER).any():
        return slice(end), []
    if len(cells) == 1 and (is_label_name(cells[0]) or cells[0].lower() in ("date", "datetime")):
        return slice(1, end), []  # pandas gives the name of the index a line of its own
    below = [rows.text(row) for row in body[1:_ROWS_COMPARED]]
    is_numeric = (kinds[1:_ROWS_COMPARED] == NUMBER).any(axis=0)
    if not _gives_units(cells, kinds[0], below, is_numeric):
        return slice(end), []
    if any(_UNIT.fullmatch(cell) or _DASH.fullmatch(cell) for cell in cells):
        return slice(1, end), []
    return slice(1, end), [
        f"line {rows.lines[body[0]]} ({listed(cells)}) has words where the others have numbers, "
        "and was skipped as part of the header. If it is a sample, name its words with --na."
    ]


def _end_of_samples(rows: Rows, body: Array, values: Array) -> int:
    """Last rows named like statistics are no samples, if one is the others' sum or mean."""
    start, found, totals = len(body), len(body), []
    while start > max(len(body) - _MOST_STATISTICS, 2):
        cells = rows.text(body[start - 1])
        is_called_total = any(map(is_total_name, cells[:3] + cells[-1:]))
        if not (is_called_total or any(map(_STATISTIC.fullmatch, cells[:3]))):
            break
        # One number can be the mean of the others by chance, as an equal weight is.
        if _TICKERS.intersection(cells) and np.isfinite(values[start - 1]).sum() < 2:
            break
        start -= 1
        if is_called_total:
            totals.append(start)
        if any(is_total(values[row], values[:start]) for row in totals):
            found = start
    return found


def _gives_units(cells: list[str], kinds: Array, below: list[list[str]], is_numeric: Array) -> bool:
    """Whether a first row with no number says what the columns hold, and is not a failed sample."""
    over_numbers = [(cell, kinds[place]) for place, cell in enumerate(cells) if is_numeric[place]]
    words = [cell for cell, kind in over_numbers if kind == WORD]
    later = {cell for row in below for place, cell in enumerate(row) if is_numeric[place]}
    if any(word in later or _FAILURE.fullmatch(word) for word in words):
        return False
    has_unit = any(map(_UNIT.fullmatch, words))
    has_id = not cells[0].lower().startswith("unit") and any(
        kinds[place] == WORD and not is_numeric[place] and _shape(cell) == _shape(below[0][place])
        for place, cell in enumerate(cells[: len(below[0])])
    )
    if words:
        return (has_unit or not has_id) if len(words) > 1 else has_unit and not has_id
    marks = {cell for cell, kind in over_numbers if kind == MISSING}
    return bool(marks) and all(map(_DASH.fullmatch, marks)) and not has_id and not marks & later


def _shape(cell: str) -> str:
    """What "s01" and "mouse17" share, and "2024-01-31" and "yyyy-mm-dd" do not."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell))
