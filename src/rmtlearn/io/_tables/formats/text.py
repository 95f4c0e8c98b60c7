"""Delimited text, GCT and Matrix Market."""

import re
from dataclasses import replace

from rmtlearn.io._matrix_market import is_matrix_market, parse_matrix_market
from rmtlearn.io._separator import choose_separator
from rmtlearn.io._tables.cells.split import Block, split_text
from rmtlearn.io._tables.cells.to_grid import grid_of_cells
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_GCT_OPENING = re.compile(
    r'"?#1\.[23]"?[\t ,;]*\n(\d+)[\t ,;]+(\d+)(?:[\t ,;]+(\d+)[\t ,;]+(\d+))?.*\n'
)


def read_text_table(text: str, options: Options, name: str) -> tuple[Grid, Options]:
    """Return the grid, and the options with whatever the format implies."""
    if is_matrix_market(text):
        return Grid(name, parse_matrix_market(text, name)), options
    sizes = None
    if opening := _GCT_OPENING.match(text):
        sizes = [int(size) for size in opening.groups(default="-1")]
        text = "\n\n" + text[opening.end() :]  # lines keep their numbers
    separator = options.separator or choose_separator(text, options.decimal, wordy=options.has_text)
    blocks = list(split_text(text, separator, name))
    del text, opening
    if sizes:
        return _read_gct(blocks, separator, sizes, options, name)
    return grid_of_cells(blocks, separator, options, name), options


def _read_gct(
    blocks: list[Block], separator: str, sizes: list[int], options: Options, name: str
) -> tuple[Grid, Options]:
    """Genes are in rows. Version 1.2 has one column of descriptions; 1.3 declares its own."""
    n_genes, n_samples, n_columns_about, n_rows_about = (
        sizes if sizes[2] >= 0 else (*sizes[:2], 1, 0)
    )
    options = replace(options, transpose=True, header=True)
    grid = grid_of_cells(blocks, separator, options, name)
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
