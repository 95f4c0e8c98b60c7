"""Pictures of the genes that mark clusters of cells."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rmtlearn.plot._style import current_axes, shortened


def marker_genes(
    log2_fold_changes: ArrayLike,
    is_marker: ArrayLike,
    names: Sequence[str],
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each gene's fold change in each cluster as a heat map, with a dot where it is a marker.

    Parameters
    ----------
    log2_fold_changes : array of shape (n_clusters, n_genes)
        Such as columns of `CountClustering.log2_fold_changes_`.
    is_marker : array of bool, of the same shape
        Such as the same columns of `q_values_ <= 0.05`.
    names : sequence of str
        The name of each gene.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.marker_genes([[3, -2], [-3, 2]], [[1, 0], [0, 1]], ["CD79A", "CD3E"])
    """
    ax = current_axes(ax)
    changes = np.asarray(log2_fold_changes, dtype=float).T
    limit = max(changes.max(), 1)  # a gene that is absent would otherwise wash the markers out
    image = ax.imshow(changes, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="log2 fold change against the other cells")
    clusters, genes = np.nonzero(np.asarray(is_marker))
    ax.scatter(clusters, genes, s=14, c="white", edgecolors="black", linewidths=0.6)
    ax.set_yticks(range(len(names)), [shortened(name) for name in names], size="small")
    ax.set_xticks(range(0, changes.shape[1], 1 + changes.shape[1] // 25))
    ax.set(xlabel="cluster")
    return ax
