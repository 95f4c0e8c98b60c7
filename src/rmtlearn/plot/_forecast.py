"""Pictures of forecasts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.neural_network import BacktestScores, EchoStateForecaster, EchoStateRegressor
from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes, group_color, shortened

_OBSERVED = "#333333"
# The past shown beside a forecast: this many horizons, and at least this many steps.
_HORIZONS_SHOWN, _LEAST_SHOWN = 6, 60
# More steps or curves than these cannot be told apart.
_MOST_STEPS, _MOST_CURVES = 150, 6
# A memory curve falls without end; this share of its peak is as good as nothing.
_FAINTEST_MEMORY = 1e-6


def forecast(
    model: EchoStateForecaster,
    *,
    series: int = 0,
    levels: Sequence[float] = (0.5, 0.9),
    times: ArrayLike | None = None,
    exogenous: Matrix | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the end of a series, and its forecast in a fan of intervals.

    Parameters
    ----------
    model : EchoStateForecaster
        Fitted.
    series : int
        The column to draw.
    levels : sequence of float
        The coverage of each interval.
    times : array, optional
        The dates of the rows seen, followed by those of the steps ahead.
    exogenous : array, optional
        The known inputs at the steps ahead, if the model has any.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import plot
    >>> from rmtlearn.neural_network import EchoStateForecaster
    >>> model = EchoStateForecaster(5, activation="linear").fit(np.sin(np.arange(100)))
    >>> ax = plot.forecast(model)
    """
    ax, horizon = current_axes(ax), model.horizon
    past = model.history_[-max(_LEAST_SHOWN, _HORIZONS_SHOWN * horizon) :, series]
    steps = np.arange(1 - len(past), horizon + 1)
    when = steps if times is None else np.asarray(times)[-len(steps) :]

    def joined(values: ArrayLike) -> Array:
        return np.r_[past[-1], np.reshape(values, (horizon, -1))[:, series]]

    ahead = when[-horizon - 1 :]
    ax.plot(when[:-horizon], past, color=_OBSERVED, linewidth=1, label="observed")
    ax.plot(ahead, joined(model.forecast(exogenous=exogenous)), color=SIGNAL, label="forecast")
    for rank, level in enumerate(sorted(set(levels)), 1):
        _, lower, upper = model.forecast(level, exogenous=exogenous)
        _band(ax, ahead, joined(lower), joined(upper), level, opacity=0.35 / rank)
    return _finished(ax, when, "steps ahead", feature_names(model)[series])


