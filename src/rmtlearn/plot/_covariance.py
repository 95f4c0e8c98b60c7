"""Pictures of a covariance matrix, and of the rows' distances."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy

from rmtlearn._core.typing import Array
from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes, shortened

# More names than this cannot be read along an axis, nor more marks on the farthest rows.
_NAMED_COLUMNS, _NAMED_ROWS = 25, 3


def correlations(
    covariance: ArrayLike, *, names: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the correlations of a covariance matrix, with related columns side by side.

    Parameters
    ----------
    covariance : array of shape (n_features, n_features)
        A real covariance matrix. Columns of variance 0 are left out.
    names : array of shape (n_features,), optional
        The columns' names, written along the axes if there are few.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.correlations([[4, 0, 1], [0, 1, 0], [1, 0, 1]], names=["a", "b", "c"])
    """
    ax = current_axes(ax)
    matrix = np.asarray(covariance, dtype=float)
    varying = np.flatnonzero(np.diag(matrix) > 0)
    spread = np.sqrt(np.diag(matrix)[varying])
    matrix = matrix[np.ix_(varying, varying)] / np.outer(spread, spread)
    order = _related_first(matrix)
    image = ax.imshow(matrix[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="correlation")
    if names is None or len(order) > _NAMED_COLUMNS:
        ax.set(xticks=[], yticks=[], xlabel=f"{len(order):,} columns, related ones side by side")
        return ax
    labels = [shortened(name, 14) for name in np.asarray(names)[varying[order]]]
    ax.set_xticks(range(len(order)), labels, rotation=90, size="small", parse_math=False)
    ax.set_yticks(range(len(order)), labels, size="small", parse_math=False)
    return ax


def outlier_distances(
    distances: ArrayLike,
    threshold: float | None = None,
    *,
    ids: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each row's distance, in the order of the rows, against a threshold.

    Parameters
    ----------
    distances : array of shape (n_samples,)
        As in `OutlierDetector.dist_`. The scale is logarithmic if one is over 10 times the median.
    threshold : float, optional
        Rows beyond it are colored.
    ids : array of shape (n_samples,), optional
        The rows' names, written beside the farthest few.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.outlier_distances([1.0, 0.9, 7.0, 1.1], 1.5, ids=["a", "b", "c", "d"])
    """
    ax = current_axes(ax)
    values = np.asarray(distances, dtype=float)
    rows = np.arange(1, len(values) + 1)
    if threshold is None:
        beyond = np.ones(len(values), bool)
        ax.plot(rows, values, "o", markersize=3, color=SIGNAL)
    else:
        beyond = values > threshold
        for shown, color, label in [(~beyond, NOISE, "ordinary"), (beyond, SIGNAL, "flagged")]:
            ax.plot(rows[shown], values[shown], "o", markersize=3, color=color, label=label)
        ax.axhline(threshold, color=THEORY, linestyle="--", label="threshold")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    if np.nanmax(values) > 10 * np.nanmedian(values) > 0:
        ax.set_yscale("log")
    if ids is not None:
        farthest = np.argsort(-values)[: min(_NAMED_ROWS, beyond.sum())]
        _name_points(ax, rows[farthest], values[farthest], np.asarray(ids)[farthest])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="row", ylabel="distance (a usual row has 1)")
    return ax


def _related_first(correlation: Array) -> Array:
    if len(correlation) < 3:
        return np.arange(len(correlation))
    gaps = np.maximum(1 - correlation[np.triu_indices(len(correlation), 1)], 0)
    return hierarchy.leaves_list(hierarchy.linkage(gaps, "average"))


def _name_points(ax: Axes, rows: Array, values: Array, names: Array) -> None:
    """Write each name on the side that faces the middle, unless it would cover an earlier one."""
    ax.autoscale_view()
    places = (ax.transScale + ax.transLimits).transform(np.column_stack([rows, values]))
    for index, name in enumerate(names):
        if np.all(np.abs(places[:index] - places[index]) < [0.3, 0.05], axis=1).any():
            continue
        leftwards = places[index, 0] > 0.5
        ax.annotate(
            shortened(name),
            (rows[index], values[index]),
            xytext=(-5 if leftwards else 5, 0),
            textcoords="offset points",
            ha="right" if leftwards else "left",
            va="center",
            size="small",
            parse_math=False,
        )
