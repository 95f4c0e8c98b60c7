"""Pictures of eigenvalues: against their law, and before and after shrinking."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rmtlearn.plot._style import NOISE, SIGNAL, THEORY, current_axes

# With the top eigenvalue this far past the law's end, a linear axis would squeeze the bulk.
_LOG_SPAN = 4.0
# Eigenvalues under this share of the largest are rounding error.
_ZERO = 1e-12


def spectrum(
    eigenvalues: ArrayLike, law: Any = None, *, edge: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the histogram of eigenvalues under the density of their law.

    The axis is logarithmic if the largest lies far beyond the law.

    Parameters
    ----------
    eigenvalues : array
        Real eigenvalues, in any order. If the law has an atom at 0, zeros are not drawn.
    law : distribution, optional
        A law of `rmtlearn.theory`, or any frozen SciPy distribution.
    edge : float, optional
        The noise edge. Each eigenvalue above it is marked as signal.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn import plot, theory
    >>> X = np.random.default_rng(0).standard_normal((400, 100))
    >>> ax = plot.spectrum(np.linalg.eigvalsh(X.T @ X / 400), theory.marchenko_pastur(0.25))
    """
    ax = current_axes(ax)
    values, atom = np.ravel(eigenvalues).astype(float), getattr(law, "atom", 0.0)
    values = values[values > _ZERO * values.max()] if atom else values
    bulk = values if edge is None else values[values <= edge]
    ends = np.quantile(values, [0, 0.9]) if law is None else law.ppf([atom + 1e-9, 1 - 1e-9])
    logarithmic = values.min() > 0 and values.max() > _LOG_SPAN * ends[1]
    forward = np.log if logarithmic else np.asarray
    backward = np.exp if logarithmic else np.asarray

    if len(bulk):
        counts, bins = np.histogram(forward(bulk), int(np.clip(1.5 * np.sqrt(len(bulk)), 5, 60)))
        heights = counts / np.diff(bins) * (1 - atom) / len(bulk)
        ax.stairs(heights, backward(bins), fill=True, color=NOISE, label="eigenvalues")
    if law is not None:
        low = max(ends[0], values.min() / _LOG_SPAN) if logarithmic else ends[0]
        x = backward(np.linspace(forward(low), forward(ends[1]), 400))
        density = law.pdf(x) * (x if logarithmic else 1)
        ax.plot(x, density, color=THEORY, label="law")
        if len(bulk):  # at a ratio of 1, the density has no bound
            ax.set_ylim(0, 1.3 * max(heights.max(), np.quantile(density, 0.97)))
    if edge is not None and len(signal := values[values > edge]):
        ax.axvline(edge, color="0.3", linestyle=":", label="noise edge")
        level = np.full(len(signal), 0.04)
        ax.plot(
            signal, level, "v", color=SIGNAL, label="signal", transform=ax.get_xaxis_transform()
        )
    if logarithmic:
        ax.set_xscale("log")
    ax.set(xlabel="eigenvalue", ylabel="density of the logarithm" if logarithmic else "density")
    ax.legend()
    return ax


def eigenvalue_shrinkage(before: ArrayLike, after: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw eigenvalues by rank, before and after they were shrunk.

    Parameters
    ----------
    before, after : array
        In the same order, the largest first. The scale is logarithmic, so zeros are not drawn.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.eigenvalue_shrinkage([9.0, 5.0, 2.0, 1.0], [7.5, 3.1, 0.0, 0.0])
    """
    ax = current_axes(ax)
    for given, color, size, label in [(before, NOISE, 6, "before"), (after, SIGNAL, 3, "after")]:
        values = np.asarray(given, dtype=float)
        shown = np.flatnonzero(values > _ZERO * np.max(before))
        ax.plot(shown + 1, values[shown], "o", markersize=size, color=color, label=label)
    ax.set(xscale="log", yscale="log", xlabel="rank", ylabel="eigenvalue")
    ax.legend()
    return ax


def row_distances(distances: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw the histogram of the rows' distances from their mean.

    Parameters
    ----------
    distances : array of shape (n_samples,)
        Scaled so that 1 is typical, as in `Inspection.row_distances`.
    ax : Axes, optional
        Where to draw; by default, the current axes.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from rmtlearn import plot
    >>> ax = plot.row_distances([0.9, 0.95, 1.0, 1.0, 1.1, 2.4])
    """
    ax = current_axes(ax)
    values = np.asarray(distances, dtype=float)
    ax.hist(values, 60, range=(0, max(2, values.max())), color=SIGNAL)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="distance from the mean (1 is typical)", ylabel="rows")
    return ax
