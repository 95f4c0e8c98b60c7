"""Exponential smoothing with a damped trend (Gardner and McKenzie, 1985).

A regression on changes has one drift for the whole past. This follows a slope that itself drifts,
with three settings a series, so it can be learned from a few dozen steps.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import signal

from rmtlearn._core.ridge.folds import mean_square
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.steps import REPLAY

# The share of a surprise that moves the level, the share of that move that stays in the slope, and
# the share of the slope that lasts another step.
_SETTINGS = np.array(
    list(product((0.25, 0.5, 0.75, 1), (0.06, 0.15, 0.3, 0.55, 1), (0.6, 0.8, 0.9, 0.97, 1)))
)


@dataclass(frozen=True)
class DampedTrend:
    """The three settings of each series, and the number of steps to forecast."""

    level_gain: Array
    slope_gain: Array
    damping: Array
    horizon: int

    @classmethod
    def fit(cls, inputs: Array, horizon: int) -> "DampedTrend":
        """Choose for each series the settings that best predict its latest steps, one at a time."""
        changes = np.diff(inputs[-REPLAY:], axis=0)
        errors = [mean_square(_surprises(changes, *settings)) for settings in _SETTINGS]
        level_gain, slope_gain, damping = _SETTINGS[np.argmin(errors, axis=0)].T
        return cls(level_gain, slope_gain, damping, horizon)

    def predict(self, inputs: Array, count: int) -> Array:
        """The forecasts made at the last `count` steps."""
        changes = np.diff(inputs, axis=0, prepend=inputs[:1])
        levels, slopes = np.empty((2, *inputs.shape))
        for j, (a, b, damping) in enumerate(
            zip(self.level_gain, self.slope_gain, self.damping, strict=True)
        ):
            surprises = _surprises(changes[:, j], a, b, damping)
            levels[:, j] = inputs[:, j] - (1 - a) * surprises
            slopes[:, j] = signal.lfilter([a * b], [1, -damping], surprises)
        reach = np.cumsum(self.damping ** np.arange(1, self.horizon + 1)[:, None], axis=0)
        return (levels[-count:, None] + reach * slopes[-count:, None]).reshape(count, -1)


def _surprises(changes: Array, level_gain: float, slope_gain: float, damping: float) -> Array:
    """The one-step errors, through the equivalent ARMA(1, 2) model of the changes."""
    first = level_gain * (1 + damping * slope_gain) - 1 - damping
    return signal.lfilter([1, -damping], [1, first, (1 - level_gain) * damping], changes, axis=0)
