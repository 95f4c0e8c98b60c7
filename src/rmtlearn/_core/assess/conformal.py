"""Sets of classes and intervals for each row, from how far off the left-out rows were."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.assess.left_out import LeftOut
from rmtlearn._core.assess.noise_scale import NoiseScale
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class ClassSets:
    """The probability that each left-out row gave its own label (Sadinle, Lei and Wasserman, 2019).

    With `by_class`, each class is covered at the level, and not only all of them on average.
    """

    own_probabilities: Array
    labels: Array
    weights: Array
    by_class: bool

    def __call__(self, probabilities: Matrix, level: float) -> Matrix:
        """Which classes are in each row's set."""
        least = self._least_probabilities(level, probabilities.shape[1])
        return (probabilities >= least) | (
            probabilities == probabilities.max(axis=1, keepdims=True)
        )

    def _least_probabilities(self, level: float, n_classes: int) -> Array:
        pools = self.labels == np.arange(n_classes)[:, None]
        pools = pools if self.by_class else pools.any(axis=0, keepdims=True)
        bounds = [upper_bound(-self.own_probabilities[p], self.weights[p], level) for p in pools]
        if np.isinf(bounds).any():
            rows = count_of(pools.sum(axis=1).min(), "left-out row")
            caution(
                f"{rows}{' of a class' if self.by_class else ''} cannot support a level of "
                f"{level:g}, so every set holds {'that class' if self.by_class else 'all classes'}"
                ". Lower the level, or label more rows."
            )
        return -np.broadcast_to(bounds, n_classes)


@dataclass(frozen=True)
class Intervals:
    """The left-out residuals (n, k), in units of the noise that `scale` expects at their rows."""

    scale: NoiseScale
    misses: Array
    weights: Array

    @classmethod
    def of(cls, X: Matrix, left_out: LeftOut) -> "Intervals":
        """The outputs share one scale, and each has its own quantiles."""
        misses = np.abs(left_out.truth.targets - left_out.scores)
        typical = misses.mean(axis=0)
        sizes = np.mean(misses / np.where(typical > 0, typical, 1), axis=1)
        scale, scales = NoiseScale.of(X, left_out.rows, left_out.scores, sizes)
        return cls(scale, misses / scales[:, None], left_out.truth.row_weights)

    def bounds(self, level: float) -> Array:
        """For each output, the half width of an interval where the scale is 1."""
        bounds = np.array([upper_bound(one, self.weights, level) for one in self.misses.T])
        if np.isfinite(bounds).all():
            return bounds
        most = 1 - 1 / (1 + self.weights.sum() ** 2 / (self.weights @ self.weights))
        caution(
            f"{count_of(len(self.misses), 'row')} cannot give a {100 * level:g}% interval. This "
            f"one spans the largest left-out residual, and covers about {most:.0%}."
        )
        return self.misses.max(axis=0)


def upper_bound(values: Array, weights: Array, level: float) -> float:
    """What a new value stays under with probability `level`; infinite if there are too few."""
    if not len(values):
        return np.inf
    order = np.argsort(values)
    total = weights.sum() + weights @ weights / weights.sum()  # with the new row's weight
    rank = np.searchsorted(weights[order].cumsum(), level * total * (1 - 1e-12))
    return float(values[order[rank]]) if rank < len(values) else np.inf


def residual_bound(residuals: Array, level: float) -> Array:
    """For each output, one size that holds the share `level` of all rows' residuals."""
    return np.quantile(np.abs(residuals), level, axis=0, method="higher")
