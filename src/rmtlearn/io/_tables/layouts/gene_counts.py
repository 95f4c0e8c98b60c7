"""Read counts from featureCounts, HTSeq and STAR, which hold more than genes and samples."""

import re
from dataclasses import replace

import numpy as np

from rmtlearn.io._names import listed
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.hints import GENES_IN_ROWS
from rmtlearn.io._tables.options import Options

# The header, with its separator. Lists of exons are parted by semicolons, which would mislead.
SIGNATURE = re.compile(r'(?:"?#.*\n)*[^\n]{0,3}Geneid"?([\t,;])"?Chr"?\1"?Start')
_POSITIONS = ["Chr", "Start", "End", "Strand", "Length"]
_UNASSIGNED = re.compile(
    r"(X?__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
# Such rows come first or last; once sorted, the underscores put them there too.
_ROWS_AT_ENDS = 8


def without_positions(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Leave out where featureCounts says that each gene lies."""
    if not set(_POSITIONS[:3]) <= set(grid.names[:7]) or "Length" not in grid.names[:7]:
        return None
    dropped = [name for name in _POSITIONS if name in grid.names and not options.mentions(name)]
    grid = grid.with_columns([j for j, name in enumerate(grid.names) if name not in dropped])
    notes = [f"Left out as featureCounts' positions: {listed(dropped)}."] if dropped else []
    id_column = options.id_column or ("Geneid" if "Geneid" in grid.names else None)
    return _hinted(grid.noting(*notes), options), replace(options, id_column=id_column)


def without_unassigned(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Leave out the counts of the reads that fell in no gene, be they rows or columns."""

    def is_unassigned(name: str) -> bool:
        return bool(_UNASSIGNED.fullmatch(name)) and not options.mentions(name)

    n_rows, n_columns = grid.numbers.shape
    if grid.words is None:
        first = next(iter(grid.annotations.values()), np.array([]))
        rows = {row: first[row] for row in _ends(len(first))}
    else:
        rows = {row: grid.row_text(row)[0] for row in _ends(n_rows) if grid.words[row, 0]}
    columns = {place: grid.names[place] for place in _ends(n_columns)}
    rows, columns = (
        {k: v for k, v in each.items() if is_unassigned(v)} for each in (rows, columns)
    )
    names = [*rows.values(), *columns.values()]
    # "ambiguous" alone may be anything.
    if not any("_" in name for name in names):
        return None
    grid = grid.noting(f"Left out as counts of reads in no gene: {listed(names)}.")
    if columns:
        return grid.with_columns([j for j in range(n_columns) if j not in columns]), options
    return _hinted(grid.with_rows(np.delete(np.arange(n_rows), list(rows))), options), options


def _ends(length: int) -> list[int]:
    return sorted({*range(length)[:_ROWS_AT_ENDS], *range(length)[-_ROWS_AT_ENDS:]})


def _hinted(grid: Grid, options: Options) -> Grid:
    return grid if options.transpose else grid.noting(GENES_IN_ROWS)
