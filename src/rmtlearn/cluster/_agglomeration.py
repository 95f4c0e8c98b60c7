"""Clusters that are merged two at a time, the closest first."""

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.linalg.partitions import one_hot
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
        members = one_hot(self.labels, self.count, np.float32)
        self.sums = (members.T @ points).astype(np.float64)
        self.edges = np.eye(self.count) if graph is None else members.T @ (graph @ members)

    @property
    def count(self) -> int:
        return len(self.sizes)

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
        self.labels = np.where(self.labels == second, first, self.labels - (self.labels > second))
        self.sizes, self.sums = (_added(part, first, second) for part in (self.sizes, self.sums))
        self.edges = _added(_added(self.edges, first, second).T, first, second)


def _added(array: Array, first: int, second: int) -> Array:
    """The array with its row `second` added to its row `first`."""
    merged = np.delete(array, second, axis=0)
    merged[first] += array[second]
    return merged
