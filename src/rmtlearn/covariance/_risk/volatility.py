"""Forecast the volatility of a few return series, and correct it by its own past errors.

The series end on the same row. They share the corrections, since each alone has too few bad days.
"""

from dataclasses import dataclass

import numpy as np
from scipy import signal, special

from rmtlearn._core.typing import Array

# The trading days of a month: the fewest rows on which a volatility is measured.
MONTH = 21
# The half-lives of the moving averages, for a horizon of a month. Volatility has no one time scale.
_HALF_LIVES = np.array([3, 14, 63])
# Each return is compared with the forecasts of this many ages, from one row to the horizon.
_AGES = 5
# The tail of standardized returns, where the rows cannot show it, is Student's with these degrees.
_TAIL_DOF = 4
# A quantile is read off the rows only if this many of them should lie beyond it.
_ROWS_BEYOND = 2
# No forecast is below this share of the mean size, even after a stretch without trades.
_FLOOR = 1e-3


def moving_average(values: Array, half_life: float, start: float | None = None) -> Array:
    """The exponentially weighted mean up to each row: of the rows alone, or from a `start`."""
    decay = 0.5 ** (1 / half_life)
    sums = signal.lfilter([1 - decay], [1, -decay], values, axis=0)
    unfilled = decay ** np.arange(1, len(values) + 1)
    return (sums.T / (1 - unfilled) if start is None else sums.T + start * unfilled).T


@dataclass(frozen=True)
class Tail:
    """Past returns over the volatility forecast for them, and how many rows they came from."""

    standardized: Array
    n_rows: int

    def multiple(self, level: float) -> float:
        """The loss, in volatilities, that is passed with probability 1 − level."""
        seen = min(level, 1 - _ROWS_BEYOND / self.n_rows)
        loss = np.quantile(-self.standardized, seen)
        # Large gains also warn of large losses, and a short position loses by them.
        either = np.quantile(np.abs(self.standardized), 2 * seen - 1)
        growth = special.stdtrit(_TAIL_DOF, level) / special.stdtrit(_TAIL_DOF, seen)
        return float(max(loss, either) * growth)


@dataclass(frozen=True)
class Backtest:
    """A portfolio's last returns, beside what was forecast for each from earlier rows only.

    Attributes
    ----------
    rows, returns, volatility, value_at_risk : arrays of shape (n_tested,)
        The number of each row in X, the portfolio's return, and the forecasts in force. The value
        at risk is at 99%.
    period : int
        The rows over which a realized volatility is measured.
    """

    rows: Array
    returns: Array
    volatility: Array
    value_at_risk: Array
    period: int

    @property
    def realized(self) -> Array:
        """The root mean square of the returns in each period."""
        return _by_period(self.returns, self.period)

    @property
    def forecast(self) -> Array:
        """The volatility forecast for each period."""
        return _by_period(self.volatility, self.period)

    @property
    def ratio(self) -> float:
        """The median over the periods of realized over forecast volatility."""
        return float(np.median(self.realized / self.forecast))

    @property
    def breaches(self) -> Array:
        """Whether each row's loss passed the value at risk."""
        return -self.returns > self.value_at_risk


@dataclass(frozen=True)
class VolatilityPaths:
    """Some series, and after each row of each the uncorrected forecast of its volatility.

    The first `warm_up` forecasts are too raw to be judged.
    """

    series: list[Array]
    paths: list[Array]
    horizon: int
    warm_up: int

    @classmethod
    def of(cls, series: list[Array], horizon: int, warm_up: int) -> "VolatilityPaths":
        """Mix a moving and a steady forecast, by the evidence so far that volatility moves."""
        half_lives = _HALF_LIVES * (horizon + MONTH) / (2 * MONTH)
        steady, moving, evidence = [], [], np.zeros(max(map(len, series)))
        for returns in series:
            # Absolute values let one crash count for less than squares would.
            sizes = np.sqrt(np.pi / 2) * np.abs(returns)
            floor = _FLOOR * sizes.mean() + np.finfo(float).tiny
            steady.append(np.cumsum(sizes) / np.arange(1, len(sizes) + 1) + floor)
            logs = [np.log(moving_average(sizes, half_life) + floor) for half_life in half_lives]
            moving.append(np.exp(np.mean(logs, axis=0)))
            later = returns[warm_up:]
            fits = [_log_density(later, path[-1][warm_up - 1 : -1]) for path in (moving, steady)]
            evidence[-len(later) :] += np.cumsum(fits[0] - fits[1])
        share = special.expit(evidence)
        paths = [s * (m / s) ** share[-len(s) :] for s, m in zip(steady, moving, strict=True)]
        return cls(series, paths, horizon, warm_up)

    @property
    def period(self) -> int:
        return max(self.horizon, self.warm_up)

    def forecasts(self) -> Array:
        """The volatility of each series over the coming horizon."""
        return self._correction(0) * np.array([path[-1] for path in self.paths])

    def tail(self, n_withheld: int = 0) -> Tail:
        """The standardized returns, without the last `n_withheld` rows."""
        ages = np.unique(np.linspace(1, self.horizon, _AGES).astype(int))
        past = self._past(n_withheld)
        ratios = [returns[age:] / path[:-age] for returns, path in past for age in ages]
        n_rows = max(len(returns) for returns, _ in past) + self.warm_up
        return Tail(np.concatenate(ratios) / self._correction(n_withheld), max(n_rows, MONTH))

    def backtests(self, rows: Array, level: float) -> list[Backtest]:
        """Replay the forecasts over as many whole periods as the shortest series allows."""
        period = self.period
        n_periods = (min(map(len, self.series)) - self.warm_up - 1) // period - 1
        withheld = period * np.arange(n_periods, 0, -1)
        corrections = np.repeat([self._correction(count) for count in withheld.tolist()], period)
        multiples = np.repeat(
            [self.tail(count).multiple(level) for count in withheld.tolist()], period
        )
        # Counted from the end: the row after which each forecast in force was made.
        made = (np.arange(period) // self.horizon * self.horizon - 1 - withheld[:, None]).ravel()
        tested = slice(-len(made), None)
        return [
            Backtest(rows[tested], returns[tested], forecast, forecast * multiples, period)
            for returns, path in zip(self.series, self.paths, strict=True)
            for forecast in [corrections * path[made]]
        ]

    def _correction(self, n_withheld: int) -> float:
        """The median, over past periods, of the realized volatility over its forecast."""
        window = np.full(self.period, 1 / self.period)
        ratios = np.concatenate(
            [
                np.sqrt(np.convolve(returns[1:] ** 2, window, "valid")) / path[: -self.period]
                for returns, path in self._past(n_withheld)
            ]
        )
        return float(np.median(ratios[ratios > 0])) if ratios.any() else 1.0

    def _past(self, n_withheld: int) -> list[tuple[Array, Array]]:
        known = slice(self.warm_up, -n_withheld or None)
        return [(r[known], path[known]) for r, path in zip(self.series, self.paths, strict=True)]


def _log_density(returns: Array, volatility: Array) -> Array:
    """Student's, but for a constant: no single day can decide between two forecasts."""
    tails = np.log1p((returns / volatility) ** 2 / (_TAIL_DOF - 1))
    return -np.log(volatility) - (_TAIL_DOF + 1) / 2 * tails


def _by_period(values: Array, period: int) -> Array:
    return np.sqrt(np.mean(values.reshape(-1, period) ** 2, axis=1))
