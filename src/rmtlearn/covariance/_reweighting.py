"""Weigh rows by how far they lie from the others, and set aside those that are far too far."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.typing import Array
from rmtlearn.covariance._weighted_scatter import WeightedScatter

# The weights have settled when their logarithms move by less than this, in root mean square.
_SETTLED = 0.02
# After this many passes no row comes back, since one on the cut could go in and out for ever.
_OPEN_PASSES = 5
# Rows nearer than this quantile all weigh the same, so that none can draw the center onto itself.
_NEAREST = 0.1
# The tail is read between the median and this quantile, which outliers seldom reach.
TAIL_START = 0.85
# A tiny sample's tail is taken to hold this many rows, so that the cut lies well past its start.
_FEWEST_IN_TAIL = 1.5
# The degrees of freedom run from Cauchy's tail to one that cannot be told from Gaussian.
_DOF_BOUNDS = (1.0, 1e4)


@dataclass(frozen=True)
class Reweighted:
    """The scatter of the `kept` rows, and every row's distance from it, left out, per column."""

    scatter: WeightedScatter
    kept: Array
    distances: Array
    n_iter: int


def reweight(rows: Array, *, center: bool, max_iter: int) -> Reweighted:
    """Alternate Student weights and leave-one-out distances. The median of `rows` is 0."""
    distances = np.vecdot(rows, rows).real
    weights, kept = student_weights(distances, rows)[0], np.ones(len(rows), bool)
    for n_iter in range(1, max_iter + 1):
        progress(f"Weighing the rows, pass {n_iter}")
        kept = (distances <= gross_cut(distances)) & (kept | (n_iter <= _OPEN_PASSES))
        scatter = WeightedScatter.of(rows[kept], weights[kept], center=center)
        distances = ridge_distances(scatter, rows, kept)
        previous, (weights, _) = weights, student_weights(distances, rows)
        if np.std(np.log(weights / previous)) < _SETTLED:
            break
    else:
        caution(
            f"The weights of the rows did not converge in {max_iter} passes. Raise max_iter, or "
            "treat the result as approximate."
        )
    return Reweighted(scatter, kept, distances, n_iter)


def ridge_distances(scatter: WeightedScatter, rows: Array, kept: Array) -> Array:
    """Every row's distance from the other kept rows under a ridge, per column."""
    if not len(scatter.eigenvalues):
        raise ValueError("Nearly all rows of X are the same, so they have no spread to measure.")
    ridge = scatter.variance_of_one_row
    distances = np.empty(len(rows))
    distances[kept] = scatter.left_out_distances(ridge)
    distances[~kept] = scatter.distances(rows[~kept], ridge)
    return distances / rows.shape[1]


def student_weights(distances: Array, rows: Array) -> tuple[Array, float]:
    """Fit a Student law to squared distances; return its weights and its degrees of freedom ν.

    Over a scale s, such distances follow Fisher's F(dimension, ν). Gross rows are not fitted.
    """
    dimension = rows.shape[1] * (2 if np.iscomplexobj(rows) else 1)
    positive = distances[distances > 0]
    relative = np.maximum(distances, np.quantile(positive, _NEAREST)) / np.median(positive)
    fitted = positive[positive <= gross_cut(positive)] / np.median(positive)

    def loss(logs: Array) -> tuple[float, Array]:
        dof, spread = np.exp(logs[0]), np.exp(logs.sum())
        half_total, ratios = (dof + dimension) / 2, dimension * fitted / spread
        mean_log = np.log1p(ratios).mean()
        value = special.betaln(dof / 2, dimension / 2) + dimension / 2 * logs.sum()
        by_scale = dimension / 2 - half_total * np.mean(ratios / (1 + ratios))
        by_dof = dof / 2 * (special.digamma(dof / 2) - special.digamma(half_total) + mean_log)
        return value + half_total * mean_log, np.array([by_dof + by_scale, by_scale])

    bounds = [np.log(_DOF_BOUNDS), np.log([fitted.min(), fitted.max()]) + np.array([-1, 1])]
    dof, scale = np.exp(optimize.minimize(loss, [2.0, 0.0], jac=True, bounds=bounds).x)
    return 1 / (dof / dimension + relative / scale), float(dof)


def gross_cut(distances: Array, chance: float = 0.5) -> float:
    """The distance that a power-law tail like this sample's passes `chance` times a sample."""
    median, start = np.quantile(distances[distances > 0], [0.5, TAIL_START])
    beyond_start = max((1 - TAIL_START) * len(distances), _FEWEST_IN_TAIL) / chance
    return start * (start / median) ** (np.log(beyond_start) / np.log(0.5 / (1 - TAIL_START)))


def equal_weights_are_better(scatter: WeightedScatter) -> bool:
    """Whether the weights cost more squared error in bias than they save in variance.

    They bring no bias when far rows are near rows made larger, as with heavy tails. They do when
    far rows are of another shape, as with images.
    """
    lengths = scatter.squared_lengths
    shape = scatter.eigenvalues / scatter.eigenvalues.sum()
    scores = scatter.principal.left * np.sqrt(scatter.eigenvalues / scatter.weights[:, None])
    # ‖y·yᴴ − |y|²·shape‖²: how much each row disturbs a scatter matrix of trace 1.
    noise = lengths**2 * (1 + shape @ shape) - 2 * lengths * (np.abs(scores) ** 2 @ shape)
    equal, weighted = 1 / lengths.sum(), scatter.weights / scatter.eigenvalues.sum()
    gap = np.linalg.norm(scores.conj().T @ scores * equal - np.diag(shape)) ** 2
    squared_bias = gap - (equal - weighted) ** 2 @ noise
    variance = weighted**2 @ noise
    # Where equal weights would double the variance, a few rows rule the bias, which is then moot.
    return bool(equal**2 * noise.sum() < variance + min(squared_bias, variance))
