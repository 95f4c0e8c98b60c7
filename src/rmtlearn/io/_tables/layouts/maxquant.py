"""MaxQuant's tables of proteins and peptides, in which few of the columns are samples."""

import re
from dataclasses import replace

import numpy as np

from rmtlearn._core.reporting.summary import count_of
from rmtlearn.io._names import listed, quoted
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.hints import GENES_IN_ROWS
from rmtlearn.io._tables.options import Options

# The header, with its separator. Many cells are lists parted by semicolons, which would mislead.
SIGNATURE = re.compile(r'[^\n]*?([\t,;])"?(?:Peptide counts \(all\)|Potential contaminant)')
# In order of preference.
_MEASURES = ("LFQ intensity ", "Reporter intensity corrected ", "Intensity ", "iBAQ ")
_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
_IDS = ("Protein IDs", "Majority protein IDs", "Sequence", "id")
# This column marks MaxQuant's own output, which is transposed. An edited table is left as it is.
_UNTIDIED = "Peptide counts (all)"


def intensities(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Keep one measure for each sample, and the rows that are no decoys or contaminants."""
    names = [name.replace(".", " ") for name in grid.names]  # R writes periods for spaces
    flags = [flag for flag in _FLAGS if flag in names]
    if not flags and _UNTIDIED not in names:
        return None
    measure = next((m for m in _MEASURES if sum(n.startswith(m) for n in names) > 1), None)
    id_column = options.id_column or next(
        (grid.names[names.index(name)] for name in _IDS if name in names), None
    )
    if measure is None or id_column is None:
        return None
    options = replace(
        options, id_column=id_column, transpose=options.transpose or _UNTIDIED in names
    )
    flagged = np.zeros(grid.numbers.shape[0], bool)
    for flag in flags:
        flagged |= grid.column_text(names.index(flag)) == "+"
    kept = {
        place: name if options.mentions(name) else name[len(measure) :]
        for place, name in enumerate(grid.names)
        if names[place].startswith(measure) or options.mentions(name)
    }
    grid = grid.with_columns(list(kept), list(kept.values())).with_rows(np.flatnonzero(~flagged))
    notes = [f"This is MaxQuant's output: the samples are the columns {quoted(measure + '…')}."]
    if flagged.any():
        notes.append(f"Left out {count_of(flagged.sum(), 'row')} marked in {listed(flags)}.")
    if (grid.numbers == 0).any():
        notes.append("Hint: MaxQuant writes 0 for what it did not measure; see --na 0.")
    if not options.transpose:
        notes.append(GENES_IN_ROWS)
    return grid.noting(*notes), options
