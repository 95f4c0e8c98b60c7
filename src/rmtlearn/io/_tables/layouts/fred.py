"""FRED-MD and FRED-QD, which have rows of codes under the header."""

from dataclasses import replace

import numpy as np

from rmtlearn.io._names import listed
from rmtlearn.io._tables.dates import looks_like_date
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_CODES = ("transform", "factors", "tcode")


def without_codes(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Leave out those rows. The dates have the month first."""
    if grid.words is None or len(grid.words) < 4:
        return None
    first = [grid.row_text(row)[0] if grid.words[row, 0] else "" for row in range(3)]
    codes = [cell for cell in first[:2] if cell.lower().rstrip(":") in _CODES]
    is_dated = grid.names[0] == "sasdate"
    if codes and first[: len(codes)] == codes and (is_dated or looks_like_date(first[2])):
        note = f"Left out FRED's codes, which were not applied to the values: {listed(codes)}."
        grid = grid.with_rows(np.arange(len(codes), len(grid.words))).noting(note)
    elif not is_dated:
        return None
    is_american = "/" in first[2] and first[2].split("/")[1] in ("1", "01")
    return grid, replace(
        options, date_order=options.date_order or ("month-first" if is_american else None)
    )
