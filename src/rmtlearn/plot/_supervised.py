"""Pictures of a fitted classifier or regressor, from its predictions of rows left out."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.ticker import PercentFormatter

from rmtlearn._core.assess.conformal import residual_bound
from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes, group_color, shortened

# Past these numbers of classes or curves, text would hide the picture.
_MAX_COUNTED, _MAX_NAMED, _MAX_CURVES_NAMED = 12, 30, 5
_N_BINS = 30


def predicted_error(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the error to expect, with its 95% interval, beside that of ignoring the features.

    Parameters
    ----------
    model : fitted classifier or regressor of this library
        A regressor's error is drawn as a root mean square, in the target's units.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> model = LSSVMClassifier().fit([[x] for x in range(20)], ["low"] * 10 + ["high"] * 10)
    >>> ax = plot.predicted_error(model)
    """
    ax = current_axes(ax)
    is_rate = hasattr(model, "classes_")
    figures = [model.predicted_error_, *model.predicted_error_interval_, model.trivial_error_]
    error, low, high, trivial = np.array(figures) if is_rate else np.sqrt(figures)
    rule = "always one class" if is_rate else "always the mean"
    ax.bar(["this model", rule], [error, trivial], width=0.5, color=[SIGNAL, NOISE])
    ax.errorbar(0, (low + high) / 2, (high - low) / 2, color="black", capsize=8)
    for place, value in enumerate([error, trivial]):
        ax.text(place + 0.28, value, f"{value:.1%}" if is_rate else f"{value:.3g}", va="center")
    ax.set(ylabel="rows misclassified" if is_rate else "root mean square error", xlim=(-0.5, 1.6))
    if is_rate:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def confusion(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how the left-out rows of each class were classified.

    Parameters
    ----------
    model : fitted classifier of this library
        Each line is shaded by its share of that class's rows.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> model = LSSVMClassifier().fit([[x] for x in range(20)], ["low"] * 10 + ["high"] * 10)
    >>> ax = plot.confusion(model)
    """
    ax, k = current_axes(ax), len(model.classes_)
    counts = np.zeros((k, k), dtype=int)
    pairs = (model.loo_targets_, model.loo_predictions_)
    np.add.at(counts, tuple(np.searchsorted(model.classes_, labels) for labels in pairs), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # The square root keeps rare mistakes visible.
    shades = LinearSegmentedColormap.from_list("shares", ["white", SIGNAL])
    ax.imshow(shares, cmap=shades, norm=PowerNorm(0.5, 0, 1))
    ax.set(xlabel="predicted", ylabel="label")
    if k <= _MAX_NAMED:
        names = [shortened(name, 16) for name in model.classes_]
        size = 10 if k <= _MAX_COUNTED else 6
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        crowded = k * max(map(len, names)) > 300 / size
        ax.set_xticks(range(k), names, size=size, parse_math=False, **(slant if crowded else {}))
        ax.set_yticks(range(k), names, size=size, parse_math=False)
    if k <= _MAX_COUNTED:
        for row, column in np.argwhere(counts):
            color = "white" if shares[row, column] > 0.4 else "black"
            size = min(11, 75 // k)
            ax.text(column, row, counts[row, column], ha="center", va="center", c=color, size=size)
    return ax


def score_histograms(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the log-odds that rows got while left out.

    Parameters
    ----------
    model : fitted classifier of this library
        Two classes get a histogram each. With more, each row's own class is set against its
        strongest rival, so that the mistakes lie below 0.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> model = LSSVMClassifier().fit([[x] for x in range(20)], ["low"] * 10 + ["high"] * 10)
    >>> ax = plot.score_histograms(model)
    """
    ax = current_axes(ax)
    logs = np.log(np.maximum(model.loo_probabilities_, np.finfo(float).tiny))
    own = model.loo_targets_[:, None] == model.classes_
    if len(model.classes_) == 2:
        odds, names = logs[:, 1] - logs[:, 0], [shortened(name) for name in model.classes_]
        parts, colors = own.T, [group_color(0), group_color(1)]
        axis_name = f"log-odds of {names[1]}"
    else:
        odds, names = logs[own] - np.where(own, -np.inf, logs).max(axis=1), ["right", "wrong"]
        parts, colors = np.array([odds > 0, odds <= 0]), [SIGNAL, THEORY]
        axis_name = "log-odds of the row's label against its strongest rival"
    width = max(np.ptp(odds), 1) / _N_BINS
    edges = width * np.arange(np.floor(odds.min() / width), np.ceil(odds.max() / width) + 2)
    drawn = [
        ax.hist(odds[part], edges.tolist(), color=color, alpha=0.7, histtype="stepfilled")[2][0]  # type: ignore[index]
        for part, color in zip(parts, colors, strict=True)
    ]
    ax.axvline(0, color="black", lw=0.8)
    ax.set_xlabel(axis_name, parse_math=False)
    ax.set_ylabel("rows")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    legend = ax.legend(drawn, names, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    for text in legend.get_texts():
        text.set_parse_math(False)
    return ax


def residuals(model: Any, *, level: float = 0.9, ax: Axes | None = None) -> Axes:
    """Draw how far each target was from its left-out prediction.

    Parameters
    ----------
    model : fitted regressor of this library
        Of several outputs, the first is drawn.
    level : float
        The coverage of the shaded prediction interval.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.svm import LSSVMRegressor
    >>> model = LSSVMRegressor().fit([[x] for x in range(20)], [x + x % 2 for x in range(20)])
    >>> ax = plot.residuals(model)
    """
    ax, n = current_axes(ax), len(model.loo_targets_)
    predicted = model.loo_predictions_.reshape(n, -1)[:, 0]
    misses = model.loo_targets_.reshape(n, -1)[:, 0] - predicted
    bound = float(residual_bound(misses, level))
    ax.axhspan(-bound, bound, color=NOISE, alpha=0.3, lw=0, label=f"{level:.0%} interval")
    ax.axhline(0, color="black", lw=0.8)
    ax.scatter(predicted, misses, np.clip(4000 / n, 4, 30), SIGNAL, alpha=0.7, lw=0)
    ax.set(xlabel="prediction", ylabel="target less prediction")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def tuning_path(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the leave-one-out loss of every setting tried, against the ridge.

    Parameters
    ----------
    model : fitted estimator with a `path_`
        The five best curves are named, and a dot marks the lowest point.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.svm import LSSVMRegressor
    >>> model = LSSVMRegressor().fit([[x] for x in range(20)], [x + x % 2 for x in range(20)])
    >>> ax = plot.tuning_path(model)
    """
    ax = current_axes(ax)
    settings, alphas, losses = (np.asarray(model.path_[k]) for k in ("setting", "alpha", "loss"))
    ranked = np.argsort(losses)
    for rank, setting in enumerate(dict.fromkeys(settings[ranked])):
        points = np.flatnonzero(settings == setting)
        points = points[np.argsort(alphas[points])]
        named: dict[str, Any] = {"color": group_color(rank), "label": setting, "zorder": 9 - rank}
        style = named if rank < _MAX_CURVES_NAMED else {"color": NOISE, "lw": 0.6}
        ax.plot(alphas[points], losses[points], marker="." if len(points) == 1 else "", **style)
    ax.plot(alphas[ranked[0]], losses[ranked[0]], "o", color="black", zorder=10)
    # Ridges far too small can lose many times more than a constant would.
    least, high = losses[ranked[0]], np.quantile(losses[np.isfinite(losses)], 0.9)
    if least < high:
        ax.set_ylim(least - 0.05 * (high - least), high + 0.1 * (high - least))
    ax.set(xscale="log", xlabel="ridge", ylabel="leave-one-out loss")
    ax.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize="small")
    return ax
