"""An undirected graph with named nodes, and the cleaning that makes a matrix one."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class Graph:
    """What `read_graph` returns, and `CommunityDetection.fit` takes as it is.

    Attributes
    ----------
    adjacency : sparse array of shape (n_nodes, n_nodes)
        The weight of each edge. It is symmetric, with an empty diagonal.
    nodes : array of str
        Each node's name as the file spelled it, in the order of first appearance.
    notes : tuple of str
        How the file was read.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy import sparse
    >>> from rmtlearn.io import Graph
    >>> graph = Graph(sparse.csr_array([[0, 2], [2, 0]]), np.array(["Ann", "Bo"]))
    >>> graph.n_nodes, graph.n_edges
    (2, 1)
    """

    adjacency: sparse.csr_array
    nodes: Array
    notes: tuple[str, ...] = ()

    @property
    def n_nodes(self) -> int:
        """The number of nodes, isolated ones included."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of linked pairs."""
        return self.adjacency.nnz // 2


def undirected(matrix: Matrix) -> sparse.csr_array:
    """A sorted copy without loops or stored zeros, with the heavier direction of each pair."""
    adjacency = sparse.csr_array(matrix, dtype=np.float64)
    adjacency = adjacency.maximum(adjacency.T)
    if adjacency.diagonal().any():
        adjacency = adjacency - sparse.diags_array(adjacency.diagonal())
    adjacency.sort_indices()
    # Narrow indices halve the memory that every product with the matrix has to read.
    if max(adjacency.nnz, adjacency.shape[0]) <= np.iinfo(np.int32).max:
        adjacency.indices, adjacency.indptr = sparse.safely_cast_index_arrays(adjacency)
    return adjacency


def with_entries(matrix: sparse.csr_array, entries: Array) -> sparse.csr_array:
    """The matrix with the same edges and other weights; the indices are shared."""
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)


def group_totals(matrix: sparse.csr_array, groups: Array) -> sparse.coo_array:
    """Sum the entries over each pair of groups. The adding is done by `toarray` or `tocsr`."""
    groups = groups.astype(matrix.indices.dtype)
    pairs = np.repeat(groups, np.diff(matrix.indptr)), groups.take(matrix.indices)
    shape = (int(groups.max()) + 1,) * 2
    return sparse.coo_array((matrix.data.astype(float, copy=False), pairs), shape=shape)


def scaled(matrix: sparse.csr_array, scale: Array) -> sparse.csr_array:
    """diag(scale)·matrix·diag(scale), with the indices shared."""
    factors = np.repeat(scale, np.diff(matrix.indptr)) * scale.take(matrix.indices)
    return with_entries(matrix, matrix.data * factors)
