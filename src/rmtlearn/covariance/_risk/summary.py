"""The words and tables of `RiskForecaster.summary`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rmtlearn._core.reporting.summary import Listing, count_of, format_value
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array
from rmtlearn.covariance._risk.volatility import Backtest

TITLES = {
    "minimum_variance": "least variance",
    "equal_weights": "equal weights",
    "given": "your weights",
}


def verdict(forecasts: Mapping[str, tuple[float, float]], level: float, horizon: int) -> str:
    """Give each portfolio's volatility and value at risk, the user's first."""
    name, (volatility, loss) = next(iter(forecasts.items()))
    return (
        f"Over the next {count_of(horizon, 'row')}, the portfolio of {TITLES[name]} should have a "
        f"volatility of {format_value(volatility)} a row, and lose more than "
        f"{format_value(loss)} in about {100 * (1 - level):.2g}% of rows."
    )


def describe_backtest(backtests: Mapping[str, Backtest]) -> str:
    """Say how past forecasts came true."""
    least, equal = backtests["minimum_variance"], backtests["equal_weights"]
    n_rows = len(least.rows)
    return (
        f"The last {count_of(n_rows, 'row')} were forecast from earlier rows only. In the median "
        f"period, the realized volatility was {least.ratio:.2f} times the forecast for the "
        f"portfolio of least variance, and {equal.ratio:.2f} times for equal weights. Their losses "
        f"passed the 99% value at risk in {least.breaches.sum()} and {equal.breaches.sum()} rows, "
        f"where {n_rows / 100:.1f} were expected."
    )


def backtest_facts(backtest: Backtest) -> dict[str, Any]:
    return {
        "n_tested": len(backtest.rows),
        "realized_over_forecast": backtest.ratio,
        "n_breaches": backtest.breaches.sum(),
        "breach_rate": backtest.breaches.mean(),
    }


def listings(
    forecasts: Mapping[str, tuple[float, float]], level: float, weights: Array, names: Array
) -> list[Listing]:
    """The table of forecasts, and the largest positions of the portfolio of least variance."""
    portfolios = [
        {"portfolio": TITLES[name], "volatility": volatility, "value_at_risk": loss}
        for name, (volatility, loss) in forecasts.items()
    ]
    largest = np.argsort(-np.abs(weights), kind="stable")[:MAX_LISTED]
    return [
        Listing("portfolios", f"Risk in one row, with the value at {100 * level:g}%", portfolios),
        Listing(
            "positions",
            "Largest positions of the portfolio of least variance",
            [{"column": names[column], "weight": weights[column]} for column in largest],
        ),
    ]
