"""Pictures of what sets clusters apart."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rmtlearn.plot._style import current_axes, shortened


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
