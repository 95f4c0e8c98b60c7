"""Turn round a table that has its features in rows, as tables of genes do."""

from dataclasses import replace

import numpy as np

from rmtlearn.io._names import is_id_name, listed, quoted
from rmtlearn.io._tables.columns import DATES, INDEX, Column, doubtful_columns
from rmtlearn.io._tables.grid import Grid, take_columns
from rmtlearn.io._tables.lookup import column_named, columns_named, not_columns, places_without
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.roles import choose_id

_ROWS_SAMPLED = 100


def transposed(grid: Grid, options: Options) -> tuple[Grid, Options]:
    """Make each column of numbers a sample, named by the header, and each row a feature.

    --id names a column of the file, and --ignore may. The options returned name only its rows.
    """
    ignored = columns_named(grid, options.ignore, "--ignore", required=False)
    about = [c for c in doubtful_columns(grid) if c not in ignored and _is_about_features(c)]
    naming = column_named(grid, options.id_column or grid.id_name, "--id")
    samples = places_without(grid, [*about, *ignored, naming])
    if not len(samples):
        raise ValueError(f"{grid.file_name} has no column of numbers to make a sample of.")
    naming = naming or choose_id(about, samples) or next(iter(about), None)
    notes = ["The samples are the file's columns."]
    if naming:
        notes[0] += f" Its column {quoted(naming.name)} names the features."
    if unused := [column.name for column in about + ignored if column != naming]:
        notes.append(f"Columns that are not samples: {listed(unused)}.")
    turned = Grid(
        grid.file_name,
        take_columns(grid.numbers, samples).T,
        header=naming.text.tolist() if naming else None,
        words=None if grid.words is None else grid.words[:, samples].T,
        spell_column=lambda column: grid.row_text(column)[samples],
        annotations={"id": np.array(grid.names, object)[samples]} if grid.header else {},
        id_name="id" if grid.header else None,
        lines=grid.lines,
        transposed=True,
        decimal=grid.decimal,
        notes=(*grid.notes, *notes),
        cautions=grid.cautions,
    )
    return turned, replace(options, id_column=None, ignore=not_columns(grid, options.ignore))


def _is_about_features(column: Column) -> bool:
    if column.place is None or column.nature == DATES:
        return True
    if column.nature == INDEX:
        return column.place < 2 or is_id_name(column.name)
    if not len(column.words):
        return False
    # A row of class names puts a word in every column, so only rows with numbers count.
    share = (~np.isnan(column.grid.numbers[column.words[:_ROWS_SAMPLED]])).any(axis=1).mean()
    return bool(share * len(column.words) > np.count_nonzero(~np.isnan(column.values)))
