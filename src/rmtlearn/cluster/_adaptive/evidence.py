"""The evidence for each number of clusters. Entry k − 1 of a result is for k clusters."""

import numpy as np
from scipy import sparse, special

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.linalg.partitions import k_means, one_hot
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.cuts import follow_majority
from rmtlearn.cluster._adaptive.graph import laplacian_eigenpairs
from rmtlearn.cluster._agglomeration import Agglomeration

_K_MEANS_RUNS = 3
_REASSIGNMENTS = 3
# Each cluster's scale is pulled towards the common one, as if by this many rows.
_PRIOR_ROWS = 5
# The likelihood is followed this far past its best number of clusters.
_PATIENCE = 4
# The powers and floors in `graph_evidence` were fitted to the benchmarks' design tasks.
_CONTRAST_POWER, _STRAY_POWER, _SHORTFALL_POWER = 3.0, 1.3, 2.0
_LEAK_FLOOR, _STRAY_FLOOR = 0.05, 0.02
# Among more clusters than this, one merge moves too few borders to be worth redrawing them.
_MOST_POLISHED = 30


def graph_evidence(
    points: Array,
    graph: sparse.csr_array,
    pieces: Array,
    max_clusters: int,
    n_separated: int,
    rng: np.random.Generator,
) -> Array:
    """How near each number of clusters is expected to be to the right one, as a ratio up to 1.

    Pieces are merged, the closest first. A level is likely if its clusters leak few edges beside
    those that any finer split would cut, if few points are nearer another cluster than their own,
    and if it has no fewer clusters than gaps separate. Real data leave several levels likely, and
    the best number is their median.
    """
    groups, levels = Agglomeration(points, graph, pieces), []
    if groups.count < 2:
        return np.zeros(max_clusters)
    while groups.count > 1:
        if groups.count <= _MOST_POLISHED:
            labels = follow_majority(graph, groups.labels[None], groups.count, rng, 2)[0]
            groups = Agglomeration(points, graph, labels)
        pair = groups.closest_pairs()[0]
        leak = 1 - np.mean(groups.edges.diagonal() / groups.edges.sum(axis=1))
        levels.append((leak, groups.link(*pair), _stray_share(points, groups)))
        groups.merge(*pair)
    leaks, links, strays = np.transpose(levels)
    next_links = np.minimum.accumulate(np.append(links[0], links[:-1]))
    # A link adds the leaks of two clusters.
    log_odds = _CONTRAST_POWER * np.log((next_links / 2 + _LEAK_FLOOR) / (leaks + _LEAK_FLOOR))
    log_odds -= _STRAY_POWER * np.log(strays + _STRAY_FLOOR)
    log_counts = np.log(np.arange(2, max_clusters + 1))
    log_odds = log_odds[::-1][: len(log_counts)]
    log_levels = log_counts[: len(log_odds)]
    log_odds += _SHORTFALL_POWER * np.minimum(log_levels - np.log(n_separated), 0)
    misses = np.abs(log_counts[:, None] - log_levels) @ special.softmax(log_odds)
    return np.append(0, np.exp(-misses))


def eigengap_evidence(
    graph: sparse.csr_array, max_clusters: int, floor: float, rng: np.random.Generator
) -> Array:
    """The log-ratio of consecutive Laplacian eigenvalues; those under `floor` all count as 0.

    It cannot speak for one cluster, since the first eigenvalue is always 0.
    """
    rates = laplacian_eigenpairs(graph, max_clusters + 1, rng)[0][: max_clusters + 1]
    return np.append(0, np.diff(np.log(rates + floor))[1:])


def mixture_evidence(
    points: Array, max_clusters: int, at_least: int, head_start: float, rng: np.random.Generator
) -> Array:
    """The gain in log-likelihood a row over one Gaussian, less the BIC penalty.

    Clusters are those of k-means, with a common covariance up to scale. Cutting one Gaussian in
    two scores −0.19 and cutting an even spread scores 0; any split is given `head_start`.
    Past `at_least` clusters, numbers far beyond the best so far are not tried, and score −∞.
    """
    points = (points - points.mean(axis=0)).astype(np.float64)
    evidence = np.append(0, np.full(max_clusters - 1, -np.inf))
    whole = _description_length(points, np.zeros(len(points), dtype=int), 1)
    for k in range(2, max_clusters + 1):
        if k > max(at_least, int(evidence[1:].argmax()) + 2) + _PATIENCE:
            break
        length = _description_length(points, k_means(points, k, rng, _K_MEANS_RUNS), k)
        # Each cluster after the second must earn half a standard error, or skewed ones get sliced.
        evidence[k - 1] = whole - length + head_start - (k - 2) / (2 * np.sqrt(len(points)))
    return evidence


def _stray_share(points: Array, groups: Agglomeration) -> float:
    """The share of unit-length points whose mean cosine is not highest with their own cluster."""
    members = one_hot(groups.labels, groups.count, np.float32)
    cosines = points @ groups.sums.T.astype(points.dtype) - members
    cosines /= np.maximum(groups.sizes - members, 1)
    return float(np.mean(cosines.argmax(axis=1) != groups.labels))


def _description_length(points: Array, labels: Array, n_clusters: int) -> float:
    n, width = points.shape
    # k-means draws its borders half way, which is wrong between a tight cluster and a wide one.
    for _ in range(_REASSIGNMENTS):
        costs = _coding_costs(points, labels, n_clusters)
        labels = costs.argmin(axis=1)
    return float(costs.min(axis=1).mean() + n_clusters * (width + 2) * np.log(n) / (2 * n))


def _coding_costs(points: Array, labels: Array, n_clusters: int) -> Array:
    """Minus the log-density of each point in each cluster, share included, up to a constant."""
    n, width = points.shape
    members = one_hot(labels, n_clusters)
    sizes = np.maximum(members.sum(axis=0), 1)
    centers = members.T @ points / sizes[:, None]
    residuals = points - centers[labels]
    ridge = 1e-12 * points.var() or 1.0
    root = np.linalg.cholesky(residuals.T @ residuals / n + ridge * np.eye(width))
    whitening = np.linalg.inv(root).T
    squares = squared_distances(points @ whitening, centers @ whitening)
    scales = (np.sum(squares * members, axis=0) / width + _PRIOR_ROWS) / (sizes + _PRIOR_ROWS)
    log_volumes = np.log(np.diag(root)).sum() + width * np.log(scales) / 2
    return squares / (2 * scales) + log_volumes - np.log(sizes / n)
