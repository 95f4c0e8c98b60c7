"""Groups built from the bottom up, for graphs that have structure at every scale.

In a citation network or a graph of nearest neighbors, the leading eigenvectors sit on small
tight clumps, and say little about the large groups. Joining clumps finds those.
"""

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.compiled import compiled
from rmtlearn._core.linalg.partitions import number_by_size
from rmtlearn._core.models.graph import group_totals, with_entries
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array

# Pairs of groups are compared in a dense table. Groups past this many are tiny, and start as one.
_MAX_CLUMPS = 300
_MAX_PASSES = 10
# The search is greedy, so it is repeated while the repeats have visited fewer edges than this.
_MAX_RUNS, _EDGES_FOR_RUNS = 5, 500_000
# A forest would have a resolution of 0, at which nothing connected is ever divided.
_MIN_RESOLUTION = 0.25


def modularity(weights: sparse.csr_array, labels: Array, resolution: float = 1.0) -> float:
    """The share of the weight that lies inside groups, less the share that degrees would give."""
    return modularity_of(group_totals(weights, labels).toarray(), resolution)


def modularity_of(links: Array, resolution: float = 1.0) -> float:
    """The same, from the total weight between each pair of groups."""
    shares = links / links.sum()
    return float(shares.trace() - resolution * np.sum(shares.sum(axis=1) ** 2))


def multilevel_groups(
    weights: sparse.csr_array, fewest: int, most: int, rng: np.random.Generator
) -> tuple[Array, int]:
    """Return between `fewest` and `most` groups of high modularity, and their free number.

    A spanning tree can be cut anywhere for nothing, so only the edges beyond one a node are
    expected to cross between groups. Plain modularity expects all to, and shatters sparse graphs.
    """
    resolution = max(1 - 2 * weights.shape[0] / weights.nnz, _MIN_RESOLUTION)
    n_runs = min(_MAX_RUNS, 1 + _EDGES_FOR_RUNS // weights.nnz)
    runs = []
    for _ in range(n_runs):
        clumps, finer = _find_clumps(weights, resolution, rng), resolution
        n_free = clumps.max() + 1
        while clumps.max() + 1 < fewest:
            finer *= 1.5
            clumps = _find_clumps(weights, finer, rng)
        runs.append((_merge_down(weights, clumps, most), int(n_free)))
    return max(runs, key=lambda run: modularity(weights, run[0], resolution))


def _find_clumps(weights: sparse.csr_array, resolution: float, rng: np.random.Generator) -> Array:
    """Move nodes, then whole groups, to where they add most modularity (Blondel et al. 2008)."""
    labels = np.arange(weights.shape[0])
    level = with_entries(weights, weights.data.astype(float))
    while True:
        progress(f"Joining {level.shape[0]:,} small groups")
        order = rng.permutation(level.shape[0])
        volumes = level.sum(axis=1)
        groups = _move_nodes(level.indptr, level.indices, level.data, volumes, order, resolution)
        kept, groups = np.unique(groups, return_inverse=True)
        if len(kept) == len(groups):
            return number_by_size(labels)
        labels, level = groups[labels], group_totals(level, groups).tocsr()


def _merge_down(weights: sparse.csr_array, clumps: Array, n_groups: int) -> Array:
    """Join the pair of groups that costs least modularity, until `n_groups` are left.

    At full resolution that would pair off small groups, linked or not, to make sizes even. Here
    links count for more, as far as they stand out from those between any two groups.
    """
    clumps = np.minimum(clumps, max(_MAX_CLUMPS, n_groups))
    links = group_totals(weights, clumps).toarray()
    crossing = 1 - links.trace() / links.sum()
    resolution = np.clip(2 * crossing, _MIN_RESOLUTION, 1)
    gains = links - resolution * np.outer(links.sum(axis=1), links.sum(axis=1)) / links.sum()
    np.fill_diagonal(gains, -np.inf)
    groups = np.arange(len(gains))
    for _ in range(len(gains) - n_groups):
        kept, joined = divmod(gains.argmax(), len(gains))
        gains[kept] = gains[:, kept] = gains[kept] + gains[joined]
        gains[joined] = gains[:, joined] = -np.inf
        groups[groups == joined] = kept
    return number_by_size(groups[clumps])


@compiled
def _move_nodes(
    indptr: Array, indices: Array, weights: Array, volumes: Array, order: Array, resolution: float
) -> Array:
    """Starting from one group a node, move each to the neighboring group that suits it best."""
    groups, group_volumes = np.arange(len(order)), volumes.copy()
    links, price = np.zeros(len(order)), resolution / volumes.sum()
    unsettled = np.ones(len(order), np.bool_)
    for _ in range(_MAX_PASSES):
        for i in order[unsettled[order]]:
            unsettled[i] = False
            for edge in range(indptr[i], indptr[i + 1]):
                if indices[edge] != i:
                    links[groups[indices[edge]]] += weights[edge]
            best = groups[i]
            group_volumes[best] -= volumes[i]
            best_gain = links[best] - price * volumes[i] * group_volumes[best]
            for edge in range(indptr[i], indptr[i + 1]):
                group = groups[indices[edge]]
                gain = links[group] - price * volumes[i] * group_volumes[group]
                links[group] = 0.0
                if gain > best_gain:
                    best, best_gain = group, gain
            group_volumes[best] += volumes[i]
            if best != groups[i]:
                groups[i] = best
                unsettled[indices[indptr[i] : indptr[i + 1]]] = True
    return groups
