"""Weigh rows by how far they lie from the others, and set aside those that are far too far."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.typing import Array
from rmtlearn.covariance._standardized import Standardized
from rmtlearn.covariance._tails import gross_cut, student_weights
from rmtlearn.covariance._weighted_scatter import WeightedScatter

# The weights have settled when their logarithms move by less than this, in root mean square.
_SETTLED = 0.02
# After this many passes no row comes back, since one on the cut could go in and out for ever.
_OPEN_PASSES = 5


@dataclass(frozen=True)
class Reweighted:
    """The scatter of the `kept` rows, and every row's distance from it, left out, per column."""

    scatter: WeightedScatter
    kept: Array
    distances: Array
    n_iter: int


def reweight(data: Standardized, max_iter: int) -> Reweighted:
    """Alternate Student weights and leave-one-out distances."""
    rows, typical = data.rows, data.typical
    distances = np.vecdot(rows, rows).real
    weights, kept = student_weights(distances, rows, typical)[0], np.ones(len(rows), bool)
    for n_iter in range(1, max_iter + 1):
        progress(f"Weighing the rows, pass {n_iter}")
        kept = (distances <= gross_cut(distances[typical])) & (kept | (n_iter <= _OPEN_PASSES))
        scatter = WeightedScatter.of(rows[kept], (data.weights * weights)[kept], center=data.center)
        distances = ridge_distances(scatter, rows, kept)
        previous, (weights, _) = weights, student_weights(distances, rows, typical)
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


def equal_weights_are_better(scatter: WeightedScatter, equal: Array) -> bool:
    """Whether the weights cost more squared error in bias than they save in variance.

    They bring no bias when far rows are near rows made larger, as with heavy tails. They do when
    far rows are of another shape, as with images. `equal` are the weights that the user gave.
    """
    lengths = scatter.squared_lengths
    shape = scatter.eigenvalues / scatter.eigenvalues.sum()
    scores = scatter.scores
    # ‖y·yᴴ − |y|²·shape‖²: how much each row disturbs a scatter matrix of trace 1.
    noise = lengths**2 * (1 + shape @ shape) - 2 * lengths * (np.abs(scores) ** 2 @ shape)
    equal, weighted = equal / (equal @ lengths), scatter.weights / scatter.eigenvalues.sum()
    gap = np.linalg.norm(scores.conj().T * equal @ scores - np.diag(shape)) ** 2
    squared_bias = gap - (equal - weighted) ** 2 @ noise
    variance = weighted**2 @ noise
    # Where equal weights would double the variance, a few rows rule the bias, which is then moot.
    return bool(equal**2 @ noise < variance + min(squared_bias, variance))
