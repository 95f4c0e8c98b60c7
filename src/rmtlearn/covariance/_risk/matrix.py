"""The shape of the coming covariance, and the past returns of portfolios optimized on it."""

import numpy as np

from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array
from rmtlearn.covariance._gaussian import FactoredGaussian
from rmtlearn.covariance._risk.volatility import MONTH, moving_average
from rmtlearn.covariance._weighted_scatter import WeightedScatter

# The half-lives, in rows, of the correlations and of each column's own volatility. A fit looks back
# five of the former.
_YEAR, _OWN_HALF_LIFE = 12 * MONTH, 2 * MONTH
_WINDOW = 5 * _YEAR
# A column's variance is taken to stay within this factor of its usual one.
_LARGEST_SWING = 16
# A row's size is measured as if it had this many more cells of the usual size.
_PRIOR_CELLS = 4
# A back-tested portfolio is held for at most one part in this many of the rows.
_FEWEST_CHOICES = 6
# Interest that accrues in a rounded price moves by less than this share of the other columns.
_CASH = 1e-3
# A variance below this share of another is only rounding.
NEGLIGIBLE = 1e-10


def coming_shape(returns: Array) -> FactoredGaussian:
    """The covariance of the next rows, up to a factor. Every column must vary.

    Turbulent rows are weighted down, and each column is rescaled to its recent volatility, both by
    half in logarithms: a full correction adds more noise than it removes, and forgets how the
    columns move together in a crisis.
    """
    returns = returns[-_WINDOW:]
    n_rows, n_columns = returns.shape
    squares = np.square(returns - returns.mean(axis=0))
    variances = squares.mean(axis=0)
    for _ in range(2):
        sizes = squares @ (1 / variances)
        calm = (sizes + _PRIOR_CELLS * sizes.mean() / n_columns) ** -0.5
        calm /= calm.mean()
        variances = calm @ squares / n_rows
    squares *= calm[:, None] / variances
    recent = moving_average(np.minimum(squares, _LARGEST_SWING), _OWN_HALF_LIFE, start=1)
    scales = np.sqrt(np.sqrt(np.maximum(recent, 1 / _LARGEST_SWING)) * variances)
    rows = returns / np.vstack([np.sqrt(variances), scales[:-1]])
    scatter = WeightedScatter.of(rows, calm * 0.5 ** (np.arange(n_rows)[::-1] / _YEAR))
    return scatter.gaussian(scatter.shrunk()).rescaled(scales[-1])


def least_variance(shape: FactoredGaussian) -> Array:
    """The weights, of sum 1, with the least variance under this covariance."""
    weights = shape.solve(np.ones((shape.dimension, 1)))[:, 0]
    return weights / weights.sum()


def key_portfolios(shape: FactoredGaussian, mean: Array) -> Array:
    """Three uncorrelated portfolios, (p, 3), of which the last has variance 1, or is empty.

    They are that of least variance, what equal weights add to it, and what the portfolio of the
    best `mean` return for its variance adds to both.
    """
    least = least_variance(shape)
    known = np.column_stack([least, 1 / len(least) - least])
    best = shape.solve(mean[:, None])
    covariances = shape.multiply(known)
    added = best - known @ np.linalg.lstsq(known.T @ covariances, covariances.T @ best)[0]
    variance = np.vdot(added, shape.multiply(added))
    is_new = variance > NEGLIGIBLE * np.vdot(mean, best)
    return np.column_stack([known, added / np.sqrt(variance) if is_new else 0 * added])


def varies(returns: Array) -> Array:
    """Mark the columns that vary, by more than rounding, over the rows that a fit looks at."""
    ranges = np.ptp(returns[-_WINDOW:], axis=0)
    moves = ranges > NEGLIGIBLE * np.abs(returns[-1])
    return moves & (ranges > _CASH * np.median(ranges[moves])) if moves.any() else moves


def walk_forward(returns: Array, observed: Array, step: int) -> Array:
    """The last rows' returns on the `key_portfolios`, chosen from earlier rows only.

    They are chosen anew `step` rows before the end, and further back ever more rarely, down to once
    a year. They hold only the columns that had `step` `observed` cells by then.
    """
    n_rows = len(returns)
    first, starts, gap = min(n_rows // 3, _YEAR), [n_rows], step
    # A portfolio chosen from far fewer rows than it could have been would overstate the risk.
    longest = np.clip(n_rows // _FEWEST_CHOICES, step, _YEAR)
    while starts[0] - gap > first + gap / 2:
        starts, gap = [starts[0] - gap, *starts], min(2 * gap, longest)
    parts = []
    for start, stop in zip([first, *starts], starts, strict=False):
        progress(f"Back-testing from row {start:,} of {n_rows:,}")
        held = varies(returns[:start]) & (observed[:start].sum(axis=0) >= min(step, start))
        if held.any():
            past = np.compress(held, returns[:start], axis=1)
            portfolios = key_portfolios(coming_shape(past), past.mean(axis=0))
            parts.append(returns[start:stop, held] @ portfolios)
        else:
            parts.append(np.outer(returns[start:stop].mean(axis=1), [1, 0, 0]))
    return np.concatenate(parts)
