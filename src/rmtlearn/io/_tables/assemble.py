"""Build the table from a grid and the roles of its columns, and say how it was read."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from rmtlearn._core.data.blocks import is_lazy
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.io._labels import as_labels, read_labels, read_numeric_labels
from rmtlearn.io._names import is_unnamed, listed, quoted
from rmtlearn.io._numbers import missing_codes
from rmtlearn.io._source import source_name
from rmtlearn.io._tables.columns import numeric_values
from rmtlearn.io._tables.grid import Grid, as_text, take_columns
from rmtlearn.io._tables.groups import groups_in_column, groups_in_ids
from rmtlearn.io._tables.hints import hints
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.roles import Roles
from rmtlearn.io._tables.samples import in_memory, to_returns, treat_missing, without_gaps
from rmtlearn.io._tables.table import Table

# Below this size, a memory map saves nothing worth having.
_MAPPED_BYTES = 2**27


def assemble(grid: Grid, roles: Roles, options: Options) -> Table:
    """Labels are matched to all rows, and prices become returns, before any cell is treated."""
    table = _as_read(grid, roles, options)
    rows, names = np.arange(len(table.ids)), table.feature_names

    def locate(row: int, column: int) -> str:
        return grid.place(int(rows[row]), names[column], int(roles.features[column]))

    if options.returns:
        table, rows = to_returns(table, grid.file_name, locate)
    if options.in_time_order and options.missing in ("mean", "drop-rows"):
        table = without_gaps(table, grid.file_name, fill=options.missing == "mean")
    table = treat_missing(table, options.missing, grid.file_name, locate, options.like)
    if not table.X.shape[1] and not (options.numeric_target and table.target is not None):
        raise ValueError(" ".join([f"{grid.file_name} has no numeric feature.", *table.notes]))
    advice = () if options.like else hints(table, grid.transposed)
    return replace(table, notes=(*_account(table, grid, roles, options), *table.notes, *advice))


def _as_read(grid: Grid, roles: Roles, options: Options) -> Table:
    ids = roles.id.text if roles.id else as_text(np.arange(1, grid.numbers.shape[0] + 1))
    groups = groups_in_column(roles.groups) if roles.groups else None
    dates, about_dates = _dates(grid, roles, options)
    names = np.array(grid.names, object)[roles.features]
    left_out = (f"Left out as {why}: {listed(which)}." for why, which in roles.left_out.items())
    return Table(
        X=_features(grid, roles.features, options),
        feature_names=options.like.feature_names if options.like else names,
        ids=ids,
        id_name=_id_name(grid, roles) or "id",
        target=_target(roles, ids, options),
        groups=groups_in_ids(ids, options.group_pattern) if options.group_pattern else groups,
        dates=dates,
        notes=(*grid.notes, *left_out, *about_dates),
        n_unnamed_columns=0 if grid.header else len(grid.names),
    )


def _id_name(grid: Grid, roles: Roles) -> str | None:
    if roles.id is None or is_unnamed(roles.id.name):
        return None
    return roles.id.name if grid.header or roles.id.place is None else None


def _features(grid: Grid, places: Array, options: Options) -> Matrix:
    X = take_columns(grid.numbers, places)
    codes = missing_codes(options.na_values)
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float32 if X.dtype == np.float32 else float)
        X.data[np.isin(X.data, np.array(codes, X.dtype))] = np.nan
        return X
    is_mapped = isinstance(X, np.memmap) and X.nbytes >= _MAPPED_BYTES and not codes
    if not (options.lazy and (is_lazy(X) or is_mapped)):
        X = in_memory(X, grid.file_name)
    for code in codes:
        X = np.where(code == X, np.nan, X)
    return X


def _target(roles: Roles, ids: Array, options: Options) -> Array | None:
    if options.labels:
        read = read_numeric_labels if options.numeric_target else read_labels
        return read(options.labels, ids, options.labels_column)
    if roles.target is None:
        return None
    if options.numeric_target:
        return numeric_values(roles.target, options.na_values)
    return as_labels(roles.target.text, options.na_values)


def _dates(grid: Grid, roles: Roles, options: Options) -> tuple[pd.DatetimeIndex | None, list[str]]:
    """The dates; where they cannot be read and nothing depends on them, a note instead."""
    try:
        return roles.dates.dates(options.date_order) if roles.dates else None, []
    except ValueError as error:
        problem = f"The dates in {grid.file_name} {error}."
        if options.returns or options.in_time_order:
            raise ValueError(problem) from error
        return None, [problem]


def _account(table: Table, grid: Grid, roles: Roles, options: Options) -> Iterator[str]:
    n_rows, n_columns = table.X.shape
    columns = count_of(n_columns, "numeric column") if n_columns else "the target"
    size = f"{count_of(n_rows, 'row')} and {columns}"
    yield f"Read {grid.file_name}: {size}. {_about_ids(grid, roles)}"
    if grid.header is None and grid.is_table:
        yield f"There is no header, so columns are called 0 to {len(grid.names) - 1}."
    if table.target is not None:
        n_empty = int(pd.isna(table.target).sum())
        origin = (
            f"the column {quoted(roles.target.name)}"
            if roles.target
            else f"from {source_name(options.labels or '')}"
        )
        yield f"The target is {origin}" + (
            f"; it is empty in {count_of(n_empty, 'row')}." if n_empty else "."
        )
    if table.groups is not None:
        yield f"The rows fall into {count_of(len(set(table.groups)), 'group')}."


def _about_ids(grid: Grid, roles: Roles) -> str:
    if roles.id is None:
        return "There is no id column, so rows are numbered from 1."
    if grid.transposed:
        return "The ids are the names in the header."
    if is_unnamed(roles.id.name):
        return "The id is the unnamed column."
    return f"The id is the column {quoted(roles.id.name)}."
