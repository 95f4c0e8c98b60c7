"""The neighbor graph of the rows, and Poisson learning on it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.neighbors import nearest_neighbors, smallest_in_rows
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.semi_supervised._labels import balanced_sources

# The weight of an edge falls by this power of e from a row to its farthest neighbor.
_WEIGHT_DECAY = 4
# Few enough rows for their cosines to stay in the cache.
_BLOCK_ROWS = 128
# Relative residual at which conjugate gradients stop; the result is only a first guess.
_TOLERANCE, _MAX_STEPS = 1e-2, 1000
_TINY = np.finfo(np.float32).tiny


def neighbor_weights(rows: Matrix, queries: Matrix | None = None) -> sparse.csr_array:
    """Weights from each query, by default each row, to its nearest rows."""
    n_rows = rows.shape[0]
    return _weights(*nearest_neighbors(rows, _n_neighbors(n_rows), queries), n_rows)


def angle_weights(opposites: Callable[[slice], Array], n_rows: int) -> sparse.csr_array:
    """Weights from each row to those at the smallest angle, given −cosines for a block of rows."""
    found = []
    for start in range(0, n_rows, _BLOCK_ROWS):
        block = opposites(slice(start, start + _BLOCK_ROWS))
        np.fill_diagonal(block[:, start:], np.inf)
        found.append(smallest_in_rows(block, _n_neighbors(n_rows)))
    neighbors, values = map(np.vstack, zip(*found, strict=True))
    return _weights(neighbors, np.maximum(1 + values, 0), n_rows)


def poisson_scores(
    graph: sparse.csr_array, one_hot: Array, weights: Array, damping: float
) -> Array:
    """Solve ((1 + damping)·D − W) F = sources, for every label set (Calder et al., 2020).

    The damping keeps the scores finite on a part of the graph that has no label.
    """
    scale = ((1 + damping) * graph.sum(axis=1)) ** -0.5
    walk = graph.copy()
    walk.data *= np.repeat(scale, np.diff(walk.indptr)) * scale[walk.indices]
    sources = (balanced_sources(one_hot * weights.astype(one_hot.dtype)) * scale).reshape(
        -1, len(scale)
    )
    solution = _conjugate_gradients(walk, np.ascontiguousarray(sources.T))
    # The peak at each source would swamp the spread of the other rows.
    return solution.T.reshape(one_hot.shape) * (scale * (1 - one_hot.sum(axis=1, keepdims=True)))


def _conjugate_gradients(walk: sparse.csr_array, sources: Array) -> Array:
    """Solve (I − walk) F = sources for all columns at once, which SciPy's solver cannot."""
    solution, residual, direction = np.zeros_like(sources), sources.copy(), sources.copy()
    error = np.vdot(residual, residual)
    goal = _TOLERANCE**2 * error
    for _ in range(_MAX_STEPS):
        image = direction - walk @ direction
        step = error / np.vdot(direction, image)
        solution += step * direction
        residual -= step * image
        error, previous = np.vdot(residual, residual), error
        if error <= goal:
            break
        direction *= error / previous
        direction += residual
    return solution


def _n_neighbors(n_rows: int) -> int:
    # Ten would reach across the classes of a small set.
    return min(10 if n_rows > 200 else 5, n_rows - 1)


def _weights(neighbors: Array, distances: Array, n_rows: int) -> sparse.csr_array:
    weights = np.exp(-_WEIGHT_DECAY * (distances / np.maximum(distances[:, -1:], _TINY)))
    starts = np.arange(0, weights.size + 1, weights.shape[1])
    return sparse.csr_array((weights.ravel(), neighbors.ravel(), starts), (len(weights), n_rows))
