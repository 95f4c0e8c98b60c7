"""Leading eigenvalues against the edge of the noise."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes


def scree(eigenvalues: ArrayLike, edge: float, *, ax: Axes | None = None) -> Axes:
    """Draw eigenvalues by rank, with the edge that noise alone would not pass.

    Parameters
    ----------
    eigenvalues : array
        In decreasing order. The scale is logarithmic if they span more than a factor of 20.
    edge : float
        The noise edge.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.scree([9.0, 5.0, 2.1, 2.0, 1.8], edge=2.3)
    """
    ax = current_axes(ax)
    values = np.asarray(eigenvalues, dtype=float)
    ranks, above = np.arange(1, len(values) + 1), values > edge
    for shown, color, label in [(above, SIGNAL, "above the edge"), (~above, NOISE, "within it")]:
        if shown.any():
            ax.plot(ranks[shown], values[shown], "o", markersize=4, color=color, label=label)
    ax.axhline(edge, color=THEORY, linestyle="--", label="noise edge")
    if len(values) and 0 < 20 * values.min() < values.max():
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="rank", ylabel="eigenvalue")
    ax.legend()
    return ax