def backtest(
    model: EchoStateForecaster,
    X: Matrix,
    *,
    series: int = 0,
    level: float = 0.9,
    times: ArrayLike | None = None,
    exogenous: Matrix | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the last new rows beside the forecasts made of them a whole horizon before.

    Parameters
    ----------
    model : EchoStateForecaster
        Fitted.
    X : array of shape (n_samples,) or (n_samples, n_series)
        The rows that came next; at least `horizon` of them.
    series : int
        The column to draw.
    level : float
        The coverage of the interval.
    times : array, optional
        The date of each row of X.
    exogenous : array, optional
        The known inputs at each row of X, if the model has any.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import plot
    >>> from rmtlearn.neural_network import EchoStateForecaster
    >>> wave = np.sin(np.arange(130))
    >>> model = EchoStateForecaster(5, activation="linear").fit(wave[:100])
    >>> ax = plot.backtest(model, wave[100:])
    """
    ax, horizon = current_axes(ax), model.horizon
    rows = np.reshape(np.asarray(X), (len(X), -1))
    if len(rows) < horizon:
        raise ValueError(f"Too few rows to show a horizon of {horizon:,}; got {len(rows):,}.")
    known = len(rows) - horizon + 1
    bounded = model.backtest(X, level, exogenous=exogenous)
    forecasts = np.reshape(bounded, (3, len(rows), horizon, -1))
    middle, lower, upper = forecasts[:, :known, -1, series][:, -_MOST_STEPS:]
    when = np.asarray(np.arange(1, len(rows) + 1) if times is None else times)[-len(middle) :]
    ax.plot(when, rows[-len(middle) :, series], color=_OBSERVED, linewidth=1, label="observed")
    ax.plot(when, middle, color=SIGNAL, linewidth=1, label=f"forecast {horizon:,} ahead")
    _band(ax, when, lower, upper, level, opacity=0.2)
    return _finished(ax, when, "new row", feature_names(model)[series])


def backtest_errors(scores: BacktestScores, *, ax: Axes | None = None) -> Axes:
    """Draw the error of a backtest at each step ahead, beside those of simpler forecasts.

    Parameters
    ----------
    scores : BacktestScores
        From `EchoStateForecaster.backtest_scores`. Several series are averaged, each relative to
        the error of guessing its mean.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import plot
    >>> from rmtlearn.neural_network import EchoStateForecaster
    >>> wave = np.sin(np.arange(130))
    >>> model = EchoStateForecaster(5, activation="linear").fit(wave[:100])
    >>> ax = plot.backtest_errors(model.backtest_scores(wave[100:]))
    """
    ax, typical = current_axes(ax), scores.typical_errors()
    horizon, n_series = scores.model.shape
    label = "typical error" + (", relative to the mean's" if n_series > 1 else "")
    lines = [
        ("this forecast", typical["model"], SIGNAL, "-"),
        ("a linear model", typical["linear"], THEORY, "--"),
        ("the last value", typical["last_value"], _OBSERVED, ":"),
        ("the mean", typical["mean"], NOISE, "-."),
    ]
    if horizon == 1:
        for name, errors, color, _ in reversed(lines):
            ax.bar_label(ax.barh(name, errors[0], color=color), fmt=" {:.3g}")
        ax.set_xlabel(label)
        ax.margins(x=0.15)
        return ax
    for name, errors, color, style in lines:
        ax.plot(np.arange(1, horizon + 1), errors, style, color=color, label=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylim(bottom=0)
    return _finished(ax, np.arange(horizon), "steps ahead", label, width=60)


def memory_curve(
    model: EchoStateForecaster | EchoStateRegressor, *, ax: Axes | None = None
) -> Axes:
    """Draw how much each lag of the most useful inputs matters to a fitted network.

    Parameters
    ----------
    model : EchoStateForecaster or EchoStateRegressor
        Fitted.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.datasets import make_narma
    >>> from rmtlearn.neural_network import EchoStateRegressor
    >>> ax = plot.memory_curve(EchoStateRegressor("linear").fit(*make_narma(300, random_state=0)))
    """
    ax, curves = current_axes(ax), model.memory_curve_ / model.memory_curve_.max()
    names, marker = feature_names(model), "o" if model.n_lags_ < 20 else ""
    shown = np.argsort(-curves.sum(axis=1))[:_MOST_CURVES]
    lines = [
        ax.semilogy(curves[column], marker=marker, color=group_color(rank))[0]
        for rank, column in enumerate(shown)
    ]
    if len(curves) > 1:
        ax.legend(lines, [shortened(name) for name in names[shown]])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_ylim(max(curves[shown].min(), _FAINTEST_MEMORY) / 2, 2)
    ax.set(xlabel="steps back", ylabel="memory, relative to its peak")
    return ax


def _band(ax: Axes, when: Array, lower: Array, upper: Array, level: float, opacity: float) -> None:
    label = f"{100 * level:g}% interval"
    ax.fill_between(when, lower, upper, color=SIGNAL, alpha=opacity, linewidth=0, label=label)


def _finished(ax: Axes, when: Array, steps: str, quantity: str, width: int = 24) -> Axes:
    """Label the axes, and put the legend above them, where it hides nothing."""
    if when.dtype.kind in "MO":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    else:
        ax.set_xlabel(steps)
    ax.set_ylabel(shortened(quantity, width), parse_math=False)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small")
    return ax
