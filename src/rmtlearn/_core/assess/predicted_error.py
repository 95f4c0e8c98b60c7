"""The error to expect on new rows, with its interval, from predictions of rows left out."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rmtlearn._core.assess.calibration import Calibration, group_sums
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.typing import Array

_TAILS = np.array([0.025, 0.975])
# Left-out predictions share nearly all their training rows, so their errors are not independent:
# the mean of n of them varies like that of n / 1.5 separate trials.
_DEPENDENCE = 1.5
# A model that was tuned on few rows has also fitted chance patterns that all of them share, which
# no left-out row reveals. On this many rows, that doubles the variance of its squared error.
_FEW_ROWS = 100
# A class's score grows a little less than in proportion to its rows, since they overlap.
_SCORE_GROWTH = 0.8


def balanced_weights(labels: Array, weights: Array) -> Array:
    """The weights, scaled so that every class has the same total, and all of them 1."""
    within = weights / np.bincount(labels, weights)[labels]
    return within / within.sum()


def as_if_whole(scores: Array, targets: Array, groups: Array | None) -> Array:
    """The left-out scores of a least-squares fit, scaled up to those of the fit on all rows.

    A left-out row meets its own class short of a member, and the others whole. With few rows a
    class that alone can double the error.
    """
    lost = group_sums(targets, groups)
    shortfall = lost / np.maximum(targets.sum(axis=0) - lost, 1)
    return (scores - scores.mean(axis=0)) * (1 + _SCORE_GROWTH * np.minimum(shortfall, 1))


def error_rate(calibration: Calibration, scores: Array, labels: Array, weights: Array) -> float:
    """The mean of two estimates, which is steadier than either.

    They are the count of mistakes, and the doubt that the probabilities admit beyond that imposed.
    """
    probabilities = calibration.probabilities(scores)
    counted = weights @ (probabilities.argmax(axis=1) != labels)
    admitted = weights @ (1 - probabilities.max(axis=1) - calibration.doubt[labels])
    return float(counted + max(admitted, 0)) / 2


def rate_interval(
    rate: float, wrong: Array, weights: Array, groups: Array | None = None
) -> tuple[float, float]:
    """Agresti and Coull's 95% interval, spanning both `rate` and the plain count of mistakes.

    Mistakes that cluster in groups count as fewer trials.
    """
    trials, counted = 1 / (weights @ weights), weights @ wrong
    quantile = special.ndtri(_TAILS[1])
    if groups is not None:
        variance = _variance_of_mean(wrong, weights, groups)
        by_group = 1 / np.square(np.bincount(groups, weights)).sum()
        mixed = wrong.any() and not wrong.all() and variance
        trials = np.clip(counted * (1 - counted) / variance if mixed else 0, by_group, trials)
        quantile = special.stdtrit(max(by_group - 1, 1), _TAILS[1])  # that variance is estimated
    pull = quantile**2 * _DEPENDENCE / trials
    centers = (np.sort([rate, counted]) + pull / 2) / (1 + pull)
    halves = np.sqrt(centers * (1 - centers) * pull / (1 + pull))
    return float(max(centers[0] - halves[0], 0)), float(min(centers[1] + halves[1], 1))


def mean_loss_interval(
    mean: float,
    losses: Array,
    groups: Array | None = None,
    weights: Array | None = None,
    *,
    tuned_on: float = np.inf,
) -> tuple[float, float]:
    """A 95% interval for the mean of skewed, positive losses, from a matching chi-squared law.

    `tuned_on` is the number of independent rows on which the model was chosen.
    """
    weights = np.full(len(losses), 1 / len(losses)) if weights is None else weights
    variance = _variance_of_mean(losses / (weights @ losses or 1), weights, groups)
    if not variance:
        return mean, mean
    freedom = max(2 / (_DEPENDENCE * (1 + _FEW_ROWS / tuned_on) * variance), 1)
    low, high = mean * freedom / special.chdtri(freedom, _TAILS)
    return float(low), float(high)


def cost_of_choosing(rivals: Sequence[Array], truth: FitData, shares: Array) -> float:
    """How much the best of many settings flatters its own left-out error.

    `rivals` holds each setting's left-out scores. Every row (or group) is judged by the setting
    that the other rows would choose; the cost is what that loses against the overall winner, with
    the rows counted by `shares`.
    """
    targets, groups = truth.targets, truth.groups
    if len(rivals) < 2:
        return 0.0
    judged = [(_judge_scores if truth.is_classes else _judge_values)(r, targets) for r in rivals]
    losses, errors = np.array(judged).transpose(1, 0, 2)
    losses *= truth.row_weights
    own = (
        losses if groups is None else np.array([np.bincount(groups, row)[groups] for row in losses])
    )
    totals = losses.sum(axis=1)
    chosen = np.argmin(totals[:, None] - own, axis=0)
    nested = errors[chosen, np.arange(len(targets))]
    return max(float(shares @ (nested - errors[totals.argmin()])), 0.0)


def _judge_values(predictions: Array, targets: Array) -> tuple[Array, Array]:
    losses = np.square(targets - predictions).mean(axis=1)
    return losses, losses


def _judge_scores(scores: Array, targets: Array) -> tuple[Array, Array]:
    """Each row's squared loss and mistake, once the scores are scaled to fit the targets."""
    centered = scores - scores.mean(axis=0)
    slope = max(np.vdot(centered, targets), 0) / (np.vdot(centered, centered) or 1)
    fitted = targets.mean(axis=0) + slope * centered
    return np.square(targets - fitted).sum(axis=1), fitted.argmax(axis=1) != targets.argmax(axis=1)


def _variance_of_mean(values: Array, weights: Array, groups: Array | None) -> float:
    """By the jackknife, since a row that has most of the weight hardly departs from the mean."""
    moves, shares = weights * (values - weights @ values), weights
    if groups is not None:
        moves, shares = np.bincount(groups, moves), np.bincount(groups, weights)
    moves = moves / np.maximum(1 - shares, np.finfo(float).eps)
    return float(moves @ moves) * (1 - 1 / len(moves))
