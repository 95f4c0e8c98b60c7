"""From whatever holds a graph to the weights that the methods work on."""

import sys
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from rmtlearn._core.data.validation import refuse_ragged
from rmtlearn._core.models.graph import Graph, undirected, with_entries
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array

# Single precision must still hold the fourth power of a weight.
_LIGHTEST = 1e-6


def as_graph(graph: Any) -> Graph:
    """Check a matrix, a DataFrame, a NetworkX graph or a `Graph`, and note what was cleaned."""
    matrix, nodes = _matrix_and_nodes(graph)
    refuse_ragged(matrix, "the graph")
    matrix = sparse.csr_array(check_array(matrix, accept_sparse="csr", input_name="graph"))
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"An adjacency matrix must be square; got {matrix.shape[0]:,} × {matrix.shape[1]:,}. "
            "For a list of edges, use rmtlearn.io.read_graph or networkx.from_edgelist."
        )
    if matrix.nnz and matrix.data.min() < 0:
        raise ValueError(
            f"Negative values in data: an edge weight is {matrix.data.min():g}. Drop the negative "
            "edges, or take absolute values."
        )
    adjacency, notes = undirected(matrix), []
    loops = matrix.diagonal()
    if loops.any():
        notes.append(f"{count_of(np.sum(loops > 0), 'loop')} left out.")
    if adjacency.sum() + loops.sum() > (1 + 1e-9) * matrix.sum(dtype=float):
        notes.append("Directions are ignored: each pair has the greater of its two weights.")
    return Graph(adjacency, np.arange(len(loops)) if nodes is None else nodes, tuple(notes))


def working_weights(adjacency: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
    """Return the weights between the nodes that have an edge, and which nodes those are.

    Weights are taken on a log scale, so that a few heavy edges cannot pass for communities, and
    in the unit for which they vary as counts of edges would (Σw² = Σw).
    """
    weights = np.ones(adjacency.nnz, np.float32)
    if adjacency.nnz and np.ptp(adjacency.data) > 0:
        logs = np.logaddexp(0, np.log(adjacency.data) - np.log(np.median(adjacency.data)))
        weights[:] = np.maximum(logs * (logs.sum() / (logs @ logs)), _LIGHTEST)
    linked = np.diff(adjacency.indptr) > 0
    if linked.all():
        return with_entries(adjacency, weights), linked
    places = (np.cumsum(linked) - 1).astype(adjacency.indices.dtype)
    starts = adjacency.indptr[np.append(linked, True)]
    shape = (len(starts) - 1,) * 2
    return sparse.csr_array((weights, places[adjacency.indices], starts), shape=shape), linked


def _matrix_and_nodes(graph: Any) -> tuple[Any, Array | None]:
    if isinstance(graph, Graph):
        return graph.adjacency, graph.nodes
    networkx = sys.modules.get("networkx")
    if networkx and isinstance(graph, networkx.Graph):
        if not len(graph):
            raise ValueError("The graph has no nodes.")
        nodes = np.fromiter(graph, dtype=object, count=len(graph))
        return networkx.to_scipy_sparse_array(graph, dtype=float), nodes
    if hasattr(graph, "reindex") and graph.ndim == 2 and graph.shape[0] == graph.shape[1]:
        if graph.columns.is_unique and set(graph.columns) == set(graph.index):
            graph = graph.reindex(columns=graph.index)
        return graph, np.asarray(graph.index)
    return graph, None
