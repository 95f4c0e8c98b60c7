"""Pictures of a graph and its communities."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm, to_rgb
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy import sparse

from rmtlearn._core.models.graph import Graph, group_totals, with_entries
from rmtlearn._core.typing import Array
from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes, group_color, shortened

if TYPE_CHECKING:
    from rmtlearn.graph import CommunityDetection

# Past this many nodes, each pixel of the matrix stands for several.
_MAX_PIXELS = 250
# In a drawing, an edge between communities pulls this much less than one inside.
_PULL_ACROSS = 0.2
_MAX_NAMES = 8


def graph_spectrum(model: "CommunityDetection", *, ax: Axes | None = None) -> Axes:
    """Draw a graph's extreme eigenvalues against the band that noise would fill.

    Parameters
    ----------
    model : CommunityDetection
        A fitted model.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from rmtlearn import plot
    >>> from rmtlearn.graph import CommunityDetection
    >>> ax = plot.graph_spectrum(CommunityDetection().fit(nx.karate_club_graph()))
    """
    ax = current_axes(ax)
    values = model.spectrum_
    ranks, outside = np.arange(1, len(values) + 1), np.abs(values) > 1
    ax.axhspan(-1, 1, color=NOISE, alpha=0.15, lw=0)
    for shown, color, label in [(outside, SIGNAL, "beyond the edge"), (~outside, NOISE, "noise")]:
        if shown.any():
            ax.plot(ranks[shown], values[shown], "o", markersize=4, color=color, label=label)
    for edge, label in [(1, "noise edge"), (-1, "")]:
        ax.axhline(edge, color=THEORY, linestyle="--", linewidth=1, label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="rank", ylabel="eigenvalue / noise edge")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def adjacency(graph: Any, labels: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw the adjacency matrix, with the nodes sorted by community and then by degree.

    Parameters
    ----------
    graph : array, sparse array, DataFrame, NetworkX graph or Graph
        As for `CommunityDetection.fit`. A large one is summed over blocks of nodes.
    labels : array of int
        Each node's community, from 0.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.datasets import make_block_model
    >>> ax = plot.adjacency(*make_block_model([60, 40], [[0.3, 0.05], [0.05, 0.3]]))
    """
    ax = current_axes(ax)
    graph, labels = _labeled(graph, labels)
    n = graph.n_nodes
    places = np.argsort(np.lexsort((-graph.adjacency.sum(axis=1), labels)))
    image = group_totals(graph.adjacency, places * min(n, _MAX_PIXELS) // n).toarray()
    # A few heavy cells would otherwise leave the rest too pale to see.
    darkest = np.quantile(image[image > 0], 0.95) if image.any() else 1
    ax.imshow(image, "Grays", PowerNorm(0.7, 0, darkest), extent=(0, n, n, 0))
    groups, sizes = np.unique(labels, return_counts=True)
    for group, start, size in zip(groups, np.cumsum(sizes) - sizes, sizes, strict=True):
        frame = Rectangle((start, start), size, size, fill=False, clip_on=False, zorder=3)
        ax.add_patch(frame).set(edgecolor=group_color(group), linewidth=1.3)
    ax.set(xlabel="nodes in community order")
    return ax


def network(
    graph: Any, labels: ArrayLike, *, confidence: ArrayLike = 1.0, ax: Axes | None = None
) -> Axes:
    """Draw a small graph with its nodes colored by community, and name the chief hub of each.

    The layout pulls each community together, so it illustrates the labels and is no evidence
    for them.

    Parameters
    ----------
    graph : array, sparse array, DataFrame, NetworkX graph or Graph
        As for `CommunityDetection.fit`. Laying it out takes O(n²) time.
    labels : array of int
        Each node's community, from 0.
    confidence : float or array
        From 0 to 1 for each node; lower is paler.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> from rmtlearn.datasets import make_block_model
    >>> ax = plot.network(*make_block_model([20, 20], [[0.4, 0.03], [0.03, 0.4]]))
    """
    ax = current_axes(ax)
    graph, labels = _labeled(graph, labels)
    points, degrees = _layout(graph.adjacency, labels), np.diff(graph.adjacency.indptr)
    ends = np.column_stack(sparse.triu(graph.adjacency).coords)
    ax.add_collection(LineCollection(list(points[ends]), color=NOISE, lw=0.5, alpha=0.6, zorder=1))
    colors = np.array([to_rgb(group_color(group)) for group in labels])
    faded = 1 - (1 - colors) * np.reshape(confidence, (-1, 1)) ** 2
    areas = np.clip(3000 / graph.n_nodes, 8, 50) * np.sqrt((1 + degrees) / (1 + degrees.mean()))
    ax.scatter(
        points[:, 0], points[:, 1], areas, faded, edgecolors=list(colors), linewidths=0.6, zorder=2
    )
    for group in np.unique(labels)[:_MAX_NAMES]:
        hub = np.argmax((labels == group) * (1 + degrees))
        name = ax.annotate(
            shortened(graph.nodes[hub]), points[hub], (0, 6), textcoords="offset points"
        )
        name.set(size="x-small", ha="center", parse_math=False)
        name.set_path_effects([withStroke(linewidth=2, foreground="white")])
    ax.set_axis_off()
    return ax


def _labeled(graph: Any, labels: ArrayLike) -> tuple[Graph, Array]:
    from rmtlearn.graph._input import as_graph  # that package loads numba

    graph, labels = as_graph(graph), np.asarray(labels)
    if labels.shape != (graph.n_nodes,):
        raise ValueError(f"labels must have one entry for each of the {graph.n_nodes:,} nodes.")
    return graph, labels


def _layout(matrix: sparse.csr_array, labels: Array) -> Array:
    import networkx as nx

    inside = np.repeat(labels, np.diff(matrix.indptr)) == labels[matrix.indices]
    pulls = with_entries(matrix, np.where(inside, 1, _PULL_ACROSS)).toarray()
    # A faint pull between all nodes keeps loose ones from drifting off and shrinking the rest.
    positions = nx.spring_layout(nx.from_numpy_array(pulls + 0.5 / len(pulls)), seed=0)
    return np.array([positions[node] for node in range(len(pulls))])
