"""Pictures of a fitted blend: the columns that matter, and the members that carry it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from rmtlearn._core.data.validation import check_count, feature_names
from rmtlearn.plot._style import NOISE, SIGNAL, current_axes, shortened


def feature_importances(model: Any, *, max_features: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the columns that matter most, with two standard errors each way.

    Parameters
    ----------
    model : fitted AutoClassifier or AutoRegressor
        A bar is gray if chance could explain it.
    max_features : int
        The most columns to show.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.ensemble import AutoRegressor
    >>> X = [[x * 7 % 20, x % 3] for x in range(20)]
    >>> ax = plot.feature_importances(AutoRegressor().fit(X, [a + b for a, b in X]))
    """
    check_count("max_features", max_features)
    ax, rises = current_axes(ax), model.feature_importances_
    shown = np.argsort(-rises, kind="stable")[: min(max_features, np.count_nonzero(rises))]
    margins = 2 * model.feature_importance_errors_[shown]
    colors = [SIGNAL if is_clear else NOISE for is_clear in rises[shown] > margins]
    ax.barh(range(len(shown)), rises[shown], color=colors)
    ax.errorbar(rises[shown], range(len(shown)), xerr=margins, fmt="none", color="black", lw=0.8)
    if not len(shown):
        ax.text(0.5, 0.5, "no column stands out", ha="center", transform=ax.transAxes)
    _name_bars(ax, feature_names(model)[shown], "variance lost when the column is shuffled")
    return ax


def member_weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the weight of each member of a blend.

    Parameters
    ----------
    model : fitted AutoClassifier or AutoRegressor
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.ensemble import AutoRegressor
    >>> X = [[x * 7 % 20, x % 3] for x in range(20)]
    >>> ax = plot.member_weights(AutoRegressor().fit(X, [a + b for a, b in X]))
    """
    ax, weights = current_axes(ax), model.member_weights_
    ax.barh(range(len(weights)), list(weights.values()), color=SIGNAL)
    _name_bars(ax, weights, "weight in the blend")
    return ax


def _name_bars(ax: Axes, names: Any, measure: str) -> None:
    ax.set_yticks(range(len(names)), [shortened(name, 30) for name in names], parse_math=False)
    ax.set(xlabel=measure, ylim=(max(len(names), 1) - 0.4, -0.6))
    ax.set_xlim(left=0)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
