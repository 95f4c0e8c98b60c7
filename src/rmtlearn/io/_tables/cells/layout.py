"""Find the tables among the rows of a file: titles, headers, data, and what follows them."""

from typing import NamedTuple

import numpy as np

from rmtlearn._core.typing import Array
from rmtlearn.io._names import is_label_name
from rmtlearn.io._numbers import NUMBER, WORD
from rmtlearn.io._tables.cells.rows import Rows
from rmtlearn.io._tables.options import Options

_TABLES_SHOWN = 10
_HEADERS_TRIED = 10
_ROWS_TRIED = 50


class Layout(NamedTuple):
    """The row of words that heads a table, if any, its rows of data, and the rows above both."""

    header: int | None
    body: Array
    above: Array


def choose_table(rows: Rows, options: Options, name: str) -> tuple[Layout, int]:
    """Return the one table, or the one asked for, and how many there are."""
    is_data = _data_rows(rows)
    if not is_data.any():
        if np.count_nonzero(rows.n_filled) == 1:
            raise ValueError(f"{name} has a header and no rows.")
        if options.has_text:
            return _table_of_words(rows, options), 1
        raise ValueError(f"{name} has no numbers in it, or none that the separator sets apart.")
    tables = _tables(rows, is_data, options)
    if (options.table is None and len(tables) > 1) or (options.table or 1) > len(tables):
        choices = (
            f"  {n}: {_describe(rows, table)}" for n, table in enumerate(tables[:_TABLES_SHOWN], 1)
        )
        stack = f"{len(tables)} stacked tables" if len(tables) > 1 else "1 table"
        raise ValueError(
            "\n".join([f"{name} holds {stack}. Choose with --table NUMBER:", *choices])
        )
    return tables[(options.table or 1) - 1], len(tables)


def plain_table(rows: Rows, name: str) -> Layout:
    """The first row that is no comment is the header, and all the later ones are data."""
    filled = np.flatnonzero(rows.n_filled)
    first = np.argmin(rows.has_hash[filled])
    if first + 1 >= len(filled):
        raise ValueError(f"{name} has a header and no rows.")
    return Layout(int(filled[first]), filled[first + 1 :], filled[:first])


def usual_size(rows: Rows, among: Array) -> int:
    """The number of cells in most of these rows; in the earliest, if there is a tie."""
    sizes = rows.sizes[among]
    counts = np.bincount(sizes)
    return int(sizes[np.argmax(counts[sizes] == counts.max())])


def _table_of_words(rows: Rows, options: Options) -> Layout:
    """With no numbers to go by, the first full row is the header unless its words come again."""
    filled = np.flatnonzero(rows.n_filled)
    first = filled[np.argmax(rows.extents[filled] == rows.extents[filled].max())]
    body = filled[filled >= first]
    names = set(enumerate(rows.text(first))) - {(0, "")}
    is_data = any(names.intersection(enumerate(rows.text(row))) for row in body[1:_ROWS_TRIED])
    if options.header or (options.header is None and not is_data):
        return Layout(int(first), body[1:], filled[filled < first])
    return Layout(None, body, filled[filled < first])


def _data_rows(rows: Rows) -> Array:
    """Mark the rows that are surely part of a table, unlike "Exported in 2021" or "Rows, 40"."""
    numeric = rows.n_numbers > 0
    if not numeric.any():
        return numeric
    size = np.bincount(rows.sizes, weights=rows.n_numbers).argmax()
    usual = rows.sizes == size
    sparse = (rows.n_filled <= 2) & (rows.n_filled[usual & numeric].max() > 2)
    wordy = ~usual & (rows.has_hash | (rows.n_words >= rows.n_numbers))
    usual_words = np.median(rows.n_words[usual & numeric])
    wordy |= (rows.n_words >= usual_words + 2) & (rows.n_words > rows.n_numbers)
    is_data = numeric & ~((rows.kinds[rows.starts] == WORD) & (sparse | wordy))
    return is_data if is_data.any() else numeric


def _tables(rows: Rows, is_data: Array, options: Options) -> list[Layout]:
    """Cut the rows wherever a heading interrupts the data."""
    data = np.flatnonzero(is_data)
    top = _header_among(rows, np.arange(data[0]), data[0])
    repeats = _repeats_of(rows, data[0] if top is None else top)
    blank = rows.n_filled == 0
    before, after = data[:-1], data[1:]
    # Only a gap with more words than the data below it, or a second header, needs a closer look.
    next_data = data[np.minimum(np.cumsum(is_data) - is_data, len(data) - 1)]
    headings = np.cumsum(repeats | (rows.n_words > rows.n_words[next_data]))
    gaps = (headings[after] > headings[before]) & (after - before > 1)
    cuts = [0]
    for last, first in zip(before[gaps], after[gaps], strict=True):
        gap = np.arange(last + 1, first)
        heading = _header_among(rows, gap, first)
        set_apart = blank[gap].any() or (len(gap) > 1 and rows.n_filled[gap[0]] == 1)
        if repeats[gap].any() or repeats[first] or (heading is not None and set_apart):
            cuts.append(last + 1 + _rows_like(rows, gap, last))
    spans = map(np.arange, cuts, [*cuts[1:], len(is_data)])
    return [_layout(rows, span, is_data, options) for span in spans]


