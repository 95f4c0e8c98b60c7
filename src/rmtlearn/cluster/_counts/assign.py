"""From a cell's counts to its cluster."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.counts.matrix import Counts, batch_sums
from rmtlearn._core.counts.projection import CountProjection
from rmtlearn._core.data.blocks import map_rows
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array, Matrix

# Scaling rows to length 1 would turn a line of cells into two points. Adding this many times the
# largest variance to their squared lengths keeps the ends of an even line under twice as dense as
# its middle, which is no gap.
_SOFTNESS = 6
_SETTLING_STEPS = 2
_RIDGE = 1e-6


@dataclass(frozen=True)
class SoftUnitRows:
    """x / √(|x|² + softness) of the first `width` scores.

    It draws in the cells that are far out only because they are shallow, or strongly express what
    their kind expresses.
    """

    width: int
    softness: float

    @classmethod
    def of(cls, scores: Array, width: int) -> "SoftUnitRows":
        return cls(width, _SOFTNESS * float(scores[:, :width].var(axis=0).max()))

    def __call__(self, scores: Array) -> Array:
        scores = scores[:, : self.width]
        return scores / np.sqrt(squared_norms(scores) + self.softness)[:, None]


@dataclass(frozen=True)
class Discriminant:
    """Gaussian pieces that share one covariance. A point takes the label of its likeliest piece."""

    weights: Array
    offsets: Array
    labels: Array

    @classmethod
    def of(cls, points: Array, pieces: Array, labels: Array) -> "Discriminant":
        """Fit one Gaussian to each piece of each cluster."""
        (labels, _), pieces = np.unique([labels, pieces], axis=1, return_inverse=True)
        sizes = np.bincount(pieces)
        means = batch_sums(pieces, len(sizes)) @ points / sizes[:, None]
        residuals = points - means[pieces]
        within = residuals.T @ residuals / len(points)
        within += _RIDGE * np.mean(points**2) * np.eye(len(within))
        weights = np.linalg.solve(within, means.T)
        return cls(weights, np.log(sizes) - np.sum(means * weights.T, axis=1) / 2, labels)

    @classmethod
    def settled(cls, points: Array, pieces: Array, labels: Array) -> "Discriminant":
        """Refit on its own answers, which moves the borders from where k-means left them."""
        rule = cls.of(points, pieces, labels)
        for _ in range(_SETTLING_STEPS):
            pieces = rule._pieces(points)
            if len(np.unique(rule.labels[pieces])) <= labels.max():
                break
            rule = cls.of(points, pieces, rule.labels[pieces])
        return rule

    def __call__(self, points: Array) -> Array:
        return self.labels[self._pieces(points)]

    def _pieces(self, points: Array) -> Array:
        return map_rows(
            lambda block: (block @ self.weights + self.offsets).argmax(axis=1),
            points,
            width=len(self.labels),
        )


@dataclass(frozen=True)
class CountAssigner:
    """What a fitted `CountClustering` does to cells."""

    projection: CountProjection
    place: SoftUnitRows
    rule: Discriminant

    def __call__(self, counts: Counts) -> Matrix:
        project = self.projection.for_batches_of(counts)
        return counts.map(lambda block, codes: self.rule(self.place(project(block, codes))))
