"""The error of a random-feature network against its width."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes


def learning_curve(
    model: Any,
    widths: ArrayLike | None = None,
    *,
    alpha: float | Literal["auto"] = "auto",
    ax: Axes | None = None,
) -> Axes:
    """Draw the error that theory predicts at each width, and that of the fitted network.

    Parameters
    ----------
    model : RandomFeatureClassifier or RandomFeatureRegressor
        A fitted model.
    widths : array, optional
        Numbers of neurons; by default from 1/16 to 16 times the model's, and infinity.
    alpha : "auto" or float
        The ridge; "auto" tunes it at each width.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from rmtlearn import plot
    >>> from rmtlearn.neural_network import RandomFeatureRegressor
    >>> model = RandomFeatureRegressor(50, random_state=0).fit(*make_friedman1(80, random_state=0))
    >>> plot.learning_curve(model).get_xlabel()
    'neurons'
    """
    ax, curve = current_axes(ax), model.learning_curve(widths, alpha=alpha)
    finite, n_rows = np.isfinite(curve.widths), curve.row_errors.shape[1]
    label = f"theory, if trained on {n_rows:,} rows"
    ax.plot(curve.widths[finite], curve.error[finite], color=THEORY, label=label)
    for limit in curve.error[~finite]:
        ax.axhline(limit, color=NOISE, linestyle="--", label="with unlimited neurons")
    error, (low, high) = model.predicted_error_, model.predicted_error_interval_
    spread, label = [[error - low], [high - error]], "this model, with its 95% interval"
    ax.errorbar(model.coef_.shape[1], error, spread, fmt="o", color=SIGNAL, capsize=3, label=label)
    ax.set(xscale="log", xlabel="neurons", ylabel="mean squared error", ylim=(0, None))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if is_classifier(model):
        ax.set_ylabel("error rate")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize="small")
    return ax