def _layout(rows: Rows, span: Array, is_data: Array, options: Options) -> Layout:
    data = span[is_data[span]]
    opening, closing = span[span < data[0]], span[span > data[-1]]
    model = data[np.argmax(rows.sizes[data] == usual_size(rows, data))]
    header = None if options.header is False else _header_among(rows, opening, model)
    n_opening = _rows_like(rows, opening[::-1], data[0])
    if n_opening and _is_title(rows, data[0] - n_opening, data[0]):
        n_opening -= 1
    first = data[0] - n_opening if header is None else header + 1
    n_closing = max(_rows_like(rows, closing, data[-1]), _rows_attached(rows, closing, model))
    body = np.arange(first, data[-1] + 1 + n_closing)
    unlike = (rows.sizes[body] != rows.sizes[model]) | (rows.n_filled[body] == 1)
    is_comment = rows.has_hash[body] & unlike & ~is_data[body]
    is_comment &= (rows.n_words[body] > 0) & (rows.sizes[model] > 1)
    above = opening[opening < (first if header is None else header)]
    return Layout(
        header, body[(rows.n_filled[body] > 0) & ~is_comment], above[rows.n_filled[above] > 0]
    )


def _header_among(rows: Rows, gap: Array, first_data: int) -> int | None:
    """The row that best names the columns: about as long as the data, with the most names."""
    size, filled = rows.sizes[first_data], rows.n_filled[first_data]
    fits = (rows.sizes[gap] >= rows.extents[first_data] - 1) & (2 * rows.n_filled[gap] >= filled)
    fits &= rows.extents[gap] <= size + rows.has_hash[gap]
    fitting = gap[fits & (rows.n_words[gap] > rows.n_words[first_data])]
    if not len(fitting):
        # A header may have no more words than the data: an unnamed index, or a ticker NA.
        fitting = gap[fits & (rows.n_numbers[gap] == 0) & (rows.n_words[gap] > 0)]
        nameless = rows.n_filled[fitting] < rows.extents[fitting]
        fitting = fitting[
            (nameless | (rows.sizes[fitting] < size))
            & (rows.n_words[fitting] == rows.n_filled[fitting])
        ]
    if not len(fitting):
        return None
    blanks_above = np.cumsum(rows.n_filled[gap] == 0)[fitting - gap[0]]
    fitting = fitting[blanks_above == blanks_above[-1]]
    if not rows.has_hash[fitting].all():
        fitting = fitting[~rows.has_hash[fitting]]
    elif len(fitting) > 1:
        fitting = fitting[-1:]
    return int(max(fitting[:_HEADERS_TRIED], key=lambda row: _n_names(rows, row)))


def _n_names(rows: Rows, row: int) -> int:
    return len(set(rows.text(row)) - {""}) - rows.n_numbers[row]


def _rows_like(rows: Rows, gap: Array, data_row: int) -> int:
    """Count the rows at the start of a gap that are data with most of their cells missing."""
    filled = rows.n_filled[gap]
    alike = (rows.sizes[gap] == rows.sizes[data_row]) & (
        rows.n_words[gap] <= rows.n_words[data_row]
    )
    alike &= (filled > 1) | (rows.n_words[gap] == 0)
    run = np.logical_and.accumulate(alike | (filled == 0)) & (filled > 0)
    return int(np.flatnonzero(run).max(initial=-1)) + 1


def _is_title(rows: Rows, row: int, data_row: int) -> bool:
    """Whether a row has only words, and one over a number, as a pivot table's first line has."""
    _, (kinds, below) = rows.rectangle(np.array([row, data_row]), rows.sizes[row])
    return rows.n_filled[row] == rows.n_words[row] and ((kinds == WORD) & (below == NUMBER)).any()


def _rows_attached(rows: Rows, gap: Array, data_row: int) -> int:
    """Count the rows that follow the data at once and may be damaged data, not a footnote."""
    attached = (rows.sizes[gap] == rows.sizes[data_row]) | (rows.n_numbers[gap] > 0)
    return int(np.logical_and.accumulate(attached & (rows.n_filled[gap] > 0)).sum())


def _repeats_of(rows: Rows, header: int) -> Array:
    """Mark the later rows that repeat the first row of a table, and do not follow data at once."""
    names = rows.text(header)
    if rows.n_numbers[header] and is_label_name(names[0]):
        same = (rows.n_numbers > 0) & (np.arange(len(rows.sizes)) > header)
        same[same] = rows.spelling.at(rows.starts[same]) == names[0]
        return same & np.r_[False, rows.n_numbers[:-1] == 0]
    same = (rows.n_words == rows.n_words[header]) & (rows.n_numbers == rows.n_numbers[header])
    same &= rows.n_filled == rows.n_filled[header]
    same &= (rows.extents == rows.extents[header]) & (np.arange(len(same)) > header)
    if rows.n_numbers[header]:
        last_cells = rows.starts + rows.extents[header] - 1
        same[same] = rows.values[last_cells[same]] == rows.values[last_cells[header]]
        same &= np.r_[False, rows.n_numbers[:-1] == 0]
    same[same] = [rows.text(row) == names for row in np.flatnonzero(same).tolist()]
    # Among few distinct numbers, a row of data may well equal the first.
    return same & (len(set(names)) == len(names) > 2 or not rows.n_numbers[header])


def _describe(rows: Rows, table: Layout) -> str:
    title = " ".join(rows.text(table.above[-1]))[:60] if len(table.above) else ""
    lines = f"lines {rows.lines[table.body[0]]} to {rows.lines[table.body[-1]]}"
    return f"{lines}, {title!r}" if title else lines
