"""Connected components that chance would not have cut off, and so are communities of their own.

The spectrum misses one that is much sparser than the rest of the graph.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class Pieces:
    """The `count` components of a graph, of which `n_apart` stand apart.

    `ranks` numbers those from the largest, for each node; the nodes of all others get `n_apart`.
    `p_value` tests the least likely one beside the largest.
    """

    count: int
    n_apart: int
    ranks: Array
    p_value: float

    @classmethod
    def of(cls, weights: sparse.csr_array, most: int, significance: float) -> "Pieces":
        """Test each component of a graph with no isolated node, and keep the `most` largest."""
        count, pieces = connected_components(weights, connection="strong")
        sizes, volumes = np.bincount(pieces), np.bincount(pieces, np.diff(weights.indptr))
        # Of all sets of so many nodes, how many would random wiring leave with no link out?
        log_expected = (
            _log_choose(len(pieces), sizes)
            + _log_choose(weights.nnz / 2, volumes / 2)
            - _log_choose(weights.nnz, volumes)
        )
        by_size = np.argsort(-volumes, kind="stable")
        others = by_size[1:][log_expected[by_size[1:]] < np.log(significance)]
        apart = np.append(by_size[:1], others)[:most]
        ranks = np.full(count, len(apart))
        ranks[apart] = np.arange(len(apart))
        return cls(count, len(apart), ranks[pieces], np.exp(log_expected[others].min(initial=0)))

    def count_missed(self, vectors: Array) -> int:
        """How many of those that stand apart have none of these eigenvectors to themselves."""
        if self.n_apart < 2:
            return 0
        shares = np.bincount(self.ranks, np.sum(vectors**2, axis=1))[: self.n_apart]
        return round(np.maximum(1 - shares, 0).sum())

    def separate(self, beliefs: Array, most: int) -> Array:
        """Give a group to each one that is the chief part of none, up to `most` groups in all."""
        if self.n_apart < 2:
            return beliefs
        shared = np.zeros((self.n_apart + 1, beliefs.shape[1]))
        np.add.at(shared, (self.ranks, beliefs.argmax(axis=1)), 1)
        owners = shared[:-1, shared[:-1].any(axis=0)].argmax(axis=0)
        room = max(most - shared.any(axis=0).sum(), 0)
        own = one_hot(self.ranks, self.n_apart, np.float32)
        own = np.delete(own, owners, axis=1)[:, :room]
        return np.hstack([beliefs * ~own.any(axis=1, keepdims=True), own])


def _log_choose(n: float, k: Array) -> Array:
    return -np.log1p(n) - special.betaln(n - k + 1, k + 1)
