"""The rows at the top and the foot of a table that are no samples: units and totals."""

import re

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import is_label_name
from rmtlearn.io._numbers import NUMBER, WORD
from rmtlearn.io._tables.cells.rows import Rows

_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?|mean|average|moyenne|gesamt", re.IGNORECASE)
# Totals are often rounded for display.
_TOTAL_TOLERANCE = 0.01


def without_margins(rows: Rows, body: Array, values: Array, kinds: Array) -> slice:
    """Which of the rows `body`, with these values and kinds, are samples."""
    if len(body) < 3:
        return slice(None)
    has_total = any(map(_TOTAL.fullmatch, rows.text(body[-1])[:3])) and _adds_up(values, kinds)
    return slice(int(_continues_header(rows.text(body[0]), kinds)), len(body) - has_total)


def _continues_header(cells: list[str], kinds: Array) -> bool:
    """Whether the first row gives units, or only the name of the index, as pandas writes it."""
    if (kinds[0] == NUMBER).any():
        return False
    names_index = len(cells) == 1 and (is_label_name(cells[0]) or cells[0].lower() == "date")
    return bool(names_index or ((kinds[0] == WORD) & (kinds[1] == NUMBER)).sum() > 1)


def _adds_up(values: Array, kinds: Array) -> bool:
    """Whether the last row holds the sums or the means of the others. Total is also a company."""
    given = kinds[-1] == NUMBER
    with np.errstate(all="ignore"):
        sums = np.nansum(values[:-1, given], axis=0)
        means = sums / (kinds[:-1, given] == NUMBER).sum(axis=0)
        close = np.isclose([sums, means], values[-1, given], _TOTAL_TOLERANCE, _TOTAL_TOLERANCE)
    return bool(2 * close.sum(axis=1).max() > given.sum())
