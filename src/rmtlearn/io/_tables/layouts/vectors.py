"""A column with a vector in each cell, as embeddings are saved."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array
from rmtlearn.io._names import listed, matching_columns, quoted
from rmtlearn.io._tables.columns import Column, numeric_values
from rmtlearn.io._tables.grid import Grid, as_text
from rmtlearn.io._tables.lookup import columns_named
from rmtlearn.io._tables.options import Options

_NUMBER = r"(?:np\.float\d+\()?[-+]?\.?\d[-+\d.eE]*\)?"
# The start of a list as JSON, NumPy, PyTorch or PostgreSQL writes it.
_OPENING = rf"(?:array\(|tensor\()?[\[{{(]+\s*(?:{_NUMBER}[,\s]+){{2}}{_NUMBER}"
IN_TEXT = re.compile(rf'(?m)(?:^|[,;\t|])"?{_OPENING}[^\]}}"]*?[\]}})]')
_DECORATION = r"array|tensor|np\.float\d+|(dtype|device)=[^,)]*|[\[\]{}(),]"
_ROWS_SAMPLED = 5
# With fewer of one length, they are sequences, such as tokens, and not vectors.
_SAME_LENGTH = 0.9


def unpacked(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Make the vector the features, if it has more numbers than the other columns together."""
    lists = {**grid.lists, **_lists_in_text(grid, options)}
    if not lists:
        return None
    plain = [j for j, name in enumerate(grid.names) if name not in lists]
    n_numeric = len(plain) if grid.words is None else np.sum(~grid.words[:, plain].any(axis=0))
    vectors = [
        n for n in lists if _width(lists[n]) > max(2, n_numeric) and not _ignored(n, options)
    ]
    if len(vectors) > 1:
        raise ValueError(
            f"{grid.file_name} has vectors in {listed(vectors)}. Choose one, and --ignore the rest."
        )
    about = {
        **grid.annotations,
        **{n: as_text(cells) for n, cells in grid.lists.items() if n not in vectors},
    }
    if not vectors:
        return replace(grid, annotations=about), options
    name, numbers = vectors[0], _matrix(lists[vectors[0]], grid, vectors[0])
    kept = [c for c in columns_named(grid, options.keep, "--keep") if c.place in plain]
    about |= {n: grid.column_text(j) for j, n in enumerate(grid.names) if n != name}
    for used in (name, *(column.name for column in kept)):
        about.pop(used, None)
    note = f"The features are the {numbers.shape[1]:,} numbers in each cell of {quoted(name)}."
    result = Grid(
        grid.file_name,
        np.column_stack([numbers, *(numeric_values(c, options.na_values) for c in kept)]),
        header=[f"{name}_{j}" for j in range(numbers.shape[1])] + [c.name for c in kept],
        annotations=about,
        id_name=grid.id_name,
        lines=grid.lines,
        decimal=grid.decimal,
        notes=(*grid.notes, f"{note} --keep adds another column."),
        cautions=grid.cautions,
    )
    return result, replace(options, keep=[column.name for column in kept])


def _ignored(name: str, options: Options) -> bool:
    return any(matching_columns(each, [name]) for each in ",".join(options.ignore).split(","))


def _lists_in_text(grid: Grid, options: Options) -> dict[str, pa.ChunkedArray]:
    heads = {name: text[:_ROWS_SAMPLED] for name, text in grid.annotations.items()}
    if grid.words is not None and (wordy := grid.words[:_ROWS_SAMPLED].any(axis=0)).any():
        rows = np.array([grid.row_text(row) for row in range(len(grid.words))[:_ROWS_SAMPLED]])
        heads |= {grid.names[place]: rows[:, place] for place in np.flatnonzero(wordy)}
    return {
        name: parsed
        for name, head in heads.items()
        if any(re.match(_OPENING, cell) for cell in head) and not _ignored(name, options)
        if (parsed := _parsed(columns_named(grid, [name], "")[0])) is not None
    }


def _parsed(column: Column) -> pa.ChunkedArray | None:
    """The numbers in each cell; None if the cells are some other text."""
    cells = pa.array(column.text, pa.large_string())
    if pc.any(pc.match_substring(cells, " ...")).as_py():
        raise ValueError(
            f"In {column.grid.file_name}, the vectors of {quoted(column.name)} were cut short with "
            '"..." when they were saved. Save them as lists or as Parquet, or use --ignore.'
        )
    bare = pc.ascii_trim_whitespace(pc.replace_substring_regex(cells, _DECORATION, " "))
    is_empty = pc.is_in(bare, pa.array(["", "NA", "nan", "NaN", "None", "null"], cells.type))
    try:
        words = pc.ascii_split_whitespace(pc.if_else(is_empty, None, bare))
        return pa.chunked_array([words.cast(pa.large_list(pa.float64()))])
    except pa.ArrowInvalid:
        return None


def _lengths(cells: pa.ChunkedArray) -> Array:
    return pc.list_value_length(cells).fill_null(0).to_numpy()


def _width(cells: pa.ChunkedArray) -> int:
    """The length that nearly all the lists have, or 0."""
    counts = np.bincount(_lengths(cells), minlength=2)[1:]
    return int(counts.argmax() + 1) if counts.max() > _SAME_LENGTH * counts.sum() else 0


def _matrix(cells: pa.ChunkedArray, grid: Grid, name: str) -> Array:
    lengths, width = _lengths(cells), _width(cells)
    if (odd := (lengths != width) & (lengths > 0)).any():
        raise ValueError(
            f"{grid.file_name} has vectors of {width:,} numbers, and one of "
            f"{lengths[odd][0]:,} in {grid.place(int(odd.argmax()), name)}."
        )
    require_memory(24.0 * width * len(lengths), f"Reading {grid.file_name}")
    values = pc.list_flatten(cells).to_numpy()
    matrix = np.full((len(lengths), width), np.nan, np.result_type(values.dtype, np.float32))
    matrix[lengths > 0] = values.reshape(-1, width)
    return matrix
