"""The steps of `NonlinearShrinkage`: choose the columns' scales, then shrink the spectrum."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from rmtlearn._core.data.blocks import dense, gather, reduce_rows, take_rows
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.linalg.eigen import PrincipalAxes, numerical_rank, top_eigenpairs
from rmtlearn._core.linalg.shrinkage import Shrunk, Windows, shrink
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._factored import FactoredGaussian

# The floors tried, over the median variance: from hardly any scaling to plain standardizing.
_FLOORS = 10 ** np.arange(1, -12.5, -0.5)
# With as many rows as columns, the columns predict each other so well that scales buy little, while
# a new value in a nearly constant column costs much. So a low floor then rises, towards this share
# of the median variance, but by no more than this factor, which spares columns in smaller units.
_SAFE_FLOOR, _MAX_RISE = 0.3, 30
# Rows that the choice of scales looks at, evenly spaced.
_SAMPLE_ROWS = 2000
# Cells on which the floors are compared, beside those that dominate their column.
_FLOOR_CELLS = 20_000
# The leave-one-out pass holds about this many arrays as wide as its block.
_WORKING_WIDTHS = 16


@dataclass(frozen=True)
class Estimate:
    """The fitted Gaussian, the sample eigenvalues behind it, and whether they were singular."""

    gaussian: FactoredGaussian
    eigenvalues: Array
    singular: bool


def shrink_scaled(X: Matrix, moments: Moments, scale: Array) -> Estimate:
    """Shrink the covariance of X/scale: by blocks if `moments` has the whole scatter."""
    method = _shrink_wide if moments.scatter.ndim == 1 else _shrink_tall
    eigenvalues, axes, shrunk = method(X, moments, scale)
    gaussian = FactoredGaussian(moments.mean, scale, axes, shrunk.variances, shrunk.rest)
    return Estimate(gaussian, eigenvalues * (moments.count / (moments.count - 1)), shrunk.singular)


def _shrink_wide(X: Matrix, moments: Moments, scale: Array) -> tuple[Array, Array, Shrunk]:
    n_samples, n_features = X.shape
    rows = dense(gather(X)) - moments.mean
    rows /= scale * np.sqrt(n_samples)
    principal = PrincipalAxes.of(rows, count=n_samples - 1)
    leverages = principal.left**2 * (n_samples / (n_samples - 1))
    shrunk = shrink(principal.eigenvalues, leverages, np.full(n_samples, 1 / n_samples), n_features)
    return principal.eigenvalues, principal.right, shrunk


def _shrink_tall(X: Matrix, moments: Moments, scale: Array) -> tuple[Array, Array, Shrunk]:
    n_samples, n_features = X.shape
    varying = np.flatnonzero(moments.variance)
    scatter = moments.scatter[np.ix_(varying, varying)]
    scatter /= np.outer(scale[varying], scale[varying] * n_samples)
    eigenvalues, vectors = top_eigenpairs(scatter)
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
    """
    n_samples, n_features = X.shape
    step = -(-n_samples // _SAMPLE_ROWS)
    cells = _Cells.of(dense(take_rows(X, np.arange(0, n_samples, step))), moments)
    typical = np.median(moments.variance[moments.variance > 0])
    floor = min(_FLOORS * typical, key=cells.held_out_loss)
    safe = _SAFE_FLOOR * typical * min(1, n_samples / n_features) ** 2
    floor = np.clip(safe, floor, _MAX_RISE * floor)
    return np.sqrt(moments.variance + floor), cells.optimism(floor)


@dataclass(frozen=True)
class _Cells:
    """Some cells' squared deviations, each beside its column's variance without that cell."""

    variances: Array
    squares: Array
    held_out: Array
    weights: Array

    @classmethod
    def of(cls, rows: Array, moments: Moments) -> "_Cells":
        variances, n_samples = moments.variance[moments.variance > 0], moments.count
        squares = np.compress(moments.variance > 0, rows, axis=1)
        squares -= moments.mean[moments.variance > 0]
        squares **= 2
        squares *= n_samples / (n_samples - 1)
        # A cell that holds much of its column's variance decides the floor, so it is never skipped.
        is_dominant = (squares > variances * (n_samples / 2)).ravel()
        step = 1 + squares.size // _FLOOR_CELLS
        while np.gcd(step, len(variances)) > 1:  # or some columns would never be met
            step += 1
        regular = np.arange(0, squares.size, step)
        regular, dominant = regular[~is_dominant[regular]], np.flatnonzero(is_dominant)
        chosen = np.concatenate([regular, dominant])
        weights = np.repeat([step, 1], [len(regular), len(dominant)])
        squares, totals = squares.ravel()[chosen], variances[chosen % len(variances)]
        held_out = np.maximum((n_samples - 1) * totals - squares, 0) / max(n_samples - 2, 1)
        return cls(totals, squares, held_out, weights / weights.sum())

    def held_out_loss(self, floor: float) -> float:
        """The Gaussian loss of independent columns, at the best common multiple of the scales."""
        spread = self.weights @ (self.squares / (self.held_out + floor))
        return float(self.weights @ np.log(self.held_out + floor) + np.log(spread))

    def optimism(self, floor: float) -> float:
        """The mean square of new scaled cells over that of the cells which set the scales."""
        held_out = self.weights @ (self.squares / (self.held_out + floor))
        return float(held_out / (self.weights @ (self.squares / (self.variances + floor))))


def _held_out_sums(windows: Windows, mean: Array, whitening: Array, block: Matrix) -> Array:
    leverages = (dense(block) - mean) @ whitening
    leverages **= 2
    return windows.held_out_sums(leverages, np.full(len(leverages), 1 / windows.n_samples))
