"""The evidence for each number of clusters. Entry k − 1 of a result is for k clusters."""

import numpy as np
from scipy import sparse, special

from rmtlearn._core.partitions import k_means, one_hot
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.graph import laplacian_eigenpairs

_K_MEANS_RUNS = 3


def eigengap_evidence(
    graph: sparse.csr_array, max_clusters: int, floor: float, rng: np.random.Generator
) -> Array:
    """The log-ratio of consecutive Laplacian eigenvalues; those under `floor` all count as 0.

    It cannot speak for one cluster, since the first eigenvalue is always 0.
    """
    rates = laplacian_eigenpairs(graph, max_clusters + 1, rng)[0][: max_clusters + 1]
    return np.append(0, np.diff(np.log(rates + floor))[1:])


def mixture_evidence(points: Array, max_clusters: int, rng: np.random.Generator) -> Array:
    """The gain in log-likelihood a row over one Gaussian, less the BIC penalty.

    Clusters are those of k-means, with a common covariance.
    """
    points = (points - points.mean(axis=0)).astype(np.float64)
    costs = [
        _description_length(points, k_means(points, k, rng, _K_MEANS_RUNS), k)
        for k in range(1, max_clusters + 1)
    ]
    return costs[0] - np.array(costs)


def _description_length(points: Array, labels: Array, n_clusters: int) -> float:
    n, width = points.shape
    members = one_hot(labels, n_clusters)
    sizes = members.sum(axis=0)
    residuals = points - (members.T @ points / np.maximum(sizes, 1)[:, None])[labels]
    floor = 1e-12 * points.var() * np.eye(width)
    log_volume = np.linalg.slogdet(residuals.T @ residuals / n + floor)[1] / 2
    penalty = n_clusters * (width + 1) * np.log(n) / (2 * n)
    return float(log_volume + special.entr(sizes / n).sum() + penalty)
