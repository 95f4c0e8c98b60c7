"""Clusters that are merged two at a time, the closest first."""

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.typing import Array

# The centers' distance counts this little beside the edges, so it only orders unlinked clusters.
_TIE_BREAK = 1e-9


class Agglomeration:
    """A partition of points, with the sums that say how close its clusters are.

    Closeness is the weight of the graph's edges between two clusters over what chance would give
    them (Bonald et al., 2018). With no graph, it falls with the distance between their centers.
    """

    def __init__(self, points: Array, graph: sparse.csr_array | None, labels: Array) -> None:
        self.labels = np.unique_inverse(labels).inverse_indices
        self.sizes = np.bincount(self.labels)
        rows = np.arange(len(labels))
        members = sparse.csr_array((np.ones(len(rows)), (self.labels, rows)))
        self.sums = members @ points
        self.edges = np.eye(self.count)
        if graph is not None:
            self.edges = (members @ graph @ members.T).toarray()

    @property
    def count(self) -> int:
        return len(self.sizes)

    def rows(self, cluster: int) -> Array:
        return np.flatnonzero(self.labels == cluster)

    def link(self, first: int, second: int) -> float:
        """The shares of two clusters' edges that lead to each other, added."""
        return float(self.edges[first, second] * (1 / self.edges[[first, second]].sum(1)).sum())

    def closeness(self) -> Array:
        """A positive number for each pair of clusters, and 0 on the diagonal."""
        volumes = self.edges.sum(axis=1)
        centers = self.sums / self.sizes[:, None]
        distances = squared_distances(centers - centers.mean(axis=0))
        closeness = self.edges * volumes.sum() / np.outer(volumes, volumes)
        closeness += _TIE_BREAK / (1 + distances / (distances.max() or 1))
        np.fill_diagonal(closeness, 0)
        return closeness

    def closest_pairs(self, n_neighbors: int = 1) -> list[tuple[int, int]]:
        """Each cluster with its closest others, as (lower, higher) numbers, the closest first."""
        closeness = self.closeness()
        neighbors = np.argsort(-closeness, axis=1)[:, : min(n_neighbors, self.count - 1)]
        is_chosen = np.zeros(closeness.shape, dtype=bool)
        np.put_along_axis(is_chosen, neighbors, True, axis=1)
        pairs = np.argwhere(np.triu(is_chosen | is_chosen.T))
        order = np.argsort(-closeness[tuple(pairs.T)], kind="stable")
        return [(first, second) for first, second in pairs[order].tolist()]

    def merge(self, first: int, second: int) -> None:
        """Give cluster `second` to the lower-numbered `first`, and close up the numbers."""
        moved = np.arange(self.count) - (np.arange(self.count) > second)
        moved[second] = first
        merging = np.eye(self.count - 1)[moved].T
        self.labels = moved[self.labels]
        self.sizes, self.sums = np.bincount(self.labels), merging @ self.sums
        self.edges = merging @ self.edges @ merging.T
