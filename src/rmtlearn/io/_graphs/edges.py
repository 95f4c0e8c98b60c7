"""The edges as a file lists them, and the simple undirected graph that they make."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.models.graph import Graph, undirected
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.io._names import quoted


@dataclass(frozen=True)
class Edges:
    """`ends` is (n_edges, 2), of places in `nodes`. `form` says what kind of file held them."""

    form: str
    nodes: Array
    ends: Array
    weights: Array | None = None
    directed: bool | None = None  # None if the format does not say
    notes: tuple[str, ...] = ()

    @classmethod
    def of_matrix(cls, form: str, matrix: Matrix, nodes: Array | None = None) -> "Edges":
        """The entries of a square matrix. Nodes are numbered from 1 unless they are named."""
        entries = sparse.coo_array(matrix)
        nodes = np.arange(1, matrix.shape[0] + 1).astype(str) if nodes is None else nodes
        return cls(form, nodes.astype(object), np.column_stack(entries.coords), entries.data)

    def to_graph(self, name: str, *, weighted: bool) -> Graph:
        """Drop loops, merge repeats and ignore directions, and say so in the graph's notes."""
        if not len(self.nodes):
            raise ValueError(f"{name} holds no nodes.")
        weights = self._checked_weights(name) if weighted else None
        loops = self.ends[:, 0] == self.ends[:, 1]
        weightless = ~loops & (False if self.weights is None else self.weights == 0)
        kept = ~loops & ~weightless
        entries = np.ones(kept.sum()) if weights is None else weights[kept]
        arcs = sparse.csr_array((entries, tuple(self.ends[kept].T)), shape=2 * self.nodes.shape)
        if weights is None:
            arcs.data[:] = 1
        elif not np.isfinite(arcs.data).all():
            raise ValueError(f"{name} has weights too large to add up.")
        adjacency = undirected(arcs)
        n_edges = adjacency.nnz // 2
        size = f"{count_of(len(self.nodes), 'node')} and {count_of(n_edges, 'edge')}"
        unit = "no weights" if weights is None else f"a total weight of {adjacency.sum() / 2:,.7g}"
        notes = [f"Read {name} as {self.form}: {size}, with {unit}.", *self.notes]
        if loops.any():
            notes.append(f"Dropped {count_of(loops.sum(), 'loop')} from a node to itself.")
        if weightless.any():
            notes.append(f"Dropped {count_of(weightless.sum(), 'edge')} of weight 0.")
        if n_repeats := len(entries) - arcs.nnz:
            how = "" if weights is None else ", adding up their weights"
            notes.append(f"Merged {count_of(n_repeats, 'repeated edge')}{how}.")
        if n_mutual := arcs.nnz - n_edges:
            how = "" if weights is None else ", at the greater weight"
            notes.append(f"Merged {count_of(n_mutual, 'pair')} listed in both directions{how}.")
        if self.directed or (self.directed is None and 0 < n_mutual < n_edges):
            notes.append("Ignored the directions of the edges.")
        return Graph(adjacency, self.nodes, tuple(notes))

    def _checked_weights(self, name: str) -> Array | None:
        """The weights, or None if they are all 1."""
        if self.weights is None or (self.weights == 1).all():
            return None
        bad = np.flatnonzero(~(np.isfinite(self.weights) & (self.weights >= 0)))
        if len(bad):
            source, target = map(quoted, self.nodes[self.ends[bad[0]]])
            raise ValueError(
                f"{name}: the edge from {source} to {target} has the weight "
                f"{self.weights[bad[0]]:g}, and weights must be finite and not negative. Remove "
                "such edges, or ignore the weights with --unweighted."
            )
        return self.weights.astype(float)
