"""The evidence for each number of clusters. Entry k − 1 of a result is for k clusters."""

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.linalg.partitions import k_means, one_hot
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.graph import laplacian_eigenpairs

_K_MEANS_RUNS = 3
_REASSIGNMENTS = 3
# Each cluster's scale is pulled towards the common one, as if by this many rows.
_PRIOR_ROWS = 5


def eigengap_evidence(
    graph: sparse.csr_array, max_clusters: int, floor: float, rng: np.random.Generator
) -> Array:
    """The log-ratio of consecutive Laplacian eigenvalues; those under `floor` all count as 0.

    It cannot speak for one cluster, since the first eigenvalue is always 0.
    """
    rates = laplacian_eigenpairs(graph, max_clusters + 1, rng)[0][: max_clusters + 1]
    return np.append(0, np.diff(np.log(rates + floor))[1:])


def mixture_evidence(
    points: Array, max_clusters: int, head_start: float, rng: np.random.Generator
) -> Array:
    """The gain in log-likelihood a row over one Gaussian, less the BIC penalty.

    Clusters are those of k-means, with a common covariance up to scale. Cutting one Gaussian in
    two scores −0.19 and cutting an even spread scores 0; any split is given `head_start`.
    """
    points = (points - points.mean(axis=0)).astype(np.float64)
    costs = [
        _description_length(points, k_means(points, k, rng, _K_MEANS_RUNS), k)
        for k in range(1, max_clusters + 1)
    ]
    # Each cluster after the second must earn half a standard error, or skewed ones get sliced.
    parsimony = np.arange(max_clusters - 1) / (2 * np.sqrt(len(points)))
    return np.append(0, costs[0] - np.array(costs[1:]) + head_start - parsimony)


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
