"""Probabilities from the scores that a classifier gave to rows it had not seen."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.typing import Array

_MAX_NEWTON_STEPS = 50
# Nats a row. Newton's method squares its error, so the step that gains less than this is the last.
_TOLERANCE = 1e-5
# A unit Gaussian prior keeps each class's offset near the log of its share.
_OFFSET_PENALTY = 1.0
# Scores that showed no worth still choose between classes of equal size, such as of one row each.
_TIE_BREAKING_SLOPE = 1e-9


@dataclass(frozen=True)
class Calibration:
    """softmax(slope·scores + offsets). `loss` is its cross-entropy a row, to compare settings."""

    slope: float
    offsets: Array
    loss: float

    @classmethod
    def of(cls, scores: Array, labels: Array, *, balanced: bool = False) -> "Calibration":
        """Fit to left-out scores (n, k) and labels 0 … k − 1. `balanced` makes the priors equal."""
        n, k = scores.shape
        sizes = np.bincount(labels, minlength=k)
        log_shares = np.log(np.maximum(sizes, 0.5) / n)
        center = scores.mean(axis=0, dtype=float)
        spread = np.std(scores - center) or 1.0
        slope, offsets, loss = _fit_softmax(
            (scores - center) / spread, _soft_targets(labels, k), log_shares
        )
        offsets = offsets - slope / spread * center + (0 if balanced else log_shares)
        return cls(slope / spread, offsets, loss / n)

    def logits(self, scores: Array) -> Array:
        return self.slope * scores + self.offsets

    def probabilities(self, scores: Array) -> Array:
        return special.softmax(self.logits(scores), axis=1)


def without_mean_shift(predictions: Array, targets: Array, groups: Array | None = None) -> Array:
    """Put back the mean target that a least-squares refit lost with the rows left out.

    Leaving a row out moves the mean against it. A heavily penalized fit is little but that mean,
    so its scores, once rescaled, would look worse than chance.
    """
    lost = group_sums(targets - targets.mean(axis=0), groups)
    return predictions + lost / (len(targets) - group_sums(np.ones((len(targets), 1)), groups))


def group_sums(values: Array, groups: Array | None) -> Array:
    """For each row of `values`, (n, k), the sum over its group."""
    if groups is None:
        return values
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums[groups]


def imposed_doubt(labels: Array, n_classes: int) -> Array:
    """What each row's target gives up to the other classes: Platt's rule, for any number of them.

    It keeps the slope finite when no row is wrong.
    """
    return 2 / (n_classes * (np.bincount(labels)[labels] + 2))


def _soft_targets(labels: Array, k: int) -> Array:
    doubt = imposed_doubt(labels, k)[:, None]
    return np.where(one_hot(labels, k), 1 - doubt, doubt / (k - 1))


def _fit_softmax(scores: Array, targets: Array, log_shares: Array) -> tuple[float, Array, float]:
    """Newton's method with step halving on (slope, offsets), from the rule that ignores scores."""
    k = len(log_shares)
    target_score, target_sizes = np.vdot(targets, scores), targets.sum(axis=0)

    def evaluate(point: Array) -> tuple[float, Array]:
        offsets = point[1:] + log_shares
        logits = point[0] * scores + offsets
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=1, keepdims=True)
        misfit = np.sum(top + np.log(totals)) - point[0] * target_score - target_sizes @ offsets
        return misfit + _OFFSET_PENALTY * point[1:] @ point[1:] / 2, odds / totals

    point = np.zeros(k + 1)
    at_zero, chances = evaluate(point)
    loss = at_zero
    for _ in range(_MAX_NEWTON_STEPS):
        weighted = chances * scores
        expected, sizes = weighted.sum(axis=1), chances.sum(axis=0)
        gradient = np.append(
            expected.sum() - target_score, sizes - target_sizes + _OFFSET_PENALTY * point[1:]
        )
        hessian = np.empty((k + 1, k + 1))
        hessian[0, 0] = np.vdot(weighted, scores) - expected @ expected + _TOLERANCE
        hessian[0, 1:] = hessian[1:, 0] = weighted.sum(axis=0) - expected @ chances
        hessian[1:, 1:] = np.diag(sizes + _OFFSET_PENALTY) - chances.T @ chances
        step = np.linalg.solve(hessian, gradient)
        is_last = gradient @ step < _TOLERANCE * len(scores)
        while (trial := evaluate(point - step))[0] > loss and not is_last:
            step /= 2
        point, (loss, chances) = point - step, trial
        if is_last:
            break
    if point[0] <= 0:  # scores that point the wrong way are ignored, never reversed
        return _TIE_BREAKING_SLOPE, np.zeros(k), at_zero
    return float(point[0]), point[1:], loss
