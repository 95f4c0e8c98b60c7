"""Work on a matrix by blocks: the one place that knows arrays, memory maps and Dask apart.

A block reaches the caller's function as a NumPy array, or as a CSR array if the matrix is sparse.
Blocks are views where possible, so the function must not write to them. For Dask, it must pickle.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from rmtlearn._core.reporting.pulse import Pulse
from rmtlearn._core.typing import Array, Matrix

_Result = TypeVar("_Result")

# 32 MB of float64: large enough for BLAS to run at full speed, small beside any data set.
_BLOCK_CELLS = 2**22


def is_lazy(X: Matrix) -> bool:
    """Whether X is a Dask array. Dask is not imported to find out."""
    dask_array = sys.modules.get("dask.array")
    return dask_array is not None and isinstance(X, dask_array.Array)


def dense(block: Matrix, dtype: DTypeLike = np.float64) -> Array:
    """Return a block as a NumPy array of `dtype`, copying only if it is not one."""
    return np.asarray(block.toarray() if sparse.issparse(block) else block, dtype=dtype)


def with_known_shape(X: Matrix) -> Matrix:
    """Return X with its chunks measured, which takes a pass if it is a filtered Dask array."""
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X


def row_slices(n_rows: int, width: int) -> Iterator[slice]:
    """Cut the rows so that a block with `width` columns stays small."""
    step = _block_rows(width)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def reduce_rows(
    summarize: Callable[..., _Result],
    merge: Callable[[_Result, _Result], _Result],
    X: Matrix,
    *aligned: Matrix,
    width: int = 0,
) -> _Result:
    """Apply `summarize(X_block, *aligned_blocks)` to every row block, and merge in row order.

    `width` is the number of columns that `summarize` builds, where that exceeds those of X. The
    `aligned` arrays are in memory.
    """
    width = max(X.shape[1], width)
    if not is_lazy(X):
        return _reduce(summarize, merge, width, X, *aligned, pulse=Pulse())

    from rmtlearn._core.data.lazy import reduce_strips

    of_strip = functools.partial(_reduce, summarize, merge, width)
    # A chunk with fewer rows than columns can be smaller than its summary.
    least = min(width, _block_rows(width))
    return reduce_strips(of_strip, merge, with_known_shape(X), *aligned, least=least)


def map_rows(function: Callable[..., Array], X: Matrix, *aligned: Matrix, width: int = 0) -> Matrix:
    """Stack `function(X_block, *aligned_blocks)` over the row blocks; lazily for a Dask array."""
    width = max(X.shape[1], width)
    if not is_lazy(X):
        return _map(function, width, X, *aligned, pulse=Pulse())

    from rmtlearn._core.data.lazy import map_strips

    return map_strips(functools.partial(_map, function, width), X, *aligned)


def take_rows(X: Matrix, rows: Array) -> Matrix:
    """Bring the given rows into memory."""
    return gather(X[rows])


def gather(X: Matrix) -> Matrix:
    """Bring all of X into memory. For what is small by nature, such as a column of labels."""
    if not is_lazy(X):
        return X

    from rmtlearn._core.data.lazy import compute

    return compute(X)


def sample_rows(n_rows: int, size: int, rng: np.random.Generator) -> Array:
    """Draw at most `size` distinct row numbers, in increasing order."""
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(rng.choice(n_rows, size, replace=False))


def _block_rows(width: int) -> int:
    return max(1, _BLOCK_CELLS // max(width, 1))


def _blocks(
    arrays: tuple[Matrix, ...], width: int, pulse: Pulse | None
) -> Iterator[tuple[slice, list[Matrix]]]:
    n_rows = arrays[0].shape[0]
    for rows in row_slices(n_rows, width):
        if pulse:
            pulse(f"{rows.start / n_rows:.0%} of this pass is done")
        yield rows, [array[rows] for array in arrays]


def _reduce(
    summarize: Callable[..., _Result],
    merge: Callable[[_Result, _Result], _Result],
    width: int,
    *arrays: Matrix,
    pulse: Pulse | None = None,
) -> _Result:
    parts = (summarize(*blocks) for _, blocks in _blocks(arrays, width, pulse))
    return functools.reduce(merge, parts)


def _map(
    function: Callable[..., Array], width: int, *arrays: Matrix, pulse: Pulse | None = None
) -> Matrix:
    n_rows, result = arrays[0].shape[0], None
    for rows, blocks in _blocks(arrays, width, pulse):
        part = function(*blocks)
        if len(part) == n_rows:
            return part
        if result is None:
            result = np.empty((n_rows, *part.shape[1:]), part.dtype)
        result[rows] = part
    return result
