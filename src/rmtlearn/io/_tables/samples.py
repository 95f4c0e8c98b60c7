"""A table's missing and infinite cells."""

import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from rmtlearn._core.data.blocks import dense, gather, is_lazy, reduce_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.prepare.maps import Fill
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.io._names import listed
from rmtlearn.io._tables.table import Table

# Says where the cell at a row and column of X is in the file.
Locate = Callable[[int, int], str]


def in_memory(X: Matrix, name: str) -> Array:
    """X as a NumPy array of float32 or float64, if there is room for it."""
    dtype = np.dtype(np.float32 if X.dtype == np.float32 else float)
    require_memory(2.0 * dtype.itemsize * X.shape[0] * X.shape[1], f"Holding {name}")
    return np.require(dense(gather(X), dtype), requirements=["C", "W", "E"])


def is_finite(X: Matrix) -> bool:
    """Whether no cell is missing or infinite, in one pass that copies nothing."""
    with np.errstate(all="ignore"):
        if X.dtype.kind != "f":
            return True
        total = reduce_rows(_total, operator.add, X) if is_lazy(X) else _total(X)
        return bool(np.isfinite(total))


def _total(X: Matrix) -> float:
    return (X.data if sparse.issparse(X) else X).sum(dtype=float)


def refuse_cells(bad: Matrix, message: str, locate: Locate) -> None:
    """If any cell is marked, raise `message` with their {count} and the {first} one's place."""
    counts = gather(bad.sum(axis=1))
    if counts.any():
        row = int(np.argmax(counts > 0))
        first = locate(row, int(dense(gather(bad[[row]])).argmax()))
        raise ValueError(
            message.replace("{count}", count_of(counts.sum(), "cell")).replace("{first}", first)
        )


def without_gaps(table: Table, name: str, *, fill: bool) -> Table:
    """Drop the steps of a series that lack a value, but first `fill` those between two others.

    A column's mean would be far from a series that trends. A numeric target counts as a series.
    """
    has_target = table.target is not None and table.target.dtype.kind == "f"
    values = in_memory(table.X, name).astype(float)
    if has_target:
        values = np.c_[values, table.target]
    n_gaps = np.isnan(values).sum()
    if fill:
        order = np.arange(len(values)) if table.dates is None else table.dates.argsort()
        values[order] = pd.DataFrame(values[order]).interpolate(limit_area="inside")
    gaps = np.isnan(values)
    if n_filled := n_gaps - gaps.sum():
        note = f"Filled {count_of(n_filled, 'missing cell')} from the steps before and after."
        table = replace(table, X=values[:, : table.X.shape[1]], notes=(*table.notes, note))
        table = replace(table, target=values[:, -1]) if has_target else table
    rows = np.flatnonzero(~(gaps & ~gaps.all(axis=0)).any(axis=1))
    if not len(rows):
        raise ValueError(f"No row of {name} has a value in every column.")
    note = f"Dropped {count_of(len(values) - len(rows), 'row')} with missing cells."
    return table if len(rows) == len(values) else take_rows(table, rows, note)


def refuse_infinite(X: Matrix, name: str, locate: Locate) -> None:
    """Stop at an infinite cell."""
    refuse_cells(
        _marked(np.isinf, X),
        f"{name} has {{count}} of infinite value, the first in {{first}}. "
        "To take them as missing, use --na inf --na -inf.",
        locate,
    )


def treat_missing(
    table: Table, how: str | None, name: str, locate: Locate, like: Table | None = None
) -> Table:
    """Refuse, keep, drop or fill missing cells. With `like`, its columns and means are binding."""
    if isinstance(table.X, np.memmap) and how != "keep":
        table = replace(table, X=in_memory(table.X, name))
    gaps = _marked(np.isnan, table.X)
    per_column = gather(gaps.sum(axis=0))
    filled = np.flatnonzero((per_column < len(table.ids)) | (like is not None))
    if len(filled) < len(per_column):
        note = f"Left out as empty: {listed(np.delete(table.feature_names, filled))}."
        table, gaps, per_column = (
            _take_columns(table, filled, note),
            gaps[:, filled],
            per_column[filled],
        )
    if not per_column.any():
        return table
    if how is None or (how == "drop-columns" and like is not None):
        choices = "drop-rows, --missing drop-columns or" if like is None else "drop-rows or"
        refuse_cells(
            gaps,
            f"{name} has {{count}} with no value, the first in {{first}}. Say what to do with "
            f"missing cells: --missing {choices} --missing mean.",
            lambda row, column: locate(row, filled[column]),
        )
    cells, names = count_of(per_column.sum(), "missing cell"), table.feature_names[per_column > 0]
    if how == "keep":
        note = f"Kept {cells}, in {count_of(len(names), 'column')}: {listed(names)}."
        return replace(table, notes=(*table.notes, note))
    if how == "mean":
        means = column_means(like or table).astype(table.X.dtype)
        whose = "its column's mean in the fitted file" if like else "its column's mean"
        note = f"Filled {cells}, each with {whose}."
        return replace(table, X=Fill(means)(table.X), notes=(*table.notes, note))
    if how == "drop-columns":
        note = f"Dropped {count_of(len(names), 'column')} for {cells}: {listed(names)}."
        table = _take_columns(table, np.flatnonzero(per_column == 0), note)
    else:
        rows = np.flatnonzero(gather(gaps.sum(axis=1)) == 0)
        note = f"Dropped {count_of(len(table.ids) - len(rows), 'row')} for {cells}."
        table = take_rows(table, rows, note)
    if 0 in table.X.shape:
        raise ValueError(f"--missing {how} leaves nothing of {name}; try --missing mean.")
    return table


def _marked(test: np.ufunc, X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_array((test(X.data), X.indices, X.indptr), X.shape)
    return test(X)


def column_means(table: Table) -> Array:
    """The mean of the known cells of each numeric feature."""
    X = table.X
    if isinstance(X, pd.DataFrame):
        X = X.select_dtypes(["number", "bool"]).to_numpy(float)
    n_known = X.shape[0] - gather(_marked(np.isnan, X).sum(axis=0))
    return gather(Fill(np.zeros(X.shape[1], X.dtype))(X).sum(axis=0, dtype=float)) / n_known


def take_rows(table: Table, rows: Array, note: str) -> Table:
    aligned = {name: getattr(table, name) for name in ("X", "ids", "target", "groups", "dates")}
    taken = {name: values[rows] for name, values in aligned.items() if values is not None}
    about = {name: values[rows] for name, values in table.annotations.items()}
    return replace(table, notes=(*table.notes, note), annotations=about, **taken)


def _take_columns(table: Table, kept: Array, note: str) -> Table:
    X = table.X[:, kept]
    X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
    return replace(table, X=X, feature_names=table.feature_names[kept], notes=(*table.notes, note))
