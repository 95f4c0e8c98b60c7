"""Pictures of how risk forecasts came true."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.validation import check_choice
from rmtlearn._core.typing import Array
from rmtlearn.covariance import RiskForecaster
from rmtlearn.covariance._risk.volatility import Backtest
from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes


def volatility_backtest(
    model: RiskForecaster,
    portfolio: str = "minimum_variance",
    *,
    times: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each past period's realized volatility beside the forecast made before it.

    Parameters
    ----------
    model : RiskForecaster
        Fitted.
    portfolio : {"minimum_variance", "equal_weights"}
        The portfolio to draw.
    times : array of shape (n_samples,), optional
        The date of each row of the fit.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import plot
    >>> from rmtlearn.covariance import RiskForecaster
    >>> model = RiskForecaster().fit(np.random.default_rng(0).standard_normal((300, 5)))
    >>> ax = plot.volatility_backtest(model)
    """
    ax, (test, when) = current_axes(ax), _backtest(model, portfolio, times)
    ax.plot(when, test.volatility, color=SIGNAL, drawstyle="steps-mid", label="forecast")
    middles = when[test.period // 2 :: test.period]
    label = f"realized over {test.period} rows"
    ax.plot(middles, test.realized, "o", color=THEORY, markersize=3.5, label=label)
    ax.set_ylim(bottom=0)
    return _finished(ax, when, "volatility of one row")


def value_at_risk_backtest(
    model: RiskForecaster,
    portfolio: str = "minimum_variance",
    *,
    times: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw past returns against the 99% value at risk then in force, and mark the breaches.

    Parameters
    ----------
    model : RiskForecaster
        Fitted.
    portfolio : {"minimum_variance", "equal_weights"}
        The portfolio to draw.
    times : array of shape (n_samples,), optional
        The date of each row of the fit.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import plot
    >>> from rmtlearn.covariance import RiskForecaster
    >>> model = RiskForecaster().fit(np.random.default_rng(0).standard_normal((300, 5)))
    >>> ax = plot.value_at_risk_backtest(model, "equal_weights")
    """
    ax, (test, when) = current_axes(ax), _backtest(model, portfolio, times)
    ax.plot(when, test.returns, ".", color=NOISE, markersize=2.5, label="return")
    ax.plot(when, -test.value_at_risk, color=SIGNAL, drawstyle="steps-mid", label="value at risk")
    beyond = test.breaches
    label = f"breaches: {beyond.sum():,} of {len(beyond):,}"
    ax.plot(when[beyond], test.returns[beyond], "o", color=THEORY, markersize=3.5, label=label)
    return _finished(ax, when, "return")


def _backtest(
    model: RiskForecaster, portfolio: str, times: ArrayLike | None
) -> tuple[Backtest, Array]:
    check_is_fitted(model)
    check_choice("portfolio", portfolio, model.backtest_)
    test = model.backtest_[portfolio]
    return test, test.rows + 1 if times is None else np.asarray(times)[test.rows]


def _finished(ax: Axes, when: Array, quantity: str) -> Axes:
    if when.dtype.kind in "MO":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    else:
        ax.set_xlabel("row")
    ax.set_ylabel(quantity)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize="small")
    return ax
