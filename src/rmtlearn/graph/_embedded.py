"""Groups of nodes that have been given coordinates."""

import numpy as np
from scipy import special

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.linalg.partitions import k_means, number_by_size, one_hot
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Array

# In a large graph, k-means places its centers on a sample with at least this many nodes a group.
_SAMPLE_PER_GROUP = 50
# Runs of k-means: many where they cost nothing, and few on a sample, which is refined anyway.
_FEWEST_RUNS, _MOST_RUNS, _NODES_FOR_RUNS = 3, 40, 15_000


def k_means_labels(points: Array, n_groups: int, rng: np.random.Generator) -> Array:
    """The k-means groups of the rows, numbered by size."""
    progress(f"Sorting the nodes into {n_groups} groups")
    size = max(ENOUGH_ROWS, _SAMPLE_PER_GROUP * n_groups)
    sample = points[rng.choice(len(points), size, replace=False)] if len(points) > size else points
    n_runs = int(np.clip(_NODES_FOR_RUNS // len(sample), _FEWEST_RUNS, _MOST_RUNS))
    labels = number_by_size(k_means(sample, n_groups, rng, n_runs))
    if sample is points:
        return labels
    members = one_hot(labels, labels.max() + 1, points.dtype.type)
    centers = members.T @ sample / members.sum(axis=0)[:, None]
    return number_by_size(squared_distances(points, centers).argmin(axis=1))


def mixture_membership(points: Array, labels: Array, degrees: Array, *, n_steps: int) -> Array:
    """Each node's probabilities, if it lies about its group's center with variance σ²/degree.

    With no step of expectation–maximization, the likeliest groups are those of k-means.
    """
    points = points - points.mean(axis=0, dtype=float)
    membership = one_hot(labels, labels.max() + 1)
    pull, log_shares = membership, 0.0
    for _ in range(n_steps + 1):
        centers = pull.T @ points / (pull.sum(axis=0)[:, None] + 1e-300)
        distances = degrees[:, None] * squared_distances(points, centers)
        variance = np.sum(membership * distances) / (len(points) * max(len(centers) - 1, 1))
        variance += 1e-12 * distances.max() + 1e-300  # each group may be a single point
        membership = special.softmax(log_shares - distances / (2 * variance), axis=1)
        pull, log_shares = membership * degrees[:, None], np.log(membership.sum(axis=0) + 1)
    return membership
