"""What a method hands over to be judged, and the one assessment of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.assess import predicted_error
from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.permutation import SIGNIFICANCE, SMALLEST_P_VALUE, is_overwhelming
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class LeftOut:
    """The `scores` that some `rows` got from fits that had not seen them, or their groups.

    `truth` holds the targets, weights and groups of those rows. `rivals` are their scores under
    every setting that competed. `p_value` runs the permutation test, and is called only if the
    result is in doubt; None if there are too few rows for one. A regression without groups may give
    `in_runs`, the scores when runs of consecutive rows are left out instead.
    """

    rows: Array
    truth: FitData
    scores: Array
    p_value: Callable[[], float] | None
    rivals: Sequence[Array] = ()
    in_runs: Array | None = None

    @property
    def labels(self) -> Array:
        return self.truth.targets.argmax(axis=1)

    @property
    def shares(self) -> Array:
        """The rows' weights, with sum 1."""
        return self.truth.row_weights / self.truth.row_weights.sum()


@dataclass(frozen=True)
class Assessment:
    """The error to expect, its 95% interval, the error of a constant answer, and "no link"'s p."""

    error: float
    interval: tuple[float, float]
    trivial_error: float
    p_value: float

    @classmethod
    def of_classes(
        cls,
        left_out: LeftOut,
        probabilities: Array,
        rate: float,
        shares: Array,
        *,
        trust_test: bool = True,
    ) -> "Assessment":
        """`rate` is the left-out error with the rows counted by `shares`.

        Without `trust_test`, the test has too little power for its "no link" to raise the error.
        """
        labels, p_value = left_out.labels, _test(left_out, probabilities)
        trivial = float(1 - np.bincount(labels, shares).max())
        error = min(_corrected(rate, left_out, shares, trivial * trust_test, p_value), 1.0)
        wrong = probabilities.argmax(axis=1) != labels
        interval = predicted_error.rate_interval(error, wrong, shares, left_out.truth.groups)
        return cls(error, interval, trivial, p_value)

    @classmethod
    def of_values(cls, left_out: LeftOut) -> "Assessment":
        """In mean squared error, averaged over the outputs."""
        truth, shares, p_value = left_out.truth, left_out.shares, _test(left_out, left_out.scores)
        losses = np.square(truth.targets - left_out.scores).mean(axis=1)
        luck = shares @ shares  # the mean's own variance, as a share of a row's
        trivial = _variance(left_out) / truth.targets.shape[1] * (1 + luck) / (1 - luck)
        error = _corrected(float(shares @ losses), left_out, shares, trivial, p_value)
        interval = predicted_error.mean_loss_interval(
            error, losses, truth.groups, shares, tuned_on=truth.n_independent
        )
        return cls(error, interval, float(trivial), p_value)


def ridge_error_rate(left_out: LeftOut, shares: Array, *, balanced: bool) -> float:
    """The error rate of a fit on all the rows, whose scores are those of a ridge."""
    truth, labels = left_out.truth, left_out.labels
    scores = predicted_error.as_if_whole(left_out.scores, truth.targets, truth.groups)
    calibration = Calibration.of(scores, labels, truth.weights, balanced=balanced)
    return predicted_error.error_rate(calibration, scores, labels, shares)


def _corrected(
    error: float, left_out: LeftOut, shares: Array, trivial: float, p_value: float
) -> float:
    """Add the luck of the winning setting. With no link, claim no more than a constant answer."""
    error += predicted_error.cost_of_choosing(left_out.rivals, left_out.truth, shares)
    return float(max(error, trivial) if p_value > SIGNIFICANCE else error)


def _test(left_out: LeftOut, predictions: Array) -> float:
    if left_out.p_value is None:
        return np.nan
    if not (total := _variance(left_out)):
        return 1.0
    missed = left_out.shares @ np.square(left_out.truth.targets - predictions).sum(axis=1)
    if is_overwhelming(1 - missed / total, left_out.truth.n_independent):
        return SMALLEST_P_VALUE
    progress("Testing against shuffled targets")
    return left_out.p_value()


def _variance(left_out: LeftOut) -> float:
    """Summed over the outputs. Measuring from a row makes that of a constant exactly 0."""
    shifted, shares = left_out.truth.targets - left_out.truth.targets[0], left_out.shares
    return float(shares @ np.square(shifted - shares @ shifted).sum(axis=1))
