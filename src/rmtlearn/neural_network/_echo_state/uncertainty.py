"""Tests and intervals from out-of-fold residuals, which are correlated in time."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, signal, stats

from rmtlearn._core.assess.predicted_error import mean_loss_interval
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.folds import runs
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.blend import NEGLIGIBLE, inflated, optimism
from rmtlearn.neural_network._echo_state.steps import Stretch

# Means over runs of steps are nearly independent even when single steps are not.
_N_BATCHES = 10
# The width of an interval may follow how rough the last 10 or so steps were, or the last 50.
_ROUGHNESS_SPANS = (10, 50)
# However calm the recent past, an interval keeps this share of its average width.
_LEAST_WIDTH = 0.2
# Once outcomes are known, the width also follows the scores of about this many steps: enough to
# fix it within 5%. One wild score counts for no more than this.
DRIFT_SPAN, _WILD_SCORE = 100, 10
# Large errors come in bursts. A series of under 500 steps has too few to learn how the roughness
# announces them, so its width also rises with the last 10 or so scores.
_BURST_SPAN, _SHORT_SERIES = 10, 500
# The coefficients of a size, beside its constant.
_SIZE_SETTINGS = 4


def p_value_of_gain(residuals: Array, others: Array) -> float:
    """Test, over batches of steps, that `residuals` are no smaller than `others`."""
    errors, rivals = _batch_errors(inflated(residuals)), _batch_errors(others)
    # The logarithm limits the pull of an outlying batch, and the offset that of near-zero ones.
    offset = rivals.mean() + NEGLIGIBLE
    gains = np.log((rivals + offset) / (errors + offset))
    if gains.mean() <= 0:
        return 1.0
    return float(stats.t.sf(gains.mean() / max(stats.sem(gains), 1e-12), len(gains) - 1))


def error_interval(residuals: Array) -> tuple[float, float]:
    """A 95% interval for the mean squared error, from its spread between batches of steps."""
    losses = np.mean(residuals**2, axis=1)
    batches = np.arange(len(losses)) * min(_N_BATCHES, len(losses)) // len(losses)
    return mean_loss_interval(float(losses.mean()), losses, batches)


def roughness(inputs: Array, count: int, own_future: bool) -> Array:
    """Fading means of how much the inputs move, at the last steps: (count, n_inputs or 1, 2).

    Series whose `own_future` is the target are kept apart, and only the change of their slope
    counts: a steady trend is no surprise.
    """
    changes = np.diff(inputs, axis=0, prepend=inputs[:1])
    if own_future:
        changes[1:] = np.diff(changes[1:], axis=0, prepend=changes[1:2])
    changes = np.abs(changes) if own_future else np.abs(changes).mean(axis=1, keepdims=True)
    means = []
    for span in _ROUGHNESS_SPANS:
        fading = [1, 1 / span - 1]
        total = signal.lfilter([1], fading, changes, axis=0)[-count:]
        means.append(total / signal.lfilter([1], fading, np.ones(len(inputs)))[-count:, None])
    return np.stack(means, axis=-1)


@dataclass(frozen=True)
class Band:
    """The errors of one output: a size that follows the level and the roughness, times a score.

    `scores` are the out-of-fold residuals over their sizes. Their quantiles give the intervals.
    """

    extent: tuple[float, float]
    coefficients: Array
    least_size: float
    scores: Array

    @classmethod
    def fit(cls, outputs: Array, rough: Array, residuals: Array) -> "Band":
        extent, errors = (float(outputs.min()), float(outputs.max())), np.abs(residuals)
        drivers = _drivers(outputs, rough, extent)
        least = max(_LEAST_WIDTH * errors.mean(), NEGLIGIBLE)
        sizes = np.ones_like(errors)
        for _ in range(2):  # reweighted least squares, as the errors are heteroscedastic
            coefficients = optimize.nnls(drivers / sizes[:, None], errors / sizes)[0]
            sizes = np.maximum(drivers @ coefficients, least)
        scores = residuals / sizes
        # Autocorrelated errors, as of a trend, are few in effect, so the size model overfits them.
        return cls(extent, coefficients, least, scores * optimism(scores[:, None], _SIZE_SETTINGS))

    def sizes(self, outputs: Array, rough: Array) -> Array:
        drivers = _drivers(outputs, rough, self.extent)
        return np.maximum(drivers @ self.coefficients, self.least_size)

    def ends(self, level: float) -> tuple[float, float]:
        """The scores at which an interval begins and ends. It always holds the prediction."""
        # These quantiles cover a new score with the stated probability at any sample size.
        low, high = np.quantile(self.scores, [(1 - level) / 2, (1 + level) / 2], method="weibull")
        return min(low, 0), max(high, 0)

    def drift(self, scores: Array) -> tuple[Array, Array]:
        """How large scores have been against the usual, over many steps and in a burst.

        Each has a value before the new `scores`, then one after each.
        """
        old = np.abs(self.scores).clip(max=_WILD_SCORE)
        usual = max(old.mean(), _LEAST_WIDTH)
        ratios = np.abs(scores).clip(max=_WILD_SCORE) / usual
        burst = _fading_mean(np.r_[old / usual, ratios], _BURST_SPAN)[len(old) :]
        return _fading_mean(ratios, DRIFT_SPAN), burst * (len(old) < _SHORT_SERIES)


def fit_bands(stretch: Stretch, residuals: Array, own_future: bool) -> tuple[Band, ...]:
    """A band for each output, which follows the roughness of its own series or of all inputs."""
    progress("Sizing the intervals")
    outputs, rough = (
        stretch.targets - residuals,
        roughness(stretch.inputs, len(stretch), own_future),
    )
    return tuple(
        Band.fit(outputs[:, j], rough[:, j % rough.shape[1]], residuals[:, j])
        for j in range(residuals.shape[1])
    )


def _fading_mean(ratios: Array, span: int) -> Array:
    """1, and then the mean of about `span` values after each of `ratios`."""
    kept = 1 - 1 / span
    return signal.lfilter([1 - kept], [1, -kept], np.r_[1, ratios], zi=[kept])[0]


def _drivers(outputs: Array, rough: Array, extent: tuple[float, float]) -> Array:
    """Non-negative things that an error may grow with."""
    high, low = np.maximum(outputs - extent[0], 0), np.maximum(extent[1] - outputs, 0)
    return np.column_stack([np.ones(len(outputs)), high, low, rough])


def _batch_errors(residuals: Array) -> Array:
    batches = runs(len(residuals), min(_N_BATCHES, len(residuals)))
    return np.array([np.mean(residuals[batch] ** 2) for batch in batches])
