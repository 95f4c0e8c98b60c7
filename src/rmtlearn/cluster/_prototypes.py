"""Carry labels from clustered points to new ones, through a few prototypes."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array

# Averaging this many points removes most of their noise and still follows a curved cluster.
_POINTS_PER_PROTOTYPE = 10


@dataclass(frozen=True)
class Prototypes:
    """Labeled points; a new point takes the label of the nearest."""

    centers: Array
    labels: Array

    @classmethod
    def of(
        cls, points: Array, labels: Array, rng: np.random.Generator, clusters: Array | None = None
    ) -> "Prototypes":
        """Average small patches of each group, then add each point that those would mislabel.

        So the points keep their labels (Hart's condensed nearest neighbors, 1968). If `clusters`
        gives a cluster for each label, only that is kept, which takes fewer prototypes.
        """
        groups = np.unique(labels)
        kept = np.arange(groups[-1] + 1) if clusters is None else clusters
        patches = [_patch_means(points[labels == group], rng) for group in groups]
        found = cls(np.vstack(patches), np.repeat(groups, list(map(len, patches))))
        added = np.zeros(len(points), dtype=bool)
        while (wrong := (kept[found(points)] != kept[labels]) & ~added).any():
            added |= wrong
            centers = np.vstack([found.centers, points[wrong]])
            found = cls(centers, np.append(found.labels, labels[wrong]))
        return found

    def __call__(self, points: Array) -> Array:
        return self.labels[_nearest(points, self.centers)]


def _nearest(points: Array, centers: Array) -> Array:
    closeness = points @ centers.T
    closeness -= squared_norms(centers) / 2
    return closeness.argmax(axis=1)


def _patch_means(points: Array, rng: np.random.Generator) -> Array:
    seeds = points[rng.permutation(len(points))[::_POINTS_PER_PROTOTYPE]]
    members = one_hot(_nearest(points, seeds), len(seeds), points.dtype.type)
    members = members[:, members.any(axis=0)]
    return members.T @ points / members.sum(axis=0)[:, None]
