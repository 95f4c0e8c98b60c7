"""The steps of `NonlinearShrinkage`: choose the columns' scales, then shrink the spectrum."""

import operator
from functools import partial

import numpy as np

from rmtlearn._core.data.blocks import dense, gather, reduce_rows, sample_rows, take_rows
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.linalg.eigen import numerical_rank, top_eigenpairs
from rmtlearn._core.linalg.shrinkage import Shrunk, Windows
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._weighted_scatter import WeightedScatter

# The floors tried, over the median variance: from hardly any scaling to plain standardizing.
_FLOORS = 10 ** np.arange(1, -12.5, -0.5)
# With as many rows as columns, the columns predict each other so well that scales buy little, while
# a new value in a nearly constant column costs much. So a low floor then rises, towards this share
# of the median variance, but by no more than this factor, which spares columns in smaller units.
_SAFE_FLOOR, _MAX_RISE = 0.3, 30
# The floors are compared on this many cells of this many rows, and on those that rule a column.
_FLOOR_CELLS, _FLOOR_ROWS = 20_000, 2000
# The leave-one-out pass holds about this many arrays as wide as its block.
_WORKING_WIDTHS = 16


def shrink_scaled(X: Matrix, moments: Moments, scale: Array) -> tuple[Array, Array, Shrunk]:
    """Return the eigenvalues and axes of X/scale, and the shrunk spectrum.

    X is read by blocks if `moments` has the whole scatter.
    """
    n_samples, n_features = X.shape
    if moments.scatter.ndim == 1:
        scatter = WeightedScatter.of(dense(gather(X)) / scale, np.ones(n_samples))
        return scatter.eigenvalues, scatter.axes, scatter.shrunk()
    varying = np.flatnonzero(moments.variance)
    matrix = moments.scatter[np.ix_(varying, varying)]
    matrix /= np.outer(scale[varying], scale[varying] * n_samples)
    eigenvalues, vectors = top_eigenpairs(matrix)
    eigenvalues = eigenvalues[: numerical_rank(eigenvalues, n_samples)]
    axes = np.zeros((n_features, len(eigenvalues)))
    axes[varying] = vectors[:, : len(eigenvalues)]
    whitening = axes / np.outer(scale, np.sqrt(eigenvalues * (n_samples - 1)))
    windows = Windows.over(eigenvalues, n_samples, n_features)
    summarize = partial(_held_out_sums, windows, moments.mean, whitening)
    sums = reduce_rows(summarize, operator.add, X, width=_WORKING_WIDTHS * n_features)
    return eigenvalues, axes, windows.shrink(sums)


def choose_scale(X: Matrix, moments: Moments) -> tuple[Array, float]:
    """Return the scales √(variance + floor), and how much longer they make new rows than old ones.

    Plain standardizing would blow up a column that happens to be nearly constant in these rows.
    The floor minimizes the leave-one-out Gaussian loss of the columns, taken as independent.
    """
    n_samples, n_features = X.shape
    squares, variances, shares = _sample_cells(X, moments)
    held_out = np.maximum((n_samples - 1) * variances - squares, 0) / max(n_samples - 2, 1)

    def mean_square(variances: Array, floor: float) -> float:
        return float(shares @ (squares / (variances + floor)))

    def loss(floor: float) -> float:
        return shares @ np.log(held_out + floor) + np.log(mean_square(held_out, floor))

    typical = np.median(moments.variance[moments.variance > 0])
    floor = min(_FLOORS * typical, key=loss)
    safe = _SAFE_FLOOR * typical * min(1, n_samples / n_features) ** 2
    floor = np.clip(safe, floor, _MAX_RISE * floor)
    optimism = mean_square(held_out, floor) / mean_square(variances, floor)
    return np.sqrt(moments.variance + floor), optimism


def _sample_cells(X: Matrix, moments: Moments) -> tuple[Array, Array, Array]:
    """Some cells' squared deviations, their columns' variances, and the share each stands for."""
    n_samples, varying, rng = X.shape[0], moments.variance > 0, np.random.default_rng(0)
    rows = dense(take_rows(X, sample_rows(n_samples, _FLOOR_ROWS, rng)))
    squares, variances = np.compress(varying, rows, axis=1), moments.variance[varying]
    squares -= moments.mean[varying]
    squares **= 2
    # A cell that holds much of its column's variance decides the floor, so it is never skipped.
    is_dominant = (squares > variances * ((n_samples - 1) / 2)).ravel()
    # One cell from each stretch of cells, at a random place: a fixed step could miss a pattern.
    step = 1 + squares.size // _FLOOR_CELLS
    drawn = np.arange(0, squares.size, step)
    drawn = (drawn + rng.integers(step, size=len(drawn))) % squares.size
    cells = np.append(drawn[~is_dominant[drawn]], np.flatnonzero(is_dominant))
    counts = np.where(is_dominant[cells], 1, step)
    chosen = squares.ravel()[cells] * (n_samples / (n_samples - 1))
    return chosen, variances[cells % len(variances)], counts / counts.sum()


def _held_out_sums(windows: Windows, mean: Array, whitening: Array, block: Matrix) -> Array:
    leverages = (dense(block) - mean) @ whitening
    leverages **= 2
    return windows.held_out_sums(leverages, np.full(len(leverages), 1 / windows.n_samples))
