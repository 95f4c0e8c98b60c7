"""A column of totals, as pivot tables have."""

import numpy as np

from rmtlearn._core.data.blocks import dense, gather
from rmtlearn.io._names import is_total_name, quoted
from rmtlearn.io._numbers import is_total
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_ROWS_COMPARED = 200
_COLUMNS_AT_ENDS = 3


def without_total(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Leave out a column that is called a total and is one, of all the others but an index."""
    places = range(len(grid.names))
    for place in sorted({*places[:_COLUMNS_AT_ENDS], *places[-_COLUMNS_AT_ENDS:]}):
        name = grid.names[place]
        if not is_total_name(name) or options.mentions(name):
            continue
        head = dense(gather(grid.numbers[:_ROWS_COMPARED])).T
        others = np.delete(head, place, axis=0)
        others = others[~np.isnan(others).all(axis=1)]
        if any(len(parts) > 1 and is_total(head[place], parts) for parts in (others, others[1:])):
            note = f"Left out as the total of the other columns: {quoted(name)}; --keep uses it."
            return grid.with_columns([j for j in places if j != place]).noting(note), options
    return None
