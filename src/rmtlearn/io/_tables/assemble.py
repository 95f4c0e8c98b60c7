"""Build the table from a grid and the roles of its columns, and say how it was read."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from rmtlearn._core.data.blocks import dense, is_lazy
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.io._labels import as_labels
from rmtlearn.io._names import is_unnamed, listed, lookalike_cautions, quoted
from rmtlearn.io._numbers import missing_codes
from rmtlearn.io._tables import samples
from rmtlearn.io._tables.annotations import described
from rmtlearn.io._tables.grid import Grid, as_text, take_columns
from rmtlearn.io._tables.hints import GENES_IN_ROWS, hints
from rmtlearn.io._tables.lookup import repeats_caution, text_features
from rmtlearn.io._tables.misfits import misfit_cautions, text_caution
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.returns import to_returns
from rmtlearn.io._tables.roles import Roles
from rmtlearn.io._tables.table import Table

# Below this size, a memory map saves nothing worth having.
_MAPPED_BYTES = 2**27


def assemble(grid: Grid, roles: Roles, options: Options) -> Table:
    """Labels are matched to all rows, and prices become returns, before any cell is treated."""
    table = described(_as_read(grid, roles, options), grid, roles, options)
    text = _text_features(roles, options, len(table.ids))
    # Text features are held among the annotations for now, so that the same rows are dropped.
    table = _treated(
        replace(table, annotations={**table.annotations, **text}), grid, roles, options
    )
    has_series = options.numeric_target and table.target is not None
    if not (table.X.shape[1] or text or has_series):
        reasons = " ".join([*table.cautions, *table.notes])
        raise ValueError(f"{grid.file_name} has no numeric feature. {reasons}".strip())
    notes = [*_account(table, grid, roles, len(text)), *table.notes]
    cautions = list(table.cautions)
    if options.like:
        cautions += repeats_caution(grid, options.like)
    else:
        notes += [*_idle_options(roles, options), *hints(table, grid.transposed)]
        if (grid.is_table or grid.transposed) and not options.is_series:
            cautions += misfit_cautions(
                table, options, is_turned=grid.transposed, has_genes_in_rows=GENES_IN_ROWS in notes
            )
        if grid.is_table and not options.categories:
            unused = {n: c.text for n, c in roles.annotations.items() if not options.mentions(n)}
            cautions += text_caution(table, unused, grid.file_name)
    table = replace(table, notes=tuple(dict.fromkeys(notes)), cautions=tuple(cautions))
    return _as_frame(table, list(text), grid, options) if text else table


def _as_read(grid: Grid, roles: Roles, options: Options) -> Table:
    dates, about_dates = _dates(grid, roles, options)
    notes = [f"Left out as {why}: {listed(which)}." for why, which in roles.left_out.items()]
    # A word among the dates is most often in a row of codes or of totals.
    strays = [text for text in about_dates if "not like" in text and "have ''" not in text]
    names, absent = np.array(grid.names, object)[roles.features], []
    if like := options.like:
        is_text = text_features(like)
        names = like.feature_names[~is_text]
        absent = [name for name in like.feature_names[is_text] if name not in roles.text]
        absent += names[roles.features < 0].tolist()
        if absent:
            notes.append(f"Taken as missing, since the file lacks them: {listed(absent)}.")
    return Table(
        X=_features(grid, roles.features, options),
        feature_names=names,
        ids=roles.id.text if roles.id else as_text(np.arange(1, grid.numbers.shape[0] + 1)),
        id_name=_id_name(grid, roles) or "id",
        dates=dates,
        notes=(*grid.notes, *notes, *about_dates),
        n_unnamed_columns=0 if grid.header is not None else len(grid.names),
        text_columns=tuple(roles.text),
        cautions=(*grid.cautions, *(f"{text} Is that row a sample?" for text in strays)),
        absent_columns=tuple(absent),
    )


def _treated(table: Table, grid: Grid, roles: Roles, options: Options) -> Table:
    """Turn prices into returns, and deal with the missing cells."""
    rows, names, file_name = np.arange(len(table.ids)), table.feature_names, grid.file_name

    def locate(row: int, column: int) -> str:
        return grid.place(int(rows[row]), names[column], int(roles.features[column]))

    if options.returns:
        table, rows = to_returns(table, file_name, locate, is_ragged=options.missing == "keep")
    is_whole = samples.is_finite(table.X)
    if not is_whole:
        samples.refuse_infinite(table.X, file_name, locate)
    if options.in_time_order and options.missing in ("mean", "drop-rows"):
        table = samples.without_gaps(table, file_name, fill=options.missing == "mean")
    if not is_whole:
        return samples.treat_missing(table, options.missing, file_name, locate, options.like)
    if options.missing in (None, "keep") or options.like or options.in_time_order:
        return table
    return replace(table, notes=(*table.notes, "--missing has no effect: no cell is missing."))


def _id_name(grid: Grid, roles: Roles) -> str | None:
    if roles.id is None or is_unnamed(roles.id.name):
        return None
    return roles.id.name if grid.header or roles.id.place is None else None


def _features(grid: Grid, places: Array, options: Options) -> Matrix:
    """The columns at these places; at -1, one of missing cells."""
    X, absent = take_columns(grid.numbers, np.maximum(places, 0)), places < 0
    codes = missing_codes(options.na_values)
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float32 if X.dtype == np.float32 else float)
        if codes:
            X.data[np.isin(X.data, np.array(codes, X.dtype))] = np.nan
        if absent.any():
            X = X + sparse.csr_array(np.where(absent, np.nan, 0)[None])[np.zeros(X.shape[0], int)]
        return X
    is_mapped = isinstance(X, np.memmap) and X.nbytes >= _MAPPED_BYTES and not codes
    if not (options.lazy and (is_lazy(X) or is_mapped)):
        X = samples.in_memory(X, grid.file_name)
    for code in codes:
        X = np.where(code == X, np.nan, X)
    return np.where(absent, np.nan, X) if absent.any() else X


def _text_features(roles: Roles, options: Options, n_rows: int) -> dict[str, Array]:
    text = {}
    if like := options.like:
        text = dict.fromkeys(like.feature_names[text_features(like)], np.full(n_rows, None))
    if options.categories or like:
        text |= {name: as_labels(c.text, options.na_values) for name, c in roles.text.items()}
    return text


def _as_frame(table: Table, text: list[str], grid: Grid, options: Options) -> Table:
    """Move the text features from the annotations into X, in the order of the file's columns."""
    names = pd.Index([*table.feature_names, *text])
    if names.has_duplicates:
        repeated = quoted(names[names.duplicated()][0])
        raise ValueError(f"--categories: {grid.file_name} has several columns called {repeated}.")
    about = dict(table.annotations)
    columns = {name: about.pop(name) for name in text}
    numbers = dense(samples.in_memory(table.X, grid.file_name))
    parts = [
        pd.DataFrame(numbers, columns=table.feature_names),
        pd.DataFrame(columns, dtype=object),
    ]
    order = options.like.feature_names if options.like else [*grid.order, *grid.names, *names]
    X = pd.concat(parts, axis=1)[[name for name in dict.fromkeys(order) if name in names]]
    alike = (lookalike_cautions(columns[name], f"the column {quoted(name)}") for name in text)
    return replace(
        table,
        X=X,
        feature_names=np.array(X.columns, object),
        annotations=about,
        notes=(*table.notes, f"Used as categories: {listed(text)}.", *chain(*alike)),
    )


