"""From a graph to labels: several runs, of which the best is kept."""

import numpy as np
from scipy import sparse, special

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.linalg.partitions import k_means_runs, one_hot
from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.graph import MEAN_DEGREE, laplacian_eigenpairs
from rmtlearn.cluster._cut import Cut

# How long heat spreads on the graph before k-means, in units of the (k + 1)-th mode's lifetime.
_DIFFUSION_TIMES = (0.5, 1, 2, 4)
# Starts at each time. Few rows make a rougher search, and also a cheaper one.
_START_BUDGET, _FEWEST_STARTS, _MOST_STARTS = 1200, 3, 12
_SLOWEST_RATE = 1e-3
_MAJORITY_SWEEPS = 5
# Moving every row at once can swap two neighbors back and forth for ever.
_MOVING_SHARE = 0.7
_REFINING_SWEEPS = 8
# The weight that a row gives to a cluster in which it has no neighbor.
_STRANGER_WEIGHT = 1e-3
# The core of a mode is the rows within this factor of its peak energy. Too few can show no gap.
_CORE_RANGE, _FEWEST_CORE_ROWS = 10, 5


def cut_graph(graph: sparse.csr_array, n_clusters: int, rng: np.random.Generator) -> Cut:
    """Cluster diffusion maps of the graph at several times, and keep the cheapest cut."""
    rates, modes = laplacian_eigenpairs(graph, 2 * n_clusters + 2, rng)
    maps = _diffusion_maps(rates, modes, n_clusters, _DIFFUSION_TIMES)
    starts = np.clip(_START_BUDGET // graph.shape[0], _FEWEST_STARTS, _MOST_STARTS)
    runs = k_means_runs(maps.repeat(starts, axis=0), n_clusters, starts * len(maps), rng)[0]
    graph = graph.astype(np.float32)
    runs = follow_majority(graph, runs, n_clusters, rng)
    return Cut.best_of(runs, _cut_costs(graph, runs, n_clusters), maps[1])


def cut_into_pieces(graph: sparse.csr_array, count: int, rng: np.random.Generator) -> Array:
    """Two quick cuts into about `count` pieces, the better first."""
    rates, modes = laplacian_eigenpairs(graph, count * 3 // 2, rng)
    runs, inertia = k_means_runs(_diffusion_maps(rates, modes, count, (1,))[0], count, 2, rng)
    # k-means overlooks a group far smaller than a piece, but a slow mode lives on it alone.
    for energies in np.square(modes[:, :count].T):
        core = energies > energies.max() / _CORE_RANGE
        if _FEWEST_CORE_ROWS <= core.sum() < len(core) / count / 2 and energies[core].sum() > 0.5:
            runs[:, core] = runs.max() + 1
    return follow_majority(graph.astype(np.float32), runs[inertia.argsort()], runs.max() + 1, rng)


def refined(labels: Array, graph: sparse.csr_array, points: Array) -> Array:
    """Let a spherical Gaussian model of each cluster have a say beside the neighbors."""
    n_clusters = labels.max() + 1
    for _ in range(_REFINING_SWEEPS):
        members = one_hot(labels, n_clusters, points.dtype.type)
        sizes = np.maximum(members.sum(axis=0), 1)
        distances = squared_distances(points, members.T @ points / sizes[:, None])
        # A row is measured against its own cluster's center as it would be without that row.
        distances *= np.where(members, (sizes / np.maximum(sizes - 1, 1)) ** 2, 1)
        variance = np.vdot(distances, members) / points.size + 1e-12
        moved = (np.log(graph @ members + _STRANGER_WEIGHT) - distances / (2 * variance)).argmax(1)
        if (moved == labels).all() or len(np.unique(moved)) < n_clusters:
            break
        labels = moved
    return labels


def follow_majority(
    graph: sparse.csr_array,
    runs: Array,
    n_clusters: int,
    rng: np.random.Generator,
    n_sweeps: int = _MAJORITY_SWEEPS,
) -> Array:
    """Move rows to the cluster of most of their neighbors, unless that empties a cluster."""
    for _ in range(n_sweeps):
        majority = _support(graph, runs, n_clusters).argmax(axis=2)
        moved = np.where(rng.random(runs.shape) < _MOVING_SHARE, majority, runs)
        whole = _totals(moved, np.ones(runs.shape), n_clusters).all(axis=1, keepdims=True)
        runs = np.where(whole, moved, runs)
    return runs


def _diffusion_maps(rates: Array, modes: Array, n_clusters: int, times: tuple[float, ...]) -> Array:
    """The rows' directions in the Laplacian's slowest modes, after each of the times."""
    rates = rates / max(rates[min(n_clusters, len(rates) - 1)], _SLOWEST_RATE)
    return np.array([unit_rows(modes * np.exp(-time * rates)) for time in times], "f4")


def _cut_costs(graph: sparse.csr_array, runs: Array, n_clusters: int) -> Array:
    """The normalized cuts, charged one row's degree a cluster and divided by √(size entropy).

    Both changes keep a tight handful of rows from passing for a cluster.
    """
    kept = np.take_along_axis(_support(graph, runs, n_clusters), runs[:, :, None], axis=2)
    volumes = _totals(runs, np.broadcast_to(graph.sum(axis=1), runs.shape), n_clusters) + 1e-12
    leaving = volumes - _totals(runs, kept, n_clusters)
    entropies = special.entr(volumes / volumes.sum(axis=1, keepdims=True)).sum(axis=1)
    return np.sum((leaving + MEAN_DEGREE) / volumes, axis=1) / np.sqrt(entropies)


def _support(graph: sparse.csr_array, runs: Array, n_clusters: int) -> Array:
    """The weight of each row's edges to each cluster, (n_runs, n, n_clusters)."""
    members = np.eye(n_clusters, dtype=graph.dtype)[runs.T]
    return (graph @ members.reshape(len(members), -1)).reshape(members.shape).swapaxes(0, 1)


def _totals(runs: Array, values: Array, n_clusters: int) -> Array:
    """The sum of `values` over each cluster of each run."""
    cells = runs + n_clusters * np.arange(len(runs))[:, None]
    return np.bincount(cells.ravel(), values.ravel(), len(runs) * n_clusters).reshape(len(runs), -1)
