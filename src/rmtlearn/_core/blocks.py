"""Work on a matrix by blocks: the one place that knows arrays, memory maps and Dask apart.

A block reaches the caller's function as a NumPy array, or as a CSR array if the matrix is sparse.
Blocks are views where possible, so the function must not write to them. For Dask, it must pickle.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from rmtlearn._core.typing import Array, Matrix

_Result = TypeVar("_Result")

# 32 MB of float64: large enough for BLAS to run at full speed, small beside any data set.
_BLOCK_CELLS = 2**22
# Partial results merged by one Dask task. Few, since each may be a p × p matrix.
_FAN_IN = 4


def is_lazy(X: Matrix) -> bool:
    """Whether X is a Dask array. Dask is not imported to find out."""
    dask_array = sys.modules.get("dask.array")
    return dask_array is not None and isinstance(X, dask_array.Array)


def dense(block: Matrix, dtype: DTypeLike = np.float64) -> Array:
    """Return a block as a NumPy array of `dtype`, copying only if it is not one."""
    return np.asarray(block.toarray() if sparse.issparse(block) else block, dtype=dtype)


def row_slices(n_rows: int, width: int) -> Iterator[slice]:
    """Cut the rows so that a block with `width` columns stays small."""
    step = max(1, _BLOCK_CELLS // max(width, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def reduce_rows(
    summarise: Callable[..., _Result],
    merge: Callable[[_Result, _Result], _Result],
    X: Matrix,
    *aligned: Matrix,
    width: int = 0,
) -> _Result:
    """Apply `summarise(X_block, *aligned_blocks)` to every row block, and merge in row order.

    `width` is the number of columns that `summarise` builds, where that exceeds those of X.
    """
    if not is_lazy(X):
        slices = row_slices(X.shape[0], max(X.shape[1], width))
        parts = (summarise(X[rows], *(other[rows] for other in aligned)) for rows in slices)
        return functools.reduce(merge, parts)

    import dask

    # Wrapped once, so that what the functions hold is sent once and not with every task.
    reducer = dask.delayed(_Holder(functools.partial(reduce_rows, summarise, merge, width=width)))
    tasks = [dask.delayed(_call)(reducer, *chunks) for chunks in _row_chunks(X, *aligned)]
    while len(tasks) > 1:
        groups = (tasks[start : start + _FAN_IN] for start in range(0, len(tasks), _FAN_IN))
        tasks = [dask.delayed(functools.reduce)(merge, group) for group in groups]
    return tasks[0].compute()


def map_rows(function: Callable[..., Array], X: Matrix, *aligned: Matrix, width: int = 0) -> Matrix:
    """Stack `function(X_block, *aligned_blocks)` over the row blocks; lazily for a Dask array."""
    if not is_lazy(X):
        result = None
        for rows in row_slices(X.shape[0], max(X.shape[1], width)):
            part = function(X[rows], *(other[rows] for other in aligned))
            if len(part) == X.shape[0]:
                return part
            if result is None:
                result = np.empty((X.shape[0], *part.shape[1:]), part.dtype)
            result[rows] = part
        return result

    import dask
    import dask.array as da

    probe = function(*(np.ones((1, *array.shape[1:]), array.dtype) for array in (X, *aligned)))
    mapper = dask.delayed(_Holder(functools.partial(map_rows, function, width=width)))
    sizes = [size for size in X.chunks[0] if size]
    tasks = (dask.delayed(_call)(mapper, *chunks) for chunks in _row_chunks(X, *aligned))
    shapes = ((size, *probe.shape[1:]) for size in sizes)
    return da.concatenate(list(map(functools.partial(da.from_delayed, meta=probe), tasks, shapes)))


def take_rows(X: Matrix, rows: Array) -> Matrix:
    """Bring the given rows into memory."""
    return X[rows].compute() if is_lazy(X) else X[rows]


def gather(X: Matrix) -> Matrix:
    """Bring all of X into memory. For what is small by nature, such as a column of labels."""
    return X.compute() if is_lazy(X) else X


def sample_rows(n_rows: int, size: int, rng: np.random.Generator) -> Array:
    """Draw at most `size` distinct row numbers, in increasing order."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, size, replace=False))


class _Holder:
    """Hides a function from Dask, which would otherwise copy it into each task."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


def _call(holder: _Holder, *chunks: Array) -> Any:
    return holder.function(*chunks)


def _row_chunks(X: Matrix, *aligned: Matrix) -> Iterator[tuple[Any, ...]]:
    """Yield each non-empty, full-width chunk of X with the same rows of the other arrays."""
    import dask.array as da

    sizes = X.chunks[0]
    columns = [
        da.asarray(array).rechunk((sizes, *array.shape[1:])).to_delayed().ravel()
        for array in (X, *aligned)
    ]
    return (chunks for size, chunks in zip(sizes, zip(*columns, strict=True), strict=True) if size)
