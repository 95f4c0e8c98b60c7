"""The tree of splits around one clustering: coarser levels above it, and finer ones below."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.partitions import k_means, number_by_size
from rmtlearn._core.typing import Array
from rmtlearn.cluster._agglomeration import Agglomeration


def grow_tree(
    points: Array,
    graph: sparse.csr_array | None,
    labels: Array,
    n_leaves: int,
    rng: np.random.Generator,
    copies: Array,
) -> tuple[Array, Array]:
    """Return each point's leaf, and the tree: row k − 1 gives each leaf's cluster among k.

    The clusters of `labels` are one level, and are divided into at most `n_leaves` leaves. Every
    level is numbered from its largest cluster down, counting the points as often as `copies` does.
    """
    groups = Agglomeration(points, graph, _divided(points, labels, n_leaves, rng))
    levels = [groups.labels]
    while groups.count > 1:
        closeness = groups.closeness()
        if groups.count > labels.max() + 1:  # the leaves of a cluster are merged first
            parents = np.empty(groups.count, dtype=int)
            parents[groups.labels] = labels
            closeness *= parents[:, None] == parents
        groups.merge(*sorted(divmod(int(closeness.argmax()), groups.count)))
        levels.append(groups.labels)
    numbered = np.array([number_by_size(level[copies]) for level in levels[::-1]])
    leaves = np.empty_like(labels)
    leaves[copies] = numbered[-1]
    return leaves, numbered[:, np.unique(numbered[-1], return_index=True)[1]]


def splits(tree: Array, leaf_sizes: Array) -> Iterator[list[int]]:
    """For each level after the first, the sizes of the two clusters that its split makes."""
    for coarse, fine in pairwise(tree):
        parents = np.empty(fine.max() + 1, dtype=int)
        parents[fine] = coarse
        is_new = parents == np.bincount(parents).argmax()
        yield np.bincount(fine, leaf_sizes)[is_new].astype(int).tolist()


def _divided(points: Array, labels: Array, n_leaves: int, rng: np.random.Generator) -> Array:
    """Divide the clusters by k-means into leaves of about one size."""
    sizes = np.bincount(labels)
    counts = np.ones_like(sizes)
    for _ in range(n_leaves - len(sizes)):
        counts[(sizes / (counts + 1)).argmax()] += 1
    leaves = (counts.cumsum() - counts)[labels]
    for cluster in np.flatnonzero(counts > 1):
        rows = points[labels == cluster]
        leaves[labels == cluster] += k_means(rows - rows.mean(axis=0), counts[cluster], rng, 1)
    return leaves
