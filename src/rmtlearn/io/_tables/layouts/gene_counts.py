"""Read counts from featureCounts, HTSeq and STAR, which hold more than genes and samples."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rmtlearn._core.typing import Array
from rmtlearn.io._names import listed
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.hints import GENES_IN_ROWS
from rmtlearn.io._tables.options import Options

# The header, with its separator. Lists of exons are parted by semicolons, which would mislead.
SIGNATURE = re.compile(r'(?:"?#.*\n)*[^\n]{0,3}Geneid"?([\t,;])"?Chr"?\1"?Start', re.IGNORECASE)
_POSITIONS = {"chr", "start", "end", "strand", "length"}
_HTSEQ = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
# Old versions of HTSeq wrote no underscores, and R puts an X before them.
_UNASSIGNED = [*_STAR, *(prefix + name for name in _HTSEQ for prefix in ("__", "", "X__"))]
_MOST_GENES = 100_000


def without_positions(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Leave out where featureCounts says that each gene lies."""
    names = {name.lower(): name for name in grid.names}
    if not set(names) > _POSITIONS or ("geneid" not in names and "" not in names):
        return None
    dropped = [n for key, n in names.items() if key in _POSITIONS and not options.mentions(n)]
    grid = grid.with_columns([j for j, name in enumerate(grid.names) if name not in dropped])
    notes = [f"Left out as featureCounts' positions: {listed(dropped)}."] if dropped else []
    id_column = options.id_column or names.get("geneid")
    return _hinted(grid.noting(*notes), options), replace(options, id_column=id_column)


def without_unassigned(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Leave out the counts of the reads that fell in no gene, be they rows or columns."""
    for names in (np.array(grid.names, object), *_row_names(grid)):
        places = np.flatnonzero(pd.Index(names, dtype=object).isin(_UNASSIGNED))
        found = [place for place in places if not options.mentions(names[place])]
        # "ambiguous" alone may be anything.
        if any("_" in name for name in names[found]):
            grid = grid.noting(f"Left out as counts of reads in no gene: {listed(names[found])}.")
            kept = np.delete(np.arange(len(names)), found)
            if names[found[0]] in grid.names:
                return grid.with_columns(kept.tolist()), options
            return _hinted(grid.with_rows(kept), options), options
    return None


def _row_names(grid: Grid) -> list[Array]:
    """The first columns of text, unless the rows are too many to be genes."""
    if grid.numbers.shape[0] > _MOST_GENES:
        return []
    places = np.flatnonzero(() if grid.words is None else grid.words.any(axis=0))
    return [*list(grid.annotations.values())[:2], *map(grid.column_text, places[:2])]


def _hinted(grid: Grid, options: Options) -> Grid:
    return grid if options.transpose else grid.noting(GENES_IN_ROWS)
