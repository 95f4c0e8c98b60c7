"""A matrix of counts with each row's batch, read as sparse blocks wherever it is kept."""

import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from rmtlearn._core.data.blocks import is_lazy, row_slices, with_known_shape
from rmtlearn._core.data.validation import check_matrix
from rmtlearn._core.reporting.pulse import Pulse
from rmtlearn._core.typing import Array, Matrix

NO_BATCH = ""
NOT_WHOLE = (
    "Some values are not whole numbers. Estimated counts will do, but if these were normalized or "
    "logged, give the raw counts instead; an h5ad may keep them in a layer."
)
_FEWEST_CELLS = 3
# Blocks are sized as if a sparse matrix on disk had the first share of its entries stored, and
# any sparse matrix at least the second.
_USUAL_FILL, _LEAST_FILL = 1 / 8, 1 / 32


@dataclass(frozen=True)
class Counts:
    """Cells by genes. Row i belongs to the batch `batches[codes[i]]`.

    X is a CSR array, a Dask array, or anything that reads a slice of rows from disk. The functions
    given to `sum` and `map` receive a CSR block, its codes, and its rows of the `aligned` arrays.
    """

    X: Matrix
    batches: Array
    codes: Array

    @classmethod
    def checked(cls, estimator: BaseEstimator, X: Matrix, batch: Any, *, fitting: bool) -> "Counts":
        """Check what a user passed, and record or compare its feature names."""
        X, names, batch = _unwrapped(X if fitting else _in_fitted_order(estimator, X), batch)
        if is_lazy(X) or _is_on_disk(X):
            X = _checked_unread(X)
            if not fitting:
                check_is_fitted(estimator)
            names = X if names is None else names
        else:
            checker = estimator if names is None else BaseEstimator()
            X = check_matrix(checker, X, fitting=fitting or names is not None, sparse=True)
            X = _as_csr(X)
        if names is not None:
            validate_data(estimator, names, reset=fitting, skip_check_array=True)
        if fitting and (X.shape[0] < _FEWEST_CELLS or X.shape[1] < 2):
            raise ValueError(
                f"X has {X.shape[0]} sample(s) and {X.shape[1]} feature(s); at least "
                f"{_FEWEST_CELLS} and 2 are needed."
            )
        return cls(X, *_encoded(batch, X.shape[0]))

    def sum(self, summarize: Callable[..., tuple[Any, ...]], *aligned: Array) -> tuple[Any, ...]:
        """Add up the tuples that `summarize` returns for the blocks; lists are joined in order."""
        of_strip = functools.partial(_sum, summarize)
        if not is_lazy(self.X):
            return of_strip(self.X, self.codes, *aligned, pulse=Pulse())

        from rmtlearn._core.data.lazy import reduce_strips

        return reduce_strips(of_strip, _add, self.X, self.codes, *aligned, least=0)

    def map(self, function: Callable[..., Array]) -> Matrix:
        """Stack the results for the blocks; lazily for a Dask array."""
        of_strip = functools.partial(_map, function, len(self.batches))
        if not is_lazy(self.X):
            return of_strip(self.X, self.codes, pulse=Pulse())

        from rmtlearn._core.data.lazy import map_strips

        return map_strips(of_strip, self.X, self.codes)

    def take(self, rows: Array) -> "Counts":
        """Bring some rows, in increasing order, into memory."""
        wanted = np.isin(np.arange(len(self.codes)), rows)
        (parts,) = self.sum(lambda block, _, kept: ([block[kept]],), wanted)
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Counts(sparse.vstack(parts, format="csr"), self.batches[present], codes)


def by_batch(block: Matrix, codes: Array) -> Iterator[tuple[int, Any, Matrix]]:
    """Yield each batch that a block holds, with the index of its rows and those rows."""
    present = np.unique(codes)
    for batch in present:
        rows = slice(None) if len(present) == 1 else np.flatnonzero(codes == batch)
        yield batch, rows, block if len(present) == 1 else block[rows]


def batch_sums(codes: Array, n_batches: int, weights: Array | None = None) -> sparse.csr_array:
    """The matrix that sums rows within each batch."""
    weights = np.ones(len(codes)) if weights is None else weights
    return sparse.csr_array((weights, (codes, np.arange(len(codes)))), (n_batches, len(codes)))


def _in_fitted_order(estimator: BaseEstimator, X: Matrix) -> Matrix:
    """Pick from an AnnData in memory the genes of the fit, if it has them all."""
    fitted = getattr(estimator, "feature_names_in_", None)
    if fitted is None or not hasattr(X, "var_names") or X.isbacked or not X.var_names.is_unique:
        return X
    places = X.var_names.get_indexer(fitted)
    return X if places.min() < 0 or np.array_equal(X.var_names, fitted) else X[:, places]


