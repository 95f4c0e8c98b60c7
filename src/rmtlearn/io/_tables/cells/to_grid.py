"""Turn the rows of a text file or a sheet into a grid, and say what was passed over."""

from collections.abc import Iterable

import numpy as np

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._numbers import EMPTY, WORD, choose_decimal
from rmtlearn.io._tables.cells.header import is_numeric_header
from rmtlearn.io._tables.cells.layout import Layout, choose_table, plain_table, usual_size
from rmtlearn.io._tables.cells.margins import without_margins
from rmtlearn.io._tables.cells.rows import Rows
from rmtlearn.io._tables.cells.split import Block
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.layouts.quotes import two_row_header
from rmtlearn.io._tables.options import Options

_SPANS_SHOWN = 4


def grid_of_cells(
    blocks: Iterable[Block],
    separator: str | None,
    options: Options,
    name: str,
    *,
    is_plain: bool = False,
) -> Grid:
    """Find the table among the cells. `separator` is None for a sheet.

    What `is_plain` is known to be a header and then data, with nothing around them but comments.
    """
    blocks = list(blocks)
    decimal = options.decimal or choose_decimal([b.cells for b in blocks], separator, name)
    rows = Rows.of(blocks, decimal, options)
    if options.header is None and (quotes := two_row_header(rows)):
        names, layout, n_tables = *quotes, 1
    elif is_plain and options.header is not False:
        names, layout, n_tables = None, plain_table(rows, name), 1
    else:
        names, layout, n_tables = None, *choose_table(rows, options, name)
    size = usual_size(rows, layout.body)
    width = int(rows.extents[layout.body[rows.sizes[layout.body] == size]].max())
    header, body = _split_header(rows, layout, width, options, name)
    if header is not None and names is None:
        names = _column_names(rows, header, body, size, width, name)
    width = len(names) if names else width
    _refuse_ragged(rows, body, width, name)
    values, kinds = rows.rectangle(body, width)
    kept, cautions = without_margins(rows, body, values, kinds, options.transpose)
    body, values, kinds = body[kept], values[kept], kinds[kept]

    columns = np.arange(width)
    unnamed = np.array([not name for name in names]) if names else True
    if (unnamed & (kinds[0] == EMPTY)).any():
        columns = columns[~(unnamed & (kinds == EMPTY).all(axis=0))]
        values, kinds = values[:, columns], kinds[:, columns]
    spelling, starts = rows.spelling, rows.starts[body]
    return Grid(
        name,
        values,
        header=names and [names[column] for column in columns],
        words=kinds == WORD,
        spell_column=lambda column: spelling.at(starts + columns[column]),
        spell_row=lambda row: spelling.at(starts[row] + columns),
        is_table=True,
        lines=rows.lines[body],
        decimal=decimal,
        cautions=tuple(f"In {name}, {text}" for text in cautions),
        heeds=("table", "header", "decimal", "separator" if separator else "sheet"),
        notes=tuple(_notes(rows, header, body, decimal, n_tables, options)),
    )


def _split_header(
    rows: Rows, layout: Layout, width: int, options: Options, name: str
) -> tuple[int | None, Array]:
    header, body, above = layout
    if header is None and options.header is not False:
        if options.header or is_numeric_header(rows, body, width, options, name):
            header, body = body[0], body[1:]
        elif (row := body[0] - 1) in above and rows.n_filled[row] > 1 and not rows.has_hash[row]:
            raise _ragged(rows, row, width, name, "If it is a title, use --no-header.")
    if not len(body):
        raise ValueError(f"{name} has a header and no rows.")
    return header, body


def _column_names(
    rows: Rows, header: int, body: Array, size: int, width: int, name: str
) -> list[str]:
    """The header's cells, with an empty name for the row names that R leaves without one."""
    names, n_cells = rows.text(header), rows.sizes[header]
    if names[0] == "#" and n_cells > size:
        names, n_cells = names[1:], n_cells - 1
    elif names[0].startswith("# "):
        names[0] = names[0].removeprefix("# ")
    if n_cells == size - 1 and len(names) == width - 1:
        first = rows.values[rows.starts[body]]
        numbers = first[~np.isnan(first)]
        are_codes = len(np.unique(numbers)) == len(numbers) and (numbers == numbers.round()).all()
        if are_codes or 2 * len(numbers) < len(first):
            return ["", *names]
    if n_cells < width or len(names) > size:
        raise _ragged(rows, header, width, name, "It was taken for the header.")
    return names + [""] * (width - len(names))


def _refuse_ragged(rows: Rows, body: Array, width: int, name: str) -> None:
    ragged = body[(rows.sizes[body] < width) | (rows.extents[body] > width)]
    if len(ragged):
        others = f"In all, {len(ragged):,} lines differ." if len(ragged) > 1 else ""
        raise _ragged(rows, ragged[0], width, name, others)


def _ragged(rows: Rows, row: int, width: int, name: str, more: str) -> ValueError:
    return ValueError(
        f"{name} has ragged rows: line {rows.lines[row]} has {count_of(rows.sizes[row], 'cell')}, "
        f"and the table has {count_of(width, 'column')}. {more}".strip()
    )


def _notes(
    rows: Rows, header: int | None, body: Array, decimal: str, n_tables: int, options: Options
) -> Iterable[str]:
    if decimal == ",":
        yield "Commas in numbers were read as decimal marks."
    if header is not None and rows.n_numbers[header] > rows.n_words[header] and not options.header:
        yield f"Line {rows.lines[header]} was taken for column names; --no-header makes it data."
    first = body[0] if header is None else header
    skipped = rows.n_filled > 0
    skipped[body] = skipped[first] = False
    if n_tables > 1:
        lines = f"lines {rows.lines[first]} to {rows.lines[body[-1]]}"
        yield f"This is table {options.table} of {n_tables}, on {lines}."
    elif skipped.any():
        yield f"Skipped as titles, notes, units or totals: {_spans(rows.lines[skipped])}."
    if n_empty := int((rows.n_filled[body[0] : body[-1]] == 0).sum()):
        yield f"Skipped {count_of(n_empty, 'empty row')} within the table."


def _spans(lines: Array) -> str:
    runs = np.split(lines, np.flatnonzero(np.diff(lines) > 1)[:_SPANS_SHOWN] + 1)
    shown = [
        str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs[:_SPANS_SHOWN]
    ]
    more = f" and {len(runs[-1]):,} more" if len(runs) > _SPANS_SHOWN else ""
    return f"{'line' if len(lines) == 1 else 'lines'} {', '.join(shown)}{more}"
