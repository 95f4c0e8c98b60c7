"""Pictures of what sets clusters apart."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rmtlearn.plot._style import NOISE, current_axes, group_color, shortened

# Positions on the line between two clusters, whose medians are at 0 and 1.
_GAP_BINS = np.linspace(-0.6, 1.6, 34)


def cluster_markers(effects: ArrayLike, names: Sequence[str], *, ax: Axes | None = None) -> Axes:
    """Draw how far each cluster stands from the other rows in some features, as a heat map.

    Parameters
    ----------
    effects : array of shape (n_clusters, n_features)
        In standard deviations, such as columns of `AdaptiveSpectralClustering.feature_effects_`.
    names : sequence of str
        The name of each feature.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.cluster_markers([[1.5, -0.2], [-1.5, 0.2]], ["CD33", "ZYX"])
    """
    ax = current_axes(ax)
    values = np.asarray(effects, dtype=float).T
    limit = np.abs(values).max() or 1
    image = ax.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="standard deviations from the other rows")
    ax.set_yticks(range(len(names)), [shortened(name) for name in names], size="small")
    ax.set_xticks(range(0, values.shape[1], 1 + values.shape[1] // 16))
    ax.set(xlabel="cluster")
    return ax


def cluster_gaps(
    positions: Mapping[tuple[int, int], Sequence[ArrayLike]], *, ax: Axes | None = None
) -> Axes:
    """Draw the histogram of the rows across each pair of clusters, one above another.

    A bar's height is the square root of its count, so that small clusters can be seen.

    Parameters
    ----------
    positions : mapping
        For each pair of clusters, the positions of the rows of the first, of the second and of
        others near the line, as in `AdaptiveSpectralClustering.gap_positions_`.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.cluster_gaps({(0, 1): ([-0.1, 0, 0.1], [0.9, 1, 1.2], [0.4])})
    """
    ax = current_axes(ax)
    for row, (pair, sides) in enumerate(positions.items()):
        counts = np.array([np.histogram(side, _GAP_BINS)[0] for side in sides])
        totals = np.maximum(counts.sum(axis=0), 1)
        tops = 0.9 * counts.cumsum(axis=0) / np.sqrt(totals * totals.max()) - row
        colors = [*map(group_color, pair), NOISE]
        for top, color in zip(tops[::-1], colors[::-1], strict=True):
            ax.stairs(top, _GAP_BINS, baseline=-row, fill=True, color=color, lw=0)
        ax.axhline(-row, color=NOISE, lw=0.5)
    ax.set_yticks(0.4 - np.arange(len(positions)), [f"{a} and {b}" for a, b in positions])
    ax.set_xticks([0, 1], ["median of\nthe first", "median of\nthe second"])
    ax.set(ylabel="clusters", xlim=_GAP_BINS[[0, -1]])
    return ax


def cluster_tree(
    tree: ArrayLike, leaves: ArrayLike, n_clusters: int, *, ax: Axes | None = None
) -> Axes:
    """Draw a tree of splits: a band for each number of clusters, divided by their sizes.

    Parameters
    ----------
    tree : array of shape (n_levels, n_leaves)
        Row k − 1 gives each leaf's cluster among k, as in `AdaptiveSpectralClustering.tree_`.
    leaves : array of int
        Each row's leaf.
    n_clusters : int
        The level whose clusters give the colors.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.cluster_tree([[0, 0, 0], [0, 0, 1], [0, 1, 2]], [0, 0, 1, 1, 2], 2)
    """
    ax = current_axes(ax)
    levels = np.asarray(tree)
    order = np.lexsort(levels[::-1])
    levels, sizes = levels[:, order], np.bincount(np.asarray(leaves), minlength=len(order))[order]
    edges, bottom = np.append(0, sizes.cumsum()), len(levels) + 0.5
    colors = [group_color(cluster) for cluster in levels[n_clusters - 1]]
    ax.bar(edges[:-1], len(levels), sizes, 0.5, align="edge", color=colors, antialiased=False)
    # Two neighboring leaves part at the first level that gives them different clusters.
    is_parted = levels[:, 1:] != levels[:, :-1]
    parts = is_parted.any(axis=0)
    ax.vlines(edges[1:-1][parts], is_parted.argmax(axis=0)[parts] + 0.5, bottom, "white", lw=1.5)
    ax.axhspan(n_clusters - 0.5, n_clusters + 0.5, fill=False, color="black", lw=1.5, zorder=3)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="rows", ylabel="number of clusters", xlim=(0, edges[-1]), ylim=(bottom, 0.5))
    return ax
