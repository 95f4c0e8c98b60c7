"""Compare and average models by their out-of-fold residuals."""

import numpy as np
from scipy import optimize

from rmtlearn._core.ridge.folds import mean_square
from rmtlearn._core.typing import Array

# Squared errors below this share of the variance are rounding, and count as equal.
NEGLIGIBLE = 1e-14
# The curve, the ridge and the blend are chosen on all folds. On noise, that makes the out-of-fold
# error about as optimistic as fitting this many coefficients would.
_TUNED_SETTINGS = 2
# A target with fewer independent steps cannot be told from a random walk (Dickey and Fuller's 5%
# point). Spurious fits to such a target gain about as much as this many coefficients.
_WANDERING_STEPS, _SPURIOUS_SETTINGS = 14, 10
# However correlated the residuals, a model with a quarter of the error is the better one.
_MAX_OPTIMISM = 2.0


def inflated(residuals: Array, targets: Array | None = None) -> Array:
    """Residuals inflated for the optimism of tuning on these same steps."""
    wandering = targets is not None and wanders(targets)
    settings = np.where(wandering, _SPURIOUS_SETTINGS, _TUNED_SETTINGS)
    return residuals * optimism(residuals, settings)


def optimism(residuals: Array, n_settings: Array | int) -> Array:
    """The factor by which tuning that many settings is likely to have shrunk each column."""
    return np.minimum(1 + n_settings / _independent_steps(residuals), _MAX_OPTIMISM)


def wanders(targets: Array) -> Array:
    """Whether each column could be a trend or a random walk."""
    return _independent_steps(targets) < _WANDERING_STEPS


def error_ratio(residuals: Array, others: Array) -> float:
    """The mean squared error of one model over another's, as a geometric mean over the outputs."""
    ratios = (mean_square(residuals) + NEGLIGIBLE) / (mean_square(others) + NEGLIGIBLE)
    return float(np.exp(np.log(ratios).mean()))


def blend_weights(residuals: list[Array]) -> Array:
    """For each output, the weighted average of models that errs least: (n_models, n_outputs)."""
    outputs = range(residuals[0].shape[1])
    return np.transpose([_best_average([each[:, j] for each in residuals]) for j in outputs])


def blended(weights: Array, residuals: list[Array]) -> Array:
    return np.asarray(sum(map(np.multiply, weights, residuals)))


def _best_average(residuals: list[Array]) -> Array:
    columns = np.column_stack(residuals)
    norms = np.linalg.norm(columns, axis=0)
    if len(norms) == 1 or norms.min() == 0:
        return np.eye(len(norms))[norms.argmin()]
    # The extra row asks for a sum of 1. Missing that sum only scales the solution.
    system = np.vstack([columns / norms, norms.min() / norms])
    weights = optimize.nnls(system, np.eye(1, len(system), len(columns))[0])[0] / norms
    return weights / weights.sum()


def _independent_steps(values: Array) -> Array:
    """The effective sample size N (1 − ρ) of each column, where ρ is its lag-1 autocorrelation."""
    change = mean_square(np.diff(values, axis=0)) / 2 + NEGLIGIBLE
    return len(values) * np.minimum(change / (values.var(axis=0) + NEGLIGIBLE), 1)
