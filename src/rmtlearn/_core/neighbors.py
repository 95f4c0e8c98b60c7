"""Squared distances between rows, and exact nearest neighbors found block by block."""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.blocks import row_slices
from rmtlearn._core.rows import squared_norms
from rmtlearn._core.typing import Array, Matrix

# Selecting makes an index for every cell, which is quick only while those stay in the cache.
_CACHED_CELLS = 2**16


def squared_distances(rows: Matrix, others: Matrix | None = None) -> Array:
    """All squared distances between two sets of float rows. Center dense rows first."""
    others = rows if others is None else others
    distances = safe_sparse_dot(rows, others.T, dense_output=True)
    distances *= -2
    distances += squared_norms(rows)[:, None]
    distances += squared_norms(others)
    if others is rows:
        np.fill_diagonal(distances, 0)
    return np.maximum(distances, 0, out=distances)


def smallest_in_rows(distances: Array, count: int) -> tuple[Array, Array]:
    """Return the columns and the values of each row's `count` smallest entries, ascending."""
    parts = np.array_split(distances, 1 + distances.size // _CACHED_CELLS)
    columns = np.vstack([np.argpartition(part, count - 1)[:, :count].copy() for part in parts])
    values = np.take_along_axis(distances, columns, axis=1)
    order = np.argsort(values, axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(values, order, axis=1)


def nearest_neighbors(
    reference: Matrix, count: int, queries: Matrix | None = None
) -> tuple[Array, Array]:
    """Return the indices of each query's nearest reference rows, and their squared distances.

    With no `queries`, the reference rows are the queries, and none is its own neighbor.
    """
    rows = reference if queries is None else queries
    halves = squared_norms(reference) / 2
    found = []
    for block in row_slices(rows.shape[0], reference.shape[0]):
        whole = block.stop - block.start == rows.shape[0]  # then BLAS can use the symmetry
        # Half the distance, less the query's own part, ranks the neighbors just as well.
        keys = safe_sparse_dot(rows if whole else rows[block], reference.T, dense_output=True)
        np.subtract(halves, keys, out=keys)
        if queries is None:
            np.fill_diagonal(keys[:, block], np.inf)
        found.append(smallest_in_rows(keys, count))
    indices, keys = map(np.vstack, zip(*found, strict=True))
    return indices, np.maximum(2 * keys + squared_norms(rows)[:, None], 0)
