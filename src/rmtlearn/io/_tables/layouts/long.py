"""Long tables, with a line for each date and name, turned into a column for each name."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from rmtlearn._core.data.memory import require_memory
from rmtlearn.io._names import composed, listed, lookalike_cautions, matching_columns, quoted
from rmtlearn.io._tables.columns import DATES, Column, numeric_values
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.layouts.quotes import closing_field
from rmtlearn.io._tables.lookup import column_named, columns_named, not_columns
from rmtlearn.io._tables.options import Options

# Wider tables are never taken for long ones. The second limit does not apply to series.
_MOST_COLUMNS, _MOST_NUMERIC = 20, 3
# The least share of distinct (date, name) pairs. The few duplicates are then an error.
_NEARLY_ALL = 0.9
# The share of the pairs of a date and a name that a long table has at least.
_LEAST_FILLED = 0.2


def pivoted(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Follow --pivot, or pivot where the table can mean nothing else."""
    if options.pivot == "no":
        return None
    if options.pivot:
        named = [column_named(grid, name, "--pivot") for name in options.pivot.split(",")]
        if len(set(named)) != 3 or len(named) != 3:
            raise ValueError("--pivot takes three columns, as in --pivot date,ticker,close.")
        return _pivot(grid, options, *filter(None, named))
    if not (found := _likeliest(_candidates(grid, options), options)):
        return None
    key, name, value, is_clear = found
    option = f"--pivot {quoted(f'{key.name},{name.name},{value.name}')}"
    if key.nature == DATES and options.is_series:
        if not is_clear:
            raise ValueError(
                f"{grid.file_name} has several rows a date, one for each {quoted(name.name)}. Name "
                f"the columns of dates, names and values, as in {option}, or use --pivot no."
            )
    elif key.nature != DATES and not (is_clear and name.nature):
        return None
    elif not (is_clear and name.nature and key.nature == DATES) or re.fullmatch(
        r"\d{4}", key.text[0]
    ):
        # The lines may be samples, as those of a panel of firms and years are.
        hint = f"Hint: if each {quoted(name.name)} is a feature, use {option}."
        return grid.noting(hint), options
    return _pivot(grid, options, key, name, value)


def _likeliest(
    columns: list[Column], options: Options
) -> tuple[Column, Column, Column, bool] | None:
    """The columns of rows, names and values, and whether no others could be meant."""
    keys = [c for c in columns if c.nature == DATES] or [c for c in columns if c.nature]
    names = [c for c in columns if keys and _crosses(keys[0], c)]
    name = min(names, key=lambda column: column.nature is None, default=None)
    values = [c for c in columns if c.nature is None and c != name]
    if name is None or not values:
        return None
    titles = [column.name for column in values]
    for wanted in (options.target, closing_field(titles)) if options.is_series else ():
        if wanted and (places := matching_columns(wanted, titles)):
            values = [values[places[0]]]
            break
    # A ticker and a company's name are the same column twice.
    has_one_name = all(c.n_distinct == name.n_distinct for c in names if c.nature)
    return keys[0], name, values[0], has_one_name and len(values) == 1


def _candidates(grid: Grid, options: Options) -> list[Column]:
    """The columns, unless the table is too wide to be long or its lines are meant as samples."""
    is_series = options.is_series
    by_line = [options.labels, options.groups, options.group_pattern, options.categories]
    if any(by_line) or options.set_aside or options.transpose or (options.target and not is_series):
        return []
    if len(grid.names) + len(grid.annotations) > _MOST_COLUMNS or options.keep or not grid.header:
        return []
    n_numeric = len(grid.names) if grid.words is None else np.sum(~grid.words[:100].any(axis=0))
    if (n_numeric > _MOST_NUMERIC and not is_series) or (options.like and _is_long(grid, options)):
        return []
    ignored = columns_named(grid, options.ignore, "--ignore", required=False)
    columns = [Column(grid, name, None) for name in grid.annotations]
    columns += [Column(grid, name, place) for place, name in enumerate(grid.names)]
    return [column for column in columns if column not in ignored]


def _is_long(grid: Grid, options: Options) -> bool:
    """Whether the fitted table has this one's columns, and so was not pivoted."""
    return any(map(options.mentions, set(grid.names) - {options.id_column, *options.ignore}))


def _crosses(key: Column, name: Column) -> bool:
    """Whether the values of both come again, and their pairs do not."""
    n_rows = len(key.text)
    if name == key or 3 * key.n_distinct > 2 * n_rows or key.n_distinct < 3:
        return False
    if name.is_time or (name.nature is None and (name.values % 1 != 0).any()):
        return False
    if name.n_distinct < 2 or n_rows < _LEAST_FILLED * key.n_distinct * name.n_distinct:
        return False
    n_pairs = len(pd.MultiIndex.from_arrays([key.text, name.text]).unique())
    # Small counts can be all different within each date by chance, but do not fill the table.
    fill = _NEARLY_ALL if name.nature is None else _LEAST_FILLED
    return n_pairs >= max(_NEARLY_ALL * n_rows, fill * key.n_distinct * name.n_distinct)


def _pivot(
    grid: Grid, options: Options, key: Column, name: Column, value: Column
) -> tuple[Grid, Options]:
    for column in (key, name):
        if (empty := column.text == "").any():
            place = grid.place(int(empty.argmax()), column.name)
            raise ValueError(f"{grid.file_name} is a long table, and has nothing in {place}.")
    (rows, ids), (columns, names) = pd.factorize(key.text), pd.factorize(name.text)
    merged, names = pd.factorize(np.array(list(map(composed, names)), object))
    columns = merged[columns]
    if (again := pd.Index(rows * len(names) + columns).duplicated()).any():
        row = int(again.argmax())
        raise ValueError(
            f"{grid.file_name} has a second value for {listed([key.text[row], name.text[row]])}, "
            f"in {grid.place(row, value.name)}. Remove it, or use --pivot no."
        )
    require_memory(16.0 * len(ids) * len(names), f"Pivoting {grid.file_name}")
    numbers = np.full((len(ids), len(names)), np.nan)
    numbers[rows, columns] = numeric_values(value, options.na_values)
    order = np.arange(len(ids))
    with suppress(ValueError):  # unclear dates are dealt with later
        if key.nature == DATES and (dates := key.dates(options.date_order)) is not None:
            order = dates[np.unique(rows, return_index=True)[1]].argsort()
    note = (
        f"The table is long: each {quoted(key.name)} became a row, and each {quoted(name.name)} a "
        f"column of its {quoted(value.name)}. See --pivot."
    )
    wide = Grid(
        grid.file_name,
        numbers[order],
        header=list(names),
        annotations={key.name: ids[order]},
        id_name=key.name,
        notes=(*grid.notes, note),
        cautions=(*grid.cautions, *lookalike_cautions(names, f"the column {quoted(name.name)}")),
    )
    target = None if matching_columns(options.target or "", [value.name]) else options.target
    ignore = not_columns(grid, options.ignore)
    return wide, replace(options, target=target, id_column=None, ignore=ignore)
