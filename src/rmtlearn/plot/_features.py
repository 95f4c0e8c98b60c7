"""Pictures of a test of the features."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array
from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes, group_color, shortened

if TYPE_CHECKING:
    from rmtlearn.feature_selection import FeatureTest

_MAX_NAMES = 6
# Names are dropped if they would lie within these shares of the width and the height of another.
_NAME_ROOM = (0.25, 0.05)
_BINS = 20


def volcano(model: "FeatureTest", *, ax: Axes | None = None) -> Axes:
    """Draw each feature's effect against its p-value, and name the surest.

    Parameters
    ----------
    model : FeatureTest
        A fitted test.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from rmtlearn import plot
    >>> from rmtlearn.feature_selection import FeatureTest
    >>> ax = plot.volcano(FeatureTest().fit(*load_diabetes(return_X_y=True)))
    """
    ax = current_axes(ax)
    found, heights = model.get_support(), -np.log10(np.maximum(model.p_values_, 1e-300))
    points = np.column_stack([model.effects_, heights])
    kinds = [(model.tested_ & ~found, NOISE, "not selected"), (found, SIGNAL, "selected")]
    for shown, color, label in kinds:
        if shown.any():
            ax.plot(*points[shown].T, ".", markersize=4, color=color, label=label, rasterized=True)
    if found.any():
        label = f"q ≤ {model.false_discovery_rate:g}"
        ax.axhline(heights[found].min(), color=THEORY, linestyle="--", linewidth=1, label=label)
        _name_points(ax, points, _surest(model, _MAX_NAMES), feature_names(model))
    ax.set(xlabel=_effect_label(model), ylabel="−log₁₀ p")
    if model.tested_.any():
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def p_value_histogram(model: "FeatureTest", *, ax: Axes | None = None) -> Axes:
    """Draw the p-values of the tested features, against the flat line that no effect would give.

    Parameters
    ----------
    model : FeatureTest
        A fitted test.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from rmtlearn import plot
    >>> from rmtlearn.feature_selection import FeatureTest
    >>> ax = plot.p_value_histogram(FeatureTest().fit(*load_diabetes(return_X_y=True)))
    """
    ax = current_axes(ax)
    p_values = model.p_values_[model.tested_]
    ax.hist(p_values, _BINS, range=(0, 1), color=NOISE, edgecolor="white")
    ax.axhline(len(p_values) / _BINS, color=THEORY, linestyle="--", label="with no effect")
    ax.set(xlabel="p-value", ylabel="features", xlim=(0, 1))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def top_features(model: "FeatureTest", *, count: int = MAX_LISTED, ax: Axes | None = None) -> Axes:
    """Draw the effects of the surest selected features; with several classes, each one's mean.

    Parameters
    ----------
    model : FeatureTest
        A fitted test.
    count : int
        The most features to show.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from rmtlearn import plot
    >>> from rmtlearn.feature_selection import FeatureTest
    >>> ax = plot.top_features(FeatureTest().fit(*load_iris(return_X_y=True)))
    """
    ax = current_axes(ax)
    top = _surest(model, count)
    places = np.arange(len(top))
    if model.classes_ is None or model.class_effects_ is None or len(model.classes_) == 2:
        ax.barh(places, model.effects_[top], color=SIGNAL)
        ax.set_xlabel(_effect_label(model), parse_math=False)
    else:
        means = model.class_effects_[:, top]
        ax.hlines(places, means.min(axis=0), means.max(axis=0), color=NOISE, linewidth=1)
        dots = [ax.plot(row, places, "o", color=group_color(k))[0] for k, row in enumerate(means)]
        names = [shortened(name, 12) for name in model.classes_[:MAX_LISTED]]
        ax.legend(dots[:MAX_LISTED], names, loc="center left", bbox_to_anchor=(1, 0.5))
        ax.set_xlabel("mean of each class, less the mean of those")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(places, map(shortened, feature_names(model)[top]), parse_math=False)
    ax.invert_yaxis()
    return ax


def _surest(model: "FeatureTest", count: int) -> Array:
    found = model.get_support(indices=True)
    return found[np.lexsort((-np.abs(model.effects_[found]), model.p_values_[found]))[:count]]


def _effect_label(model: "FeatureTest") -> str:
    effect = "effect" if model.size_factors_ is None else "log₂ fold change"
    if model.classes_ is None:
        return f"{effect} for one unit of the target"
    if len(model.classes_) > 2:
        return f"{effect}: the highest class less the lowest"
    first, second = (shortened(name, 16) for name in model.classes_)
    return f"{effect}: {second} less {first}"


def _name_points(ax: Axes, points: Array, chosen: Array, names: Array) -> None:
    """Write each name on the side of its point that faces the middle, unless it would collide."""
    low, high = np.array([ax.get_xlim(), ax.get_ylim()]).T
    written = np.empty((0, 2))
    for feature in chosen:
        place = (points[feature] - low) / (high - low)
        if not (np.abs(written - place) < _NAME_ROOM).all(axis=1).any():
            offset, side = (-4, "right") if place[0] > 0.5 else (4, "left")
            name = shortened(names[feature], 16)
            text = ax.annotate(name, points[feature], (offset, 0), textcoords="offset points")
            text.set(size="x-small", ha=side, va="center", parse_math=False)
            written = np.vstack([written, place])
