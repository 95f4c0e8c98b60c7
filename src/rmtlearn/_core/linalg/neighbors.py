"""Squared distances between rows, and exact nearest neighbors found block by block."""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array, Matrix

# With this many groups for each entry wanted, two of those entries seldom share a group.
_GROUPS_PER_ENTRY = 4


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
    n_rows, width = distances.shape
    # The least entries of `count` groups of columns bound the answer, and few others pass that.
    n_groups = min(_GROUPS_PER_ENTRY * count, width)
    least = distances[:, : width - width % n_groups].reshape(n_rows, -1, n_groups).min(axis=1)
    bounds = np.partition(least, count - 1)[:, [count - 1]]
    rows, columns = np.divmod(np.flatnonzero(distances <= bounds), width)
    starts = np.searchsorted(rows, np.arange(n_rows))
    places = np.arange(len(rows)) - starts[rows]
    values = np.full((n_rows, places.max() + 1), np.inf, distances.dtype)
    values[rows, places] = distances[rows, columns]
    order = np.argsort(values, axis=1, kind="stable")[:, :count]
    return columns[starts[:, None] + order], np.take_along_axis(values, order, axis=1)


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
