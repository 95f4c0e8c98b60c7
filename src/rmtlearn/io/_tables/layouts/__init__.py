"""Tables as particular tools lay them out, each known by its signature.

A layout takes a grid and the options, and returns them changed, or None if it does not apply.
"""

from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.layouts import fred, gene_counts, long, maxquant, quotes, totals, vectors
from rmtlearn.io._tables.options import Options

_LAYOUTS = (
    vectors.unpacked,
    gene_counts.without_positions,
    gene_counts.without_unassigned,
    maxquant.intensities,
    fred.without_codes,
    quotes.closing_prices,
    long.pivoted,
    totals.without_total,
)


def recognized(grid: Grid, options: Options) -> tuple[Grid, Options]:
    """Apply every layout that fits. None does to a bare matrix."""
    for layout in _LAYOUTS:
        if grid.is_table and (result := layout(grid, options)):
            grid, options = result
    return grid, options