def _dates(grid: Grid, roles: Roles, options: Options) -> tuple[pd.DatetimeIndex | None, list[str]]:
    """The dates; where they cannot be read and nothing depends on them, a note instead."""
    try:
        return roles.dates.dates(options.date_order) if roles.dates else None, []
    except ValueError as error:
        problem = f"The dates in {grid.file_name} {error}."
        if options.is_series:
            raise ValueError(problem) from error
        return None, [problem]


def _idle_options(roles: Roles, options: Options) -> Iterator[str]:
    if options.categories and not roles.text:
        yield "--categories has no effect: no column of text could be a feature."
    if options.date_order and roles.dates is None:
        yield "--date-order has no effect: there is no column of dates."


def _account(table: Table, grid: Grid, roles: Roles, n_text: int) -> Iterator[str]:
    n_rows, n_columns = table.X.shape
    columns = count_of(n_columns, "numeric column") if n_columns or n_text else "the target"
    columns += f", with {n_text:,} of text" if n_text else ""
    size = f"{count_of(n_rows, 'row')} and {columns}"
    yield f"Read {grid.file_name}: {size}. {_about_ids(grid, roles)}"
    if grid.header is None and grid.is_table:
        yield f"There is no header, so columns are called 0 to {len(grid.names) - 1}."


def _about_ids(grid: Grid, roles: Roles) -> str:
    if roles.id is None:
        return "There is no id column, so rows are numbered from 1."
    if grid.transposed and roles.id.name == grid.id_name:
        return "The ids are the names in the header."
    if is_unnamed(roles.id.name):
        return "The id is the unnamed column."
    return f"The id is the column {quoted(roles.id.name)}."
