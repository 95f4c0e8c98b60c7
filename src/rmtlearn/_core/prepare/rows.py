"""Views of the rows that use no labels, and the search for repeated rows. Sparse stays sparse."""

import hashlib
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.typing import Array, Matrix

_ROUNDING = 1e-11


def squared_norms(X: Matrix) -> Array:
    """The squared length of each row."""
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def unit_rows(X: Matrix) -> Matrix:
    """Scale each row of a float matrix to length 1; a row of zeros stays as it is."""
    norms = np.sqrt(squared_norms(X))
    norms[norms == 0] = 1
    return sparse.diags_array(1 / norms) @ X if sparse.issparse(X) else X / norms[:, None]


def signed_root(X: Matrix) -> Matrix:
    """Take sign(x)·√|x| of each cell, which evens out the variance of counts and intensities."""
    if sparse.issparse(X):
        return sparse.csr_array((signed_root(X.data), X.indices, X.indptr), shape=X.shape)
    if X.min(initial=0) >= 0:
        return np.sqrt(X)
    root = np.sqrt(np.abs(X))
    return np.copysign(root, X, out=root)


def distinct_rows(X: Matrix) -> tuple[Array, Array]:
    """Return the first index of each distinct row, and for every row its place in that list."""
    originals, suspects = np.arange(X.shape[0]), _nearly_tied(X)
    seen: dict[bytes, int] = {}
    for index, content in zip(suspects, _contents(X, suspects), strict=True):
        originals[index] = seen.setdefault(hashlib.sha256(content).digest(), index)
    return np.unique_inverse(originals)


def _contents(X: Matrix, rows: Array) -> Iterator[bytes]:
    if not sparse.issparse(X):
        return ((X[row] + 0).tobytes() for row in rows)  # adding 0 turns -0.0 into 0.0
    some = sparse.csr_array(X[rows])
    some.sum_duplicates()
    some.eliminate_zeros()
    spans = map(slice, some.indptr[:-1], some.indptr[1:])
    return (some.indices[span].tobytes() + some.data[span].tobytes() for span in spans)


def _nearly_tied(X: Matrix) -> Array:
    """The rows that may have a copy, since another has their projection but for rounding."""
    direction = np.random.default_rng(0).standard_normal(X.shape[1]) / X.shape[1]
    keys = np.concatenate([(X[rows] @ direction).real for rows in row_slices(*X.shape)])
    order = np.argsort(keys)
    tied = np.flatnonzero(np.diff(keys[order]) <= _ROUNDING * np.abs(keys).max())
    return np.union1d(order[tied], order[tied + 1])
