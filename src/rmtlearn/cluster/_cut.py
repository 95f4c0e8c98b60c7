"""A partition that won among several runs, and how well the others agree with it."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.linalg.partitions import agreement, k_means_runs
from rmtlearn._core.typing import Array

# Below this agreement between runs, the labels depend on the seed as much as on the data.
UNSTABLE = 0.7
_N_RUNS = 12


@dataclass(frozen=True)
class Cut:
    """Labels, their mean agreement with the other runs, and two coordinates to draw them in."""

    labels: Array
    stability: float
    picture: Array

    @classmethod
    def best_of(cls, runs: Array, costs: Array, points: Array) -> "Cut":
        best = int(costs.argmin())
        others = np.delete(runs, best, axis=0)
        stability = np.mean([agreement(runs[best], other) for other in others])
        return cls(runs[best], float(stability), flattened(points))


def flattened(points: Array) -> Array:
    """The points in their two principal coordinates, or as they are if they have no more."""
    if points.shape[1] <= 2:
        return points
    axes = PrincipalAxes.of(points - points.mean(axis=0), 2)
    return axes.left * np.sqrt(axes.eigenvalues)


def cut_points(points: Array, n_clusters: int, rng: np.random.Generator) -> Cut:
    """Cluster by k-means."""
    centered = points - points.mean(axis=0)
    return Cut.best_of(*k_means_runs(centered, n_clusters, _N_RUNS, rng), points)
