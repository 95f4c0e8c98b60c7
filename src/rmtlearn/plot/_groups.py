"""Pictures of rows that were sorted into groups."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rmtlearn.plot._style import current_axes, group_color

# More entries than this would hide the picture.
_MAX_LEGEND = 12


def embedding(coordinates: ArrayLike, labels: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw rows in their first two coordinates, colored by group.

    Parameters
    ----------
    coordinates : array of shape (n_samples, n_coordinates)
        A single coordinate is drawn against the row number.
    labels : array of int
        Each row's group, from 0.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.embedding([[0, 0], [0, 1], [5, 5]], [0, 0, 1])
    """
    ax = current_axes(ax)
    points, labels = np.asarray(coordinates, dtype=float), np.asarray(labels)
    flat = points.shape[1] == 1
    x, y = (np.arange(len(points)), points[:, 0]) if flat else points[:, :2].T
    size = np.clip(4000 / len(points), 4, 36)
    groups = np.unique(labels)
    for group in groups:
        rows = labels == group
        ax.scatter(x[rows], y[rows], size, group_color(group), alpha=0.75, lw=0, label=str(group))
    ax.set(xlabel="row" if flat else "coordinate 1", ylabel=f"coordinate {1 if flat else 2}")
    if 1 < len(groups) <= _MAX_LEGEND:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=6 / np.sqrt(size))
    return ax


def group_sizes(labels: ArrayLike, *, noun: str = "cluster", ax: Axes | None = None) -> Axes:
    """Draw the size of each group as a bar.

    Parameters
    ----------
    labels : array of int
        Each member's group, from 0.
    noun : str
        What a group is called on the axis.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.group_sizes([0, 0, 0, 1, 1])
    """
    ax = current_axes(ax)
    groups, sizes = np.unique(labels, return_counts=True)
    bars = ax.bar(groups, sizes, color=[group_color(group) for group in groups])
    if len(groups) <= _MAX_LEGEND:
        ax.bar_label(bars, fmt="{:,.0f}")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(_MAX_LEGEND, integer=True, min_n_ticks=1))
    ax.set(xlabel=noun, ylabel="size")
    return ax
