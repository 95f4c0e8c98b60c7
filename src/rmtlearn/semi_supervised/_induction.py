"""Carry the answers for the training rows over to new rows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rmtlearn._core.assess.calibration import Calibration, fit_slope
from rmtlearn._core.prepare.maps import Chain, Project, RowMap
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.semi_supervised._geometry import Geometry
from rmtlearn.semi_supervised._graph import neighbor_weights


def kernel_rule(
    geometry: Geometry, guesses: Array, distributions: Array, weights: Array, balanced: bool
) -> Chain:
    """The logits of the kernel ridge of the guessed labels, as confident as `distributions`."""
    targets = guesses.astype(np.float32)
    left_out = targets - geometry.smoother.loo_residuals(targets)
    coefficients, intercepts = geometry.dual_solution(targets)
    if balanced:  # a ridge favors the large classes
        even = Calibration.of(left_out, distributions.argmax(axis=1), weights)
        linear = Project(even.slope * coefficients, offset=even.logits(intercepts))
        return Chain.of(geometry.kernel, linear)
    # Of the order of the logits of self-training, so that the same bounds suit the slope.
    gain = 3 / (left_out.std(dtype=float) or 1)
    gain *= fit_slope(gain * left_out, distributions, weights / weights.sum())
    return Chain.of(geometry.kernel, Project(gain * coefficients, offset=gain * intercepts))


@dataclass(frozen=True)
class NeighborVote:
    """The mean answer of the nearest training rows, which follows a curve where a kernel cannot.

    `votes` are the rows' class probabilities, times their weights. The mean counts for the `share`
    that the graph earned, and the logits of `kernel` for the rest.
    """

    rows: Matrix
    votes: Array
    kernel: RowMap
    share: float

    def __call__(self, block: Matrix) -> Array:
        votes = neighbor_weights(self.rows.astype(float), block) @ self.votes
        blended = self.share * votes / votes.sum(axis=1, keepdims=True)
        blended += (1 - self.share) * special.softmax(self.kernel(block), axis=1)
        return np.log(np.maximum(blended, np.finfo(np.float32).tiny))
