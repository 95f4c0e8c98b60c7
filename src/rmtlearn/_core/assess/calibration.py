"""Probabilities from the scores that a classifier gave to rows it had not seen."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.typing import Array

_MAX_NEWTON_STEPS = 50
# Nats a row. Newton's method squares its error, so the step that gains less than this is the last.
_TOLERANCE = 1e-5
# A unit Gaussian prior keeps each class's offset near the log of its share.
_OFFSET_PENALTY = 1.0
# Scores that showed no worth still choose between classes of equal size, such as of one row each.
_TIE_BREAKING_SLOPE = 1e-9
_QUICK_STEPS = 6
# Scores are of the order of 1, and may have been computed in single precision.
_ROUNDING = 1e-6
_SLOPE_BOUNDS = (0.01, 3.0)


@dataclass(frozen=True)
class Calibration:
    """softmax(slope·scores + offsets). `loss` is its cross-entropy a row, to compare settings.

    `doubt` is the probability that a row of each class was made to give up to the others, which
    keeps the slope finite when no row is wrong.
    """

    slope: float
    offsets: Array
    doubt: Array
    loss: float = np.nan

    @classmethod
    def of(
        cls, scores: Array, labels: Array, weights: Array | None = None, *, balanced: bool = False
    ) -> "Calibration":
        """Fit to left-out scores (n, k) and labels 0 … k − 1. `balanced` makes the priors equal."""
        n, k = scores.shape
        weights = np.ones(n) if weights is None else weights / weights.mean()
        log_shares = np.log(np.maximum(np.bincount(labels, weights, k), weights.min() / 2) / n)
        doubt = _platt_doubt(np.bincount(labels, minlength=k))
        center = scores.mean(axis=0, dtype=float)
        spread = _spread(scores - center)
        slope, offsets, loss = _fit_softmax(
            (scores - center) / spread, _soft_targets(labels, doubt), weights, log_shares
        )
        slope = slope / spread or _TIE_BREAKING_SLOPE
        offsets = offsets - slope * center + (0 if balanced else log_shares)
        return cls(slope, offsets, doubt, loss / n)

    @classmethod
    def of_few(cls, logits: Array, labels: Array, weights: Array) -> "Calibration":
        """The slope alone: a handful of labels cannot place offsets, or show the class shares."""
        n, k = logits.shape
        doubt = np.full(k, (1 - 1 / k) / (n + 2))
        return cls(fit_slope(logits, _soft_targets(labels, doubt), weights), np.zeros(k), doubt)

    def logits(self, scores: Array) -> Array:
        return self.slope * scores + self.offsets

    def probabilities(self, scores: Array) -> Array:
        return special.softmax(self.logits(scores), axis=1)


def cross_entropies(scores: Array, targets: Array, weights: Array) -> Array:
    """For a stack of scores (m, n, k), about the share of the labels' entropy that each leaves.

    A quick stand-in for `Calibration.loss`: Newton's method fits the slopes of all at once, and
    the offsets are the log shares.
    """
    weights = weights / weights.sum()
    soft = _soft_targets(targets.argmax(axis=1), _platt_doubt(targets.sum(axis=0)))
    log_shares = np.log(weights @ soft)
    scores = np.ascontiguousarray((scores - (weights @ scores)[:, None]).mT, np.float32)
    scores /= np.array(list(map(_spread, scores)), np.float32)[:, None, None]
    pulls = np.einsum("mkn,nk->m", scores, weights[:, None] * soft)
    slopes, best = np.zeros(len(scores)), np.full(len(scores), np.inf)
    for _ in range(_QUICK_STEPS):
        odds = scores * slopes[:, None, None].astype(np.float32)
        top = odds.max(axis=1, keepdims=True)
        odds = np.exp(odds - top + log_shares[:, None].astype(np.float32))
        totals = odds.sum(axis=1)
        best = np.minimum(best, (top[:, 0] + np.log(totals)) @ weights - slopes * pulls)
        odds *= scores
        means = odds.sum(axis=1) / totals
        variances = np.einsum("mkn,mkn->mn", odds, scores) / totals - means**2
        step = (pulls - means @ weights) / (variances @ weights + _TOLERANCE)
        slopes = np.maximum(slopes + step, slopes / 2)
    return 1 - best / (np.exp(log_shares) @ log_shares)


def fit_slope(logits: Array, targets: Array, weights: Array) -> float:
    """The factor on rough `logits` (n, k) that brings their softmax closest to the `targets`."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    pull = weights @ np.vecdot(targets, shifted)

    def cross_entropy(slope: float) -> float:
        return weights @ np.log(np.exp(slope * shifted).sum(axis=1)) - slope * pull

    options = {"xatol": _SLOPE_BOUNDS[0]}
    return float(optimize.minimize_scalar(cross_entropy, bounds=_SLOPE_BOUNDS, options=options).x)


