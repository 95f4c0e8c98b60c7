"""The linear echo-state network, as a ridge regression on lags with a learned memory curve.

A linear reservoir predicts what a regression on lags does when the prior variance of the lags is
the reservoir's memory curve (Couillet, 2016). So no reservoir is drawn: the curve is fitted, as a
mix of the curves σ^2k of orthogonal reservoirs, by maximizing the Gaussian evidence.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.typing import Array

# Spectral radii whose memories last about 1, 2, 5, 20 and 100 steps.
_RADII = np.array([0.0, 0.5, 0.8, 0.95, 0.99])
# The search ends when twice the log evidence moves by less than this: far below one parameter.
_TOLERANCE, _MAX_ROUNDS = 0.1, 30
# Signal-to-noise ratios, summed over the steps, between which float64 still solves the system.
_LEAST_WEIGHT, _MOST_SIGNAL = 1e-8, 1e11
# A direction whose signal-to-noise ratio is below this would be shrunk away, so it is dropped.
_LEAST_SIGNAL = 0.05


@dataclass(frozen=True)
class Memory:
    """A memory curve, (n_inputs, n_lags), and the filters of the lags that it leaves useful.

    The filters are scaled so that a ridge of 1 on their outputs is the curve's prior.
    """

    curve: Array
    filters: Array

    def states(self, inputs: Array, count: int) -> Array:
        """The outputs of the filters at the last `count` steps."""
        return lagged(inputs, self.curve.shape[1], count) @ self.filters


def lagged(inputs: Array, n_lags: int, count: int) -> Array:
    """The lags 0, 1, … of each input in turn, at the last `count` steps.

    Before the start, the first row repeats.
    """
    steps = np.arange(len(inputs) - count - n_lags + 1, len(inputs)).clip(0)
    windows = sliding_window_view(inputs[steps], n_lags, axis=0)
    return windows[:, :, ::-1].reshape(count, -1)


def learn_memory(inputs: Array, targets: Array, n_lags: int) -> Memory:
    """Fit the memory curve that best explains the targets, which belong to the last steps."""
    lags = lagged(inputs, n_lags, len(targets))
    lags = lags - lags.mean(axis=0)
    gram = lags.T @ lags
    curve = _most_evident_curve(gram, lags, targets - targets.mean(axis=0), inputs.shape[1])
    spread = np.sqrt(curve)
    signals, directions = top_eigenpairs(gram * np.outer(spread, spread))
    kept = max(1, int(np.sum(signals >= _LEAST_SIGNAL)))
    return Memory(curve.reshape(-1, n_lags), spread[:, None] * directions[:, :kept])


def _most_evident_curve(gram: Array, lags: Array, targets: Array, n_inputs: int) -> Array:
    """MacKay's (1992) fixed point, on the weight of each candidate shape."""
    n_steps, n_outputs = targets.shape
    shapes, penalties = _candidate_shapes(n_inputs, len(gram) // n_inputs)
    shapes /= np.maximum(shapes @ np.diag(gram) / n_steps, 1e-12)[:, None]
    cross, energy = lags.T @ targets, np.maximum(np.sum(targets**2, axis=0), 1e-30)
    weights, last_cost = np.ones(len(shapes)), np.inf
    for _ in range(_MAX_ROUNDS):
        curve = np.maximum(weights @ shapes, 1e-30)
        spread = np.sqrt(curve)[:, None]
        factor = linalg.cholesky(np.eye(len(gram)) + spread * gram * spread.T, lower=True)
        inverse_factor = linalg.lapack.dtrtri(factor, lower=True)[0]
        whitened = inverse_factor @ (spread * cross)
        noise = np.maximum(energy - np.sum(whitened**2, axis=0), 1e-12 * energy) / n_steps
        cost = n_steps * np.log(noise).mean() + 2 * np.log(np.diag(factor)).sum()
        if abs(cost - last_cost) < _TOLERANCE:
            break
        found = np.mean((inverse_factor.T @ whitened) ** 2 / noise, axis=1)
        expected = np.maximum(1 - np.sum(inverse_factor**2, axis=0), 0)
        shares = weights[:, None] * shapes / curve
        weights *= shares @ found / (shares @ expected + penalties / n_outputs + 1e-30)
        weights, last_cost = weights.clip(_LEAST_WEIGHT, _MOST_SIGNAL / n_steps), cost
    return curve


def _candidate_shapes(n_inputs: int, n_lags: int) -> tuple[Array, Array]:
    """Decays that all inputs share, then decays of single inputs, and the penalty on each.

    The penalty removes a single input's decay unless t² > 2 log(n_inputs) or so, which the largest
    of that many null statistics rarely exceeds.
    """
    decays = np.unique(_RADII[:, None] ** (2 * np.arange(n_lags)), axis=0)
    shared = np.tile(decays, n_inputs)
    single = np.kron(np.eye(n_inputs), decays) if n_inputs > 1 else shared[:0]
    penalties = np.repeat([0, np.log(n_inputs) / 2], [len(shared), len(single)])
    return np.vstack([shared, single]), penalties
