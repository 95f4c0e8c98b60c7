"""Write columns as CSV, by blocks, in a way that a spreadsheet will not run."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rmtlearn._core.data.blocks import is_lazy, row_slices
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array, Matrix

# Named columns of a result, in order. Pairs and not a dict, since a user's names may repeat.
# A sequence of names with a matrix stands for all of its columns.
Columns = Sequence[tuple[str | Sequence[str] | Array, Matrix]]

_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]\s*\S"
_NUMBER = r"^[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
# Where a comma is the decimal mark, spreadsheets also cut cells at semicolons and tabs.
_NEEDS_QUOTES = r'[",;\t\r\n]'
# A number takes this many times more room while it is text.
_TEXT_GROWTH = 8


def write_csv(file: TextIO, columns: Columns, separator: str = ",") -> None:
    """Write the columns under a header. Floats keep every digit; NaN and None are empty."""
    header = [
        name for names, _ in columns for name in ([names] if isinstance(names, str) else names)
    ]
    arrays = [
        values if is_lazy(values) or sparse.issparse(values) else np.asarray(values)
        for _, values in columns
    ]
    n_rows = arrays[0].shape[0]
    if any(array.shape[0] != n_rows for array in arrays):
        raise ValueError("The columns of a result differ in length.")
    file.write(separator.join(_spell(np.array(header, object)).to_pylist()) + "\n")
    n_written = 0
    for parts in _in_memory(arrays):
        for rows in row_slices(parts[0].shape[0], _TEXT_GROWTH * len(header)):
            cells = (_spell_rows(part[rows], separator) for part in parts)
            lines = pc.binary_join_element_wise(*cells, separator)
            file.write("\n".join(lines.to_pylist()) + "\n")
            n_written += len(lines)
            progress(f"Wrote {n_written:,} of {n_rows:,} rows")


def _in_memory(arrays: list[Matrix]) -> Iterator[Sequence[Matrix]]:
    """Yield the same rows of every array, computing each chunk of the lazy ones once."""
    lazy = next(filter(is_lazy, arrays), None)
    if lazy is None:
        yield arrays
        return

    import dask

    for start, end in pairwise(np.unique(np.cumsum([0, *lazy.chunks[0]]))):
        yield dask.compute(*(array[start:end] for array in arrays), traverse=False)


def _spell_rows(part: Matrix, separator: str) -> pa.Array:
    part = part.toarray() if sparse.issparse(part) else np.asarray(part)
    cells = _spell(part.ravel())
    if part.ndim == 1:
        return cells
    starts = np.arange(len(part) + 1, dtype=np.int32) * part.shape[1]
    return pc.binary_join(pa.ListArray.from_arrays(starts, cells), separator)


def _spell(values: Array) -> pa.Array:
    if values.dtype.kind in "iuf":
        return pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")
    items = values.astype(str) if values.dtype.kind == "M" else values
    cells = pa.array(list(map(_as_str, items.tolist())), pa.string())
    runs = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    cells = pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), quoted, cells)


def _as_str(value: Any) -> str:
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)
