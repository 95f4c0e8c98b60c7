"""Views of the rows that use no labels, and the search for repeated rows. Sparse stays sparse."""

import hashlib

import numpy as np
from scipy import sparse

from rmtlearn._core.blocks import map_rows
from rmtlearn._core.typing import Array, Matrix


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
    root = np.sqrt(np.abs(X))
    return np.copysign(root, X, out=root)


def distinct_rows(X: Matrix) -> tuple[Array, Array]:
    """Return the first index of each distinct row, and for every row its place in that list."""
    if not sparse.issparse(X) and len(np.unique(map_rows(_checksums, X))) == len(X):
        return np.arange(len(X)), np.arange(len(X))
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        contents = (X.indices[span].tobytes() + X.data[span].tobytes() for span in spans)
    else:
        contents = ((row + 0).tobytes() for row in X)  # adding 0 turns -0.0 into 0.0
    places: dict[bytes, int] = {}
    inverse = np.array(
        [places.setdefault(hashlib.sha256(row).digest(), len(places)) for row in contents]
    )
    return np.unique(inverse, return_index=True)[1], inverse


def _checksums(block: Array) -> Array:
    """A quick 64-bit sum of each row's bits; exact, so equal rows get equal sums."""
    with np.errstate(over="ignore"):
        bits = (block.real.astype(np.float32) + 0).view(np.uint32)
    weights = np.random.default_rng(0).integers(2**63, size=block.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", bits, weights)
