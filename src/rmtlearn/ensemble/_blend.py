"""Weigh the members by their left-out scores, and judge that choice on rows it did not see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, special

from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.predicted_error import balanced_weights
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.prepare.maps import RowMap
from rmtlearn._core.typing import Array, Matrix

# The weights are spread as if the members' errors had been unrelated on this many more rows.
_PRIOR_ROWS = 30
# A member with less weight is not worth fitting.
_MIN_WEIGHT = 0.02
# No member counts as farther from the median member than this many typical errors of the blend.
_REACH = 2
# Of two settings whose losses differ by less than this, the simpler one, which is first, is safer.
_TIE = 1e-3
# The luck of a choice, over that which folds of the left-out scores reveal.
_LUCK = 1.5


@dataclass(frozen=True)
class WeightedMean:
    """The mean of slope·scores + offset over the members, each kept within `reach` of the median.

    A linear member can be wrong by any amount on a row with one wild cell, which no left-out row
    foretold. The reach keeps it from taking the blend along.
    """

    weights: Array
    slopes: Array
    offsets: Array
    reach: Array

    def of_members(self, scores: Array) -> Array:
        """From scores of shape (n_members, n_rows, n_outputs)."""
        scores = self.slopes[:, None, None] * scores + self.offsets[:, None]
        order = np.argsort(scores, axis=0)
        middle = np.sum(self.weights[order].cumsum(axis=0) < 0.5, axis=0, keepdims=True)
        median = np.take_along_axis(scores, np.take_along_axis(order, middle, axis=0), axis=0)
        return np.tensordot(self.weights, scores.clip(median - self.reach, median + self.reach), 1)


@dataclass(frozen=True)
class Blend:
    """The map from rows to the weighted mean of the members' scores."""

    members: tuple[RowMap, ...]
    mean: WeightedMean

    def __call__(self, block: Matrix) -> Array:
        return self.mean.of_members(np.array([member(block) for member in self.members]))


@dataclass(frozen=True)
class Choice:
    """The best of its `settings` for every member, those that are `kept`, and their mean."""

    settings: list[int]
    kept: Array
    mean: WeightedMean


class Blender:
    """Chooses from `paths`: each member's left-out scores, (n_settings, n_rows, n_outputs)."""

    def __init__(self, paths: Sequence[Array], truth: FitData, *, balanced: bool) -> None:
        self._paths, self._truth, self._balanced = paths, truth, balanced
        self._calibrations: dict[tuple[int, int], Calibration] = {}
        self._row_losses = [np.square(path - truth.targets).sum(axis=2) for path in paths]
        self._shares = truth.row_weights
        if balanced:
            self._shares = balanced_weights(truth.targets.argmax(axis=1), truth.row_weights)

    def losses(self, member: int) -> Array:
        """For each setting of a member, the share of the targets' variance that it leaves."""
        targets, weights = self._truth.targets, self._truth.row_weights
        total = weights @ np.square(targets - np.average(targets, axis=0, weights=weights)).sum(1)
        return self._row_losses[member] @ weights / (total or 1)

    def choose(self, seen: Array | bool = True) -> Choice:
        """Choose by the rows where `seen` is true."""
        targets, shares = self._truth.targets, self._shares * seen / np.sum(self._shares * seen)
        losses = [row_losses @ (self._truth.row_weights * seen) for row_losses in self._row_losses]
        settings = [int(np.argmax(loss <= loss.min() * (1 + _TIE))) for loss in losses]
        scores = np.array([path[at] for path, at in zip(self._paths, settings, strict=True)])
        slopes, offsets = self._rescaling(scores, settings, shares)
        fitted = slopes[:, None, None] * scores + offsets[:, None]
        as_odds = self._truth.has_small_class
        misses = (special.softmax(fitted, axis=2) if as_odds else fitted) - targets
        flat = (misses * np.sqrt(shares)[:, None]).reshape(len(misses), -1)
        gram = flat @ flat.T
        gram += _PRIOR_ROWS * (shares @ shares) * np.diag(gram.diagonal())
        weights = _least_on_simplex(gram)
        kept = np.flatnonzero(weights >= min(_MIN_WEIGHT, weights.max()))
        weights = _least_on_simplex(gram[np.ix_(kept, kept)])
        kept, weights = kept[weights > 0], weights[weights > 0]
        typical = np.sqrt(shares @ np.square(np.tensordot(weights, misses[kept], 1)))
        reach = np.full_like(typical, np.inf) if as_odds else _REACH * typical
        return Choice(settings, kept, WeightedMean(weights, slopes[kept], offsets[kept], reach))

    def left_out_scores(self, choice: Choice, folds: Array) -> Array:
        """The scores of a `choice` made on all rows, less the luck of making it.

        Each fold is scored by the choice that the other folds would make. Their left-out scores
        still used that fold's targets, which hides a part of the luck, so the step from the
        one choice to the other is lengthened.
        """
        chosen = self._scores(choice, np.ones(len(folds), bool))
        steps = np.empty_like(chosen)
        for held in folds == np.unique(folds)[:, None]:
            steps[held] = self._scores(self.choose(~held), held) - chosen[held]
        return chosen + _LUCK * steps

    def _scores(self, choice: Choice, rows: Array) -> Array:
        members = [self._paths[at][choice.settings[at], rows] for at in choice.kept]
        return choice.mean.of_members(np.array(members))

    def _rescaling(self, scores: Array, settings: list[int], shares: Array) -> tuple[Array, Array]:
        """Only the order of class scores matters, so no member should lose for their size.

        They are scaled to fit the labels. With a small class that would favor narrow kernels, so
        they become log-odds, and are judged by their probabilities.
        """
        if not self._truth.is_classes:
            return np.ones(len(scores)), np.zeros((len(scores), scores.shape[2]))
        if self._truth.has_small_class:
            found = [self._calibration(*pair) for pair in enumerate(settings)]
            return np.array([c.slope for c in found]), np.array([c.offsets for c in found])
        means = self._shares @ scores / self._shares.sum()
        prior = self._shares @ self._truth.targets / self._shares.sum()
        centered = scores - means[:, None]
        spreads = np.vecdot(centered, centered) @ shares + np.finfo(float).eps
        slopes = np.vecdot(centered, self._truth.targets - prior) @ shares / spreads
        slopes = np.maximum(slopes, 0)
        return slopes, prior - slopes[:, None] * means

    def _calibration(self, member: int, setting: int) -> Calibration:
        if (member, setting) not in self._calibrations:
            scores, labels = self._paths[member][setting], self._truth.targets.argmax(axis=1)
            found = Calibration.of(scores, labels, self._truth.weights, balanced=self._balanced)
            self._calibrations[member, setting] = found
        return self._calibrations[member, setting]


def _least_on_simplex(gram: Array) -> Array:
    """The w ≥ 0 with sum 1 that minimizes wᵀGw. Up to scale, it minimizes wᵀGw − 2·Σw too."""
    sizes = np.sqrt(gram.diagonal())
    if not sizes.all():
        return (sizes == 0) / np.sum(sizes == 0)
    factor = linalg.cholesky(gram / np.outer(sizes, sizes))
    goal = linalg.solve_triangular(factor, sizes.min() / sizes, trans="T")
    weights = optimize.nnls(factor, goal)[0] / sizes
    return weights / weights.sum()
