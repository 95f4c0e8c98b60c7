"""The communities that a fit ends with."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.linalg.partitions import number_by_size
from rmtlearn._core.models.graph import Graph, group_totals
from rmtlearn._core.typing import Array
from rmtlearn.graph._multilevel import modularity_of


@dataclass(frozen=True)
class Partition:
    """`linked` marks the nodes that have an edge, and `links` is the weight between communities."""

    nodes: Array
    linked: Array
    labels: Array
    membership: Array
    links: Array

    @classmethod
    def of(cls, graph: Graph, linked: Array, beliefs: Array) -> "Partition":
        """Drop the groups that no node prefers, number the rest by size, and add isolated nodes."""
        membership = np.empty((len(linked), beliefs.shape[1]))
        membership[linked] = beliefs
        membership[~linked] = beliefs.mean(axis=0) if linked.any() else 1
        preferred = membership.argmax(axis=1)
        labels = number_by_size(preferred)
        columns = np.empty(labels.max() + 1, int)
        columns[labels] = preferred
        membership = membership[:, columns]
        membership /= membership.sum(axis=1, keepdims=True)
        links = group_totals(graph.adjacency, labels).toarray()
        return cls(graph.nodes, linked, labels, membership, links)

    @property
    def count(self) -> int:
        return len(self.links)

    @property
    def confidence(self) -> Array:
        return self.membership.max(axis=1)

    @property
    def modularity(self) -> float:
        return modularity_of(self.links) if self.count > 1 else 0.0
