"""Learn how much each column should count in a kernel, from the marginal likelihood of the targets.

With Q the inverse of the kernel plus its ridge and A = QY, the slope of the log likelihood along a
change dK of the kernel is tr((AAᵀ/s − Q)·dK)/2, where s = tr(YᵀA)/(n − 1) is the targets' scale.
Both methods take dense, centered columns whose variances sum to 1.
"""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.linalg.kernels import matern
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.ridge.system import RidgeSystem
from rmtlearn._core.typing import Array

# Gradient steps are taken on a few rows at a time, and stopped early: both curb overfitting.
_N_STEPS, _BATCH_ROWS, _STEP = 16, 144, 0.5
# Both grow with the fourth root of the rows beyond this many.
_FEW_ROWS = 300
# Adam's decay rates for so few steps, the gradient that counts as small, and the steps' averaging.
_MOMENTUM, _MEMORY, _SMALL_GRADIENT, _AVERAGING = 0.6, 0.9, 0.05, 0.7
# The precision of a Gaussian prior on the log weights.
_PRIOR = 0.03
_FIRST_RIDGE, _LEAST_RIDGE = 0.05, 1e-4
# Distances are differences of squared lengths, so large weights cost the kernel digits. Single
# precision needs a ridge of this share of those lengths, and double precision a cap on the logs.
_SINGLE_RIDGE, _MAX_LOG = 3e-6, 10
# While it selects, the linear model assumes this much noise for each unit of signal.
_SELECTION_RIDGE = 0.3
# Columns with less than this share of the largest weight are dropped.
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class Relevance:
    """A weight for each column's squared differences or products, and the ridge that suits them."""

    weights: Array
    alpha: float


def matern_relevance(data: FitData, rng: np.random.Generator) -> Relevance:
    """Automatic relevance determination, by Adam on the logs of the weights, width and ridge."""
    growth = max((len(data) / _FEW_ROWS) ** 0.25, 1)  # more rows can bear more fitting
    logs = np.append(np.zeros(data.X.shape[1] + 1), np.log(_FIRST_RIDGE))
    average, mean, square = logs.copy(), 0.0, 0.0
    n_outputs = max(data.targets.shape[1] - data.is_classes, 1)
    for step in range(1, round(_N_STEPS * growth) + 1):
        batch = data.take(sample_rows(len(data), round(_BATCH_ROWS * growth), rng))
        slopes, ridge_slope = _matern_slopes(batch, _relevance_at(logs))
        prior = _PRIOR * len(batch) / len(data) / n_outputs * logs[:-2]
        gradient = np.append(slopes - prior, [slopes.sum(), ridge_slope])
        mean = _MOMENTUM * mean + (1 - _MOMENTUM) * gradient
        square = _MEMORY * square + (1 - _MEMORY) * np.square(gradient)
        size = np.sqrt(square / (1 - _MEMORY**step)) + _SMALL_GRADIENT
        logs += _STEP * mean / (1 - _MOMENTUM**step) / size
        logs = np.minimum(logs, _MAX_LOG)
        logs[-1] = max(logs[-1], np.log(_LEAST_RIDGE))
        average += (1 - _AVERAGING) * (logs - average)
    return _relevance_at(average)


def sparse_relevance(data: FitData, rounds: tuple[int, ...]) -> list[Relevance]:
    """The weights of a linear kernel after so many rounds of MacKay's update, ever sparser.

    A round multiplies a column's weight by ‖xᵀA‖²/(xᵀQx): what it explains, over what chance would.
    """
    X, targets, found = data.X.astype(np.float32), _unit_targets(data), []
    variances = np.square(X).mean(axis=0)
    active, weights = np.arange(X.shape[1]), np.ones(X.shape[1], np.float32)
    for done in range(1, max(rounds) + 1):
        rows = X * np.sqrt(weights)
        system = RidgeSystem.of(rows @ rows.T, _SELECTION_RIDGE / data.row_weights, overwrite=True)
        solved = system.solve(X)[0]
        chance = np.einsum("ij,ij->j", solved, X)
        explained = np.square(targets.T @ solved).sum(axis=0)
        grown = weights * explained / np.maximum(chance, _NEGLIGIBLE * variances + 1e-30)
        if total := grown @ variances:
            weights = grown / total
        kept = weights > _NEGLIGIBLE * weights.max()
        X, active, weights, variances = X[:, kept], active[kept], weights[kept], variances[kept]
        if done in rounds:
            found.append(Relevance(np.bincount(active, weights, data.X.shape[1]), _SELECTION_RIDGE))
    return found


def _relevance_at(logs: Array) -> Relevance:
    return Relevance(np.exp(logs[:-2] + logs[-2]), float(np.exp(logs[-1])))


def _matern_slopes(batch: FitData, relevance: Relevance) -> tuple[Array, float]:
    """The slopes of the log likelihood along the log of each weight, and of the ridge."""
    rows, ridges = batch.X * np.sqrt(relevance.weights), relevance.alpha / batch.row_weights
    if np.all(ridges > _SINGLE_RIDGE * (len(rows) ** 0.5 + np.vecdot(rows, rows))):
        rows = rows.astype(np.float32)
    distances = squared_distances(rows)
    decay = np.exp(-np.sqrt(distances))  # −2 times the kernel's derivative by squared distance
    system = RidgeSystem.of(matern(distances), ridges, overwrite=True)
    inverse, targets = system.solve(np.eye(len(rows), dtype=rows.dtype))[0], _unit_targets(batch)
    dual = inverse @ targets
    pull = dual @ (dual.T * ((len(rows) - 1) / (float(np.vdot(dual, targets)) or 1))) - inverse
    ridge_slope = pull.diagonal() @ ridges / 2
    pull *= decay
    slopes = np.einsum("ij,ij->j", pull @ rows, rows) - pull.sum(axis=1) @ np.square(rows)
    return slopes / 2, float(ridge_slope)


def _unit_targets(data: FitData) -> Array:
    centered = data.targets - data.targets.mean(axis=0)
    return (centered / (np.abs(centered).max() or 1)).astype(np.float32)
