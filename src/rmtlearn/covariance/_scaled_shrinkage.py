"""The steps of `NonlinearShrinkage`: choose the columns' scales, then shrink the spectrum."""

import operator
from functools import partial

import numpy as np

from rmtlearn._core.data.blocks import dense, gather, reduce_rows, sample_rows, take_rows
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.linalg.eigen import numerical_rank, top_eigenpairs
from rmtlearn._core.linalg.shrinkage import Shrunk, Windows, score_moments, shrink_by_runs
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._fit_rows import FitRows
from rmtlearn.covariance._weighted_scatter import N_RUNS, WeightedScatter

# The floors tried, over the median variance: from hardly any scaling to plain standardizing.
_FLOORS = 10 ** np.arange(1, -12.5, -0.5)
# A floor under this share of every variance is as good as none, and lower ones are not tried.
_NO_FLOOR = 1e-3
# With as many rows as columns, the columns predict each other so well that scales buy little, while
# a new value in a nearly constant column costs much. So a low floor then rises, towards this share
# of the median variance, but by no more than this factor, which spares columns in smaller units.
_SAFE_FLOOR, _MAX_RISE = 0.3, 30
# The floors are compared on this many cells of this many rows, and on those that rule a column.
_FLOOR_CELLS, _FLOOR_ROWS = 20_000, 2000
# The leave-one-out pass holds about this many arrays as wide as its block.
_WORKING_WIDTHS = 16


def shrink_scaled(rows: FitRows, moments: Moments, scale: Array) -> tuple[Array, Array, Shrunk]:
    """Return the eigenvalues and axes of X/scale, and the shrunk spectrum.

    X is read by blocks if `moments` has the whole scatter.
    """
    n_samples, n_features = rows.X.shape
    if moments.scatter.ndim == 1:
        scatter = WeightedScatter.of(dense(gather(rows.X)) / scale, rows.shares)
        shrunk = scatter.shrunk(rows.effective_rows, rows.dependence)
        return scatter.eigenvalues, scatter.axes, shrunk
    varying = np.flatnonzero(moments.variance)
    matrix = moments.scatter[np.ix_(varying, varying)]
    matrix /= np.outer(scale[varying], scale[varying] * n_samples)
    eigenvalues, vectors = top_eigenpairs(matrix)
    eigenvalues = eigenvalues[: numerical_rank(eigenvalues, n_samples)]
    axes = np.zeros((n_features, len(eigenvalues)))
    axes[varying] = vectors[:, : len(eigenvalues)]
    to_scores = Project(axes / scale[:, None], moments.mean)
    if rows.dependence:
        of_run = partial(_moments_of_run, rows, to_scores)
        runs = ((of_run(run), of_run(cut)) for run, cut in rows.dependence.runs(N_RUNS))
        return eigenvalues, axes, shrink_by_runs(eigenvalues, runs, n_features, centered=True)
    windows = Windows.over(eigenvalues, n_samples, n_features, rows.effective_rows)
    summarize, width = partial(_held_out_sums, windows, to_scores), _WORKING_WIDTHS * n_features
    sums = reduce_rows(summarize, operator.add, rows.X, rows.shares, width=width)
    return eigenvalues, axes, windows.shrink(sums)


def choose_scale(rows: FitRows, mean: Array, variances: Array) -> tuple[Array, float]:
    """Return the scales √(variance + floor), and how much longer they make new rows than old ones.

    Plain standardizing would blow up a column that happens to be nearly constant in these rows.
    The floor minimizes the leave-one-out Gaussian loss of the columns, taken as independent.
    """
    squares, fitted, held_out, shares = _sample_cells(rows, mean, variances)

    def mean_square(variances: Array, floor: float) -> float:
        return float(shares @ (squares / (variances + floor)))

    def loss(floor: float) -> float:
        return shares @ np.log(held_out + floor) + np.log(mean_square(held_out, floor))

    typical = np.median(variances[variances > 0])
    floors = _FLOORS * typical
    floor = min(floors[floors >= min(_NO_FLOOR * held_out.min(), typical)], key=loss)
    safe = _SAFE_FLOOR * typical * min(1, rows.effective_rows / len(mean)) ** 2
    floor = np.clip(safe, floor, _MAX_RISE * floor)
    return np.sqrt(variances + floor), mean_square(held_out, floor) / mean_square(fitted, floor)


def _sample_cells(rows: FitRows, mean: Array, variances: Array) -> tuple[Array, ...]:
    """Some cells' squared deviations, their columns' variances with and without them, weights."""
    varying, rng = variances > 0, np.random.default_rng(0)
    chosen = sample_rows(rows.X.shape[0], _FLOOR_ROWS, rng)
    squares = np.compress(varying, dense(take_rows(rows.X, chosen)), axis=1)
    squares -= mean[varying]
    squares **= 2
    # A dependent row takes with it the neighbors that repeat it, so its share counts as theirs.
    usual, variances = 1 / rows.effective_rows, variances[varying]
    lost = np.minimum(rows.shares[chosen] * rows.inflation, 0.5)
    # A cell that holds much of its column's variance decides the floor, so it is never skipped.
    is_dominant = (squares > np.outer((1 - lost) / lost / 2, variances)).ravel()
    # One cell from each stretch of cells, at a random place: a fixed step could miss a pattern.
    step = 1 + squares.size // _FLOOR_CELLS
    drawn = np.arange(0, squares.size, step)
    drawn = (drawn + rng.integers(step, size=len(drawn))) % squares.size
    cells = np.append(drawn[~is_dominant[drawn]], np.flatnonzero(is_dominant))
    lost, fitted = lost[cells // len(variances)], variances[cells % len(variances)]
    squares = squares.ravel()[cells] / (1 - lost)
    held_out = np.maximum((1 - usual) * fitted - lost * squares, 0)
    held_out /= np.maximum(1 - lost - usual, usual)
    shares = lost * np.where(is_dominant[cells], 1, step)
    return squares, fitted, held_out, shares / shares.sum()


def _held_out_sums(windows: Windows, to_scores: Project, block: Matrix, shares: Array) -> Array:
    leverages = to_scores(dense(block))
    leverages **= 2
    leverages /= windows.eigenvalues
    leverages *= (shares / (1 - shares))[:, None]
    return windows.held_out_sums(leverages, shares)


def _moments_of_run(rows: FitRows, to_scores: Project, run: slice) -> Array:
    def summarize(block: Matrix, shares: Array) -> Array:
        return score_moments(to_scores(dense(block)), shares)

    return reduce_rows(summarize, operator.add, rows.X[run], rows.shares[run])
