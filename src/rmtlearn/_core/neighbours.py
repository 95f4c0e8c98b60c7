"""Squared distances between rows, and exact nearest neighbours found block by block."""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.blocks import row_slices
from rmtlearn._core.rows import squared_norms
from rmtlearn._core.typing import Array, Matrix


def squared_distances(rows: Matrix, others: Matrix | None = None) -> Array:
    """All squared distances between two sets of float rows. Centre dense rows first."""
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
    columns = np.argpartition(distances, count - 1, axis=1)[:, :count]
    values = np.take_along_axis(distances, columns, axis=1)
    order = np.argsort(values, axis=1)
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(values, order, axis=1)


def nearest_neighbours(
    reference: Matrix, count: int, queries: Matrix | None = None
) -> tuple[Array, Array]:
    """Return the indices of each query's nearest reference rows, and their squared distances.

    With no `queries`, the reference rows are the queries, and none is its own neighbour.
    """
    rows = reference if queries is None else queries
    found = []
    for block in row_slices(rows.shape[0], reference.shape[0]):
        whole = block.stop - block.start == rows.shape[0]
        distances = squared_distances(rows if whole else rows[block], reference)
        if queries is None:
            np.fill_diagonal(distances[:, block], np.inf)
        found.append(smallest_in_rows(distances, count))
    indices, values = zip(*found, strict=True)
    return np.vstack(indices), np.vstack(values)
