"""The risk of Huber regression with many features."""

from typing import Any

import numpy as np
from scipy import special

from rmtlearn._core.data.validation import check_fraction, check_positive
from rmtlearn._core.linalg.solvers import find_root, fixed_point
from rmtlearn._core.typing import Array

# Equally likely values that stand for a distribution.
_LEVELS = (np.arange(4000) + 0.5) / 4000
_LOG_STEP_BRACKET = (-40, 40)


def huber_risk(ratio: float, noise: Any, *, delta: float = 1.345) -> float:
    """Predict ‖β − β₀‖² for unpenalized Huber regression on y = xᵀβ₀ + ε, with x ~ N(0, I).

    The risk R is also the excess mean squared error on new rows. With u = ε + √R·ξ and a step κ,
    it solves κ/(1 + κ)·P(|u| ≤ delta·(1 + κ)) = ratio and ratio·R = κ²·E min(|u|/(1 + κ), delta)².
    Least squares, for comparison, has R = var(ε)·ratio/(1 − ratio).

    Parameters
    ----------
    ratio : float
        Features over samples, below 1.
    noise : SciPy distribution or array
        The law of ε, symmetric about 0: anything with a `ppf`, or many draws of it.
    delta : float
        The residual at which the loss turns from a square into a straight line.

    Returns
    -------
    float

    Examples
    --------
    With this noise, least squares has a risk of 3.

    >>> from scipy import stats
    >>> from rmtlearn.theory import erm
    >>> round(erm.huber_risk(0.5, stats.t(3)), 2)
    2.04
    """
    check_fraction("ratio", ratio)
    check_positive("delta", delta)
    errors = np.ravel(noise.ppf(_LEVELS) if hasattr(noise, "ppf") else noise).astype(float)
    if errors.size < 2 or not np.isfinite(errors).all():
        raise ValueError("noise must be a distribution, or an array of finite draws from one.")
    if not errors.any():
        return 0.0

    def update(risk: Array) -> float:
        spread = float(np.sqrt(risk))

        def unexplained(log_step: float) -> float:
            step = np.exp(log_step)
            return step / (1 + step) * _share_within(errors, spread, delta * (1 + step)) - ratio

        step = np.exp(find_root(unexplained, *_LOG_STEP_BRACKET, name="Huber's step"))
        return (
            (step / (1 + step)) ** 2 * _clipped_square(errors, spread, delta * (1 + step)) / ratio
        )

    start = np.mean(np.minimum(errors**2, delta**2))
    return float(fixed_point(update, start, name="Huber's risk", tolerance=1e-7))


def _share_within(errors: Array, spread: float, bound: float) -> float:
    """P(|ε + spread·ξ| ≤ bound)."""
    return np.mean(
        special.ndtr((bound - errors) / spread) - special.ndtr((-bound - errors) / spread)
    )


def _clipped_square(errors: Array, spread: float, bound: float) -> float:
    """E min(|ε + spread·ξ|, bound)², in closed form over ξ."""
    low, high = (-bound - errors) / spread, (bound - errors) / spread
    outside = special.ndtr(low) + special.ndtr(-high)
    edges = (errors - bound) * np.exp(-(low**2) / 2) - (errors + bound) * np.exp(-(high**2) / 2)
    inside = (errors**2 + spread**2) * (1 - outside) + spread * edges / np.sqrt(2 * np.pi)
    return np.mean(inside + bound**2 * outside)