def _unwrapped(X: Matrix, batch: Any) -> tuple[Matrix, Any, Any]:
    """Take from an AnnData its matrix, an empty frame with its genes as columns, and the batch."""
    if not hasattr(X, "var_names"):
        if isinstance(batch, str):
            raise ValueError(f"batch must give each row's batch; {batch!r} needs an AnnData.")
        return X, None, batch
    if isinstance(batch, str) and batch not in X.obs:
        raise ValueError(f"obs has no column {batch!r}; it has {list(X.obs)}.")
    if X.X is None:
        raise ValueError("The AnnData has no X; pass one of its layers.")
    names = X.var.iloc[:, :0].T if X.var_names.is_unique else None
    return X.X, names, X.obs[batch] if isinstance(batch, str) else batch


def _is_on_disk(X: Matrix) -> bool:
    """Whether X is a memory map, an array of h5py or Zarr, or anndata's sparse matrix in either."""
    stores = ("h5py.", "zarr.", "anndata._core.sparse_dataset")
    return isinstance(X, np.memmap) or type(X).__module__.startswith(stores)


def _checked_unread(X: Matrix) -> Matrix:
    if len(X.shape) != 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"X must be a matrix of counts; got {len(X.shape)} axes of {X.dtype}.")
    if getattr(X, "format", None) == "csc":
        raise ValueError(
            "The matrix is stored by columns (CSC), so its rows cannot be read in blocks. Load it "
            "into memory, or save it again as CSR."
        )
    return with_known_shape(X)


def _encoded(batch: Any, n_rows: int) -> tuple[Array, Array]:
    if batch is None:
        return np.array([NO_BATCH]), np.zeros(n_rows, int)

    import pandas as pd

    labels = np.asarray(batch)
    if labels.shape != (n_rows,):
        raise ValueError(f"batch has shape {labels.shape}; expected one label a row, ({n_rows},).")
    codes, levels = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(f"The batch of {np.sum(codes < 0):,} of the rows is missing.")
    # A file gives 1.0 where an array has 1.
    names = [str(level).removesuffix(".0" * isinstance(level, float)) for level in levels]
    batches, order = np.unique(names, return_inverse=True)
    return batches, order[codes]


def _as_csr(block: Matrix) -> sparse.csr_array:
    block = sparse.csr_array(block)
    if not block.has_canonical_format:
        block = block.copy()
        block.sum_duplicates()
    return block


def _blocks(X: Matrix, aligned: tuple[Array, ...], pulse: Pulse | None) -> Iterator[list[Matrix]]:
    n, p = X.shape
    stored = (
        X.nnz / max(n, 1) if sparse.issparse(X) else p * _USUAL_FILL if hasattr(X, "format") else p
    )
    for rows in row_slices(n, int(max(stored, p * _LEAST_FILL))):
        if pulse:
            pulse(f"{rows.start / n:.0%} of this pass is done")
        block = _csr_rows(X, rows) if isinstance(X, sparse.csr_array) else _as_csr(X[rows])
        if not np.isfinite(block.data.max(initial=0)):
            raise ValueError("Input X contains NaN or infinity.")
        if block.data.min(initial=0) < 0:
            raise ValueError(
                "Negative values in data that should be raw counts. If they were scaled or "
                "centered, give the counts that they came from."
            )
        yield [block, *(array[rows] for array in aligned)]


def _csr_rows(X: sparse.csr_array, rows: slice) -> sparse.csr_array:
    """X[rows], several times faster than SciPy's slicing, which also searches the columns."""
    starts = X.indptr[rows.start : rows.stop + 1]
    stored = slice(starts[0], starts[-1])
    parts = (X.data[stored], X.indices[stored], starts - starts[0])
    block = sparse.csr_array(parts, shape=(len(starts) - 1, X.shape[1]))
    return block if X.has_canonical_format else _as_csr(block)


def with_values(block: sparse.csr_array, values: Array) -> sparse.csr_array:
    """The block with other stored values, sharing its indices."""
    return sparse.csr_array((values, block.indices, block.indptr), shape=block.shape)


def _add(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(operator.add, first, second))


def _sum(
    summarize: Callable[..., Any], X: Matrix, *aligned: Array, pulse: Pulse | None = None
) -> tuple[Any, ...]:
    return functools.reduce(_add, (summarize(*parts) for parts in _blocks(X, aligned, pulse)))


def _map(
    function: Callable[..., Array],
    n_batches: int,
    X: Matrix,
    codes: Array,
    pulse: Pulse | None = None,
) -> Array:
    result, done = np.empty(0), 0
    # Dask's trial run, to learn the result's shape, passes a code of 1.
    for block, its_codes in _blocks(X, (codes % n_batches,), pulse):
        part = function(block, its_codes)
        if not done:
            result = np.empty((X.shape[0], *part.shape[1:]), part.dtype)
        result[done : (done := done + len(part))] = part
    return result
