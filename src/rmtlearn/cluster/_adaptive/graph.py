"""The neighbor graph of the rows, and the low end of its Laplacian's spectrum."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.linalg.neighbors import nearest_neighbors
from rmtlearn._core.linalg.partitions import number_by_size, one_hot
from rmtlearn._core.typing import Array, Matrix

MEAN_DEGREE = 2.0
# Lighter edges than this hold nothing together, and would only stall Lanczos's method.
_NEGLIGIBLE_EDGE = 1e-4
_FEWEST_NEIGHBORS, _MOST_NEIGHBORS = 5, 15
# A dense solver is the quicker below this many rows for each eigenvector wanted.
_DENSE_ROWS_PER_VECTOR = 25


def neighbor_count(n_rows: int, n_clusters: int) -> int:
    """Few enough neighbors that a small cluster can hold all those of its rows."""
    return min(max(n_rows // n_clusters, _FEWEST_NEIGHBORS), _MOST_NEIGHBORS, n_rows // 3)


def votes(points: Matrix, n_neighbors: int) -> sparse.csr_array:
    """Let each row share one vote among its neighbors, fading to nothing at the farthest.

    The nearest quarter count alike, so that one near copy cannot take the whole vote.
    """
    columns, distances = nearest_neighbors(points, n_neighbors)
    distances = distances.astype(np.float64)
    weights = distances[:, -1:] - np.maximum(distances, distances[:, [n_neighbors // 4]])
    weights += 1e-6 * weights[:, :1] + 1e-300  # ties share equally
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(0, weights.size + 1, n_neighbors)
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(weights),) * 2)


def mutual_graph(directed: sparse.csr_array) -> sparse.csr_array:
    """Make votes symmetric in a way that favors rows which chose each other."""
    roots = directed.sqrt()
    graph = (roots + roots.T).power(2).tocsr()
    return graph * (MEAN_DEGREE * graph.shape[0] / graph.data.sum())


def pieces(graph: sparse.csr_array) -> Array:
    """Label the connected pieces of the graph, the largest first."""
    return number_by_size(connected_components(graph > _NEGLIGIBLE_EDGE, directed=False)[1])


def laplacian_eigenpairs(
    graph: sparse.csr_array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The lowest eigenvalues of the normalized Laplacian, ascending, and their vectors."""
    n = graph.shape[0]
    roots = np.sqrt(graph.sum(axis=1))
    affinity = sparse.diags_array(1 / roots) @ graph @ sparse.diags_array(1 / roots)
    if n <= _DENSE_ROWS_PER_VECTOR * count:
        values, vectors = top_eigenpairs(affinity.astype(np.float32).toarray(), count)
        return np.maximum(1 - values, 0), vectors

    # Lanczos's method misses repeated eigenvalues, so each piece's null vector is set by hand.
    piece = pieces(graph)
    flat = one_hot(piece, piece.max() + 1) * roots[:, None]
    flat /= np.linalg.norm(flat, axis=0)
    n_pieces = flat.shape[1]
    if n_pieces >= count:
        return np.zeros(n_pieces), flat
    deflated = LinearOperator((n, n), lambda v: affinity @ v - 2 * (flat @ (v @ flat)), dtype=float)
    start = rng.standard_normal(n)
    values, vectors = eigsh(deflated, count - n_pieces, which="LA", tol=1e-4, v0=start)
    values = np.append(np.zeros(n_pieces), np.maximum(1 - values[::-1], 0))
    return values, np.hstack([flat, vectors[:, ::-1]])