def without_mean_shift(
    predictions: Array, targets: Array, groups: Array | None = None, weights: Array | None = None
) -> Array:
    """Put back the mean target that a least-squares refit lost with the rows left out.

    Leaving a row out moves the mean against it. A heavily penalized fit is little but that mean,
    so its scores, once rescaled, would look worse than chance.
    """
    column = np.ones((len(targets), 1)) if weights is None else weights[:, None]
    lost = group_sums(column * (targets - np.average(targets, axis=0, weights=weights)), groups)
    return predictions + lost / (column.sum() - group_sums(column, groups))


def group_sums(values: Array, groups: Array | None) -> Array:
    """For each row of `values`, (n, k), the sum over its group."""
    if groups is None:
        return values
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums[groups]


def _spread(centered: Array) -> float:
    """What scales scores to 1, or to 0 if they differ by rounding alone, which leaks labels."""
    spread = float(centered.std())
    return spread if spread > _ROUNDING else np.inf


def _platt_doubt(sizes: Array) -> Array:
    """Platt's rule, for any number of classes."""
    return 2 / (len(sizes) * (sizes + 2))


def _soft_targets(labels: Array, doubt: Array) -> Array:
    given_up = doubt[labels, None]
    return np.where(one_hot(labels, len(doubt)), 1 - given_up, given_up / (len(doubt) - 1))


def _fit_softmax(
    scores: Array, targets: Array, weights: Array, log_shares: Array
) -> tuple[float, Array, float]:
    """Newton's method with step halving on (slope, offsets), from the rule that ignores scores."""
    k = len(log_shares)
    target_score, target_sizes = weights @ np.vecdot(targets, scores), weights @ targets

    def evaluate(point: Array) -> tuple[float, Array]:
        offsets = point[1:] + log_shares
        logits = point[0] * scores + offsets
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=1, keepdims=True)
        misfit = np.vdot(weights, top + np.log(totals))
        misfit -= point[0] * target_score + target_sizes @ offsets
        return misfit + _OFFSET_PENALTY * point[1:] @ point[1:] / 2, odds / totals

    point = np.zeros(k + 1)
    at_zero, chances = evaluate(point)
    loss = at_zero
    for _ in range(_MAX_NEWTON_STEPS):
        masses = weights[:, None] * chances
        moments, expected = masses * scores, np.vecdot(chances, scores)
        sizes, pulls = masses.sum(axis=0), weights * expected
        gradient = np.append(
            pulls.sum() - target_score, sizes - target_sizes + _OFFSET_PENALTY * point[1:]
        )
        hessian = np.empty((k + 1, k + 1))
        hessian[0, 0] = np.vdot(moments, scores) - pulls @ expected + _TOLERANCE
        hessian[0, 1:] = hessian[1:, 0] = moments.sum(axis=0) - pulls @ chances
        hessian[1:, 1:] = np.diag(sizes + _OFFSET_PENALTY) - masses.T @ chances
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
