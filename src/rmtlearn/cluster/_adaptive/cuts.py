"""From a graph to labels: several runs, of which the best is kept."""

import numpy as np
from scipy import sparse, special

from rmtlearn._core.neighbours import squared_distances
from rmtlearn._core.partitions import k_means_runs, one_hot
from rmtlearn._core.rows import unit_rows
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.graph import MEAN_DEGREE, laplacian_eigenpairs
from rmtlearn.cluster._cut import Cut

# How long heat spreads on the graph before k-means, in units of the (k + 1)-th mode's lifetime.
_DIFFUSION_TIMES = np.repeat([0.5, 1, 2, 4], 3)
_SLOWEST_RATE = 1e-3
_MAJORITY_SWEEPS = 5
# Moving every row at once can swap two neighbours back and forth for ever.
_MOVING_SHARE = 0.7
_REFINING_SWEEPS = 8
# The weight that a row gives to a cluster in which it has no neighbour.
_STRANGER_WEIGHT = 1e-3


def cut_graph(graph: sparse.csr_array, n_clusters: int, rng: np.random.Generator) -> Cut:
    """Cluster diffusion maps of the graph at several times, and keep the cheapest cut."""
    rates, modes = laplacian_eigenpairs(graph, 2 * n_clusters + 2, rng)
    rates = rates / max(rates[min(n_clusters, len(rates) - 1)], _SLOWEST_RATE)
    maps = np.array([unit_rows(modes * np.exp(-time * rates)) for time in _DIFFUSION_TIMES], "f4")
    runs = k_means_runs(maps, n_clusters, len(maps), rng)[0]
    runs = _follow_majority(graph, runs, n_clusters, rng)
    costs = np.array([_cut_cost(graph, labels, n_clusters) for labels in runs])
    return Cut.best_of(runs, costs, maps[len(maps) // 2 - 1])


def refined(labels: Array, graph: sparse.csr_array, points: Array) -> Array:
    """Let a spherical Gaussian model of each cluster have a say beside the neighbours."""
    n_clusters = labels.max() + 1
    for _ in range(_REFINING_SWEEPS):
        members = one_hot(labels, n_clusters, points.dtype.type)
        sizes = np.maximum(members.sum(axis=0), 1)
        distances = squared_distances(points, members.T @ points / sizes[:, None])
        # A row is measured against its own cluster's centre as it would be without that row.
        distances *= np.where(members, (sizes / np.maximum(sizes - 1, 1)) ** 2, 1)
        variance = np.vdot(distances, members) / points.size + 1e-12
        moved = (np.log(graph @ members + _STRANGER_WEIGHT) - distances / (2 * variance)).argmax(1)
        if (moved == labels).all() or len(np.unique(moved)) < n_clusters:
            break
        labels = moved
    return labels


def _follow_majority(
    graph: sparse.csr_array, runs: Array, n_clusters: int, rng: np.random.Generator
) -> Array:
    """Move rows to the cluster of most of their neighbours, unless that empties a cluster."""
    n_runs, n = runs.shape
    graph, identity = graph.astype(np.float32), np.eye(n_clusters, dtype=np.float32)
    for _ in range(_MAJORITY_SWEEPS):
        support = graph @ identity[runs.T].reshape(n, -1)
        majority = support.reshape(n, n_runs, n_clusters).argmax(axis=2).T
        moved = np.where(rng.random(runs.shape) < _MOVING_SHARE, majority, runs)
        whole = np.array([np.bincount(labels, minlength=n_clusters).all() for labels in moved])
        runs = np.where(whole[:, None], moved, runs)
    return runs


def _cut_cost(graph: sparse.csr_array, labels: Array, n_clusters: int) -> float:
    """The normalised cut, charged one row's degree a cluster and divided by √(size entropy).

    Both changes keep a tight handful of rows from passing for a cluster.
    """
    sources, targets = np.repeat(labels, np.diff(graph.indptr)), labels[graph.indices]
    volumes = np.bincount(sources, graph.data, n_clusters)
    if not volumes.all():
        return np.inf
    leaving = np.bincount(sources, graph.data * (sources != targets), n_clusters)
    entropy = special.entr(volumes / volumes.sum()).sum()
    return float(np.sum((leaving + MEAN_DEGREE) / volumes) / np.sqrt(entropy))
