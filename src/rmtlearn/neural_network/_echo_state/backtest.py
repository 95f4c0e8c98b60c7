"""The scores of forecasts against what then happened."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class BacktestScores:
    """What `EchoStateForecaster.backtest_scores` returns. Each array is (horizon, n_series).

    Attributes
    ----------
    model : array
        The mean squared error of the forecasts.
    linear, last_value, mean : array
        That of the linear parts alone, of repeating the last value, and of the training mean.
    coverage : array
        The share of the values that fell within their intervals.
    n_samples : int
        The number of rows that were forecast.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.neural_network import EchoStateForecaster
    >>> ramp = np.arange(120.0)
    >>> model = EchoStateForecaster(3, activation="linear").fit(ramp[:100])
    >>> model.backtest_scores(ramp[100:]).last_value.ravel()
    array([1., 4., 9.])
    """

    model: Array
    linear: Array
    last_value: Array
    mean: Array
    coverage: Array
    n_samples: int

    def typical_errors(self) -> dict[str, Array]:
        """The root mean squared error of each kind of forecast at each step ahead.

        Several series are averaged, each relative to the error of guessing its mean.
        """
        unit = self.mean.mean(axis=0) if self.mean.shape[1] > 1 else np.ones(1)
        unit = np.where(unit > 0, unit, 1)
        kinds = ("model", "linear", "last_value", "mean")
        return {kind: np.sqrt(np.mean(getattr(self, kind) / unit, axis=1)) for kind in kinds}


def score_backtest(series: Array, bounded: Array, linear: Array, mean: Array) -> BacktestScores:
    """Score forecasts with their bounds. `series` starts one row before the first target."""
    n_rows, horizon = linear.shape[:2]
    if n_rows < horizon:
        raise ValueError(f"Too few rows to score a horizon of {horizon:,}; got {n_rows:,}.")
    scores = []
    for step in range(horizon):
        known = n_rows - step
        truth, (forecast, lower, upper) = series[step + 1 :], bounded[:, :known, step]
        guesses = (forecast, linear[:known, step], series[:known], mean)
        errors = [np.mean((truth - guess) ** 2, axis=0) for guess in guesses]
        scores.append([*errors, np.mean((lower <= truth) & (truth <= upper), axis=0)])
    model, linear, last_value, mean, coverage = np.swapaxes(scores, 0, 1)
    return BacktestScores(model, linear, last_value, mean, coverage, n_rows)
