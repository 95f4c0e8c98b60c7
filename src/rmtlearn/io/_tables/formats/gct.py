"""GCT, in which genes are rows."""

import re
from dataclasses import replace

from rmtlearn.io._tables.formats.delimited import read_delimited
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

SIGNATURE = re.compile(
    r'"?#1\.[23]"?[\t ,;]*\n(\d+)[\t ,;]+(\d+)(?:[\t ,;]+(\d+)[\t ,;]+(\d+))?.*\n'
)


def read(text: str, options: Options, name: str) -> tuple[Grid, Options]:
    """Version 1.2 has one column of descriptions; 1.3 declares its own, and rows of them too."""
    opening = SIGNATURE.match(text)
    assert opening
    n_genes, n_samples = map(int, opening.groups()[:2])
    n_columns_about, n_rows_about = int(opening[3] or 1), int(opening[4] or 0)
    options = replace(options, transpose=True, header=True)
    grid = read_delimited("\n\n" + text[opening.end() :], options, name)  # lines keep their numbers
    found = (grid.numbers.shape[0] - n_rows_about, grid.numbers.shape[1] - 1 - n_columns_about)
    if found != (n_genes, n_samples):
        raise ValueError(
            f"{name} declares {n_genes:,} genes and {n_samples:,} samples on line 2, and holds "
            f"{found[0]:,} and {found[1]:,}."
        )
    id_column = options.id_column or grid.names[0]
    about = [*grid.names[: 1 + n_columns_about], *grid.column_text(0)[:n_rows_about]]
    named = (id_column, options.target, options.groups, *options.set_aside)
    in_use = {word.casefold() for word in named if word}
    ignore = [*options.ignore, *(word for word in about if word.casefold() not in in_use)]
    return grid, replace(options, id_column=id_column, ignore=ignore)
