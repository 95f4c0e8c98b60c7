"""A root finder and a fixed-point solver that never fail silently."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array


def find_root(function: Callable[[float], float], low: float, high: float, *, name: str) -> float:
    """Return the root between `low` and `high`. `name` is what the error calls the quantity."""
    try:
        return float(optimize.brentq(function, low, high, xtol=1e-300, rtol=1e-13, maxiter=500))
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{name} has no solution between {low:g} and {high:g}.") from error


def fixed_point(
    update: Callable[[Array], ArrayLike],
    start: ArrayLike,
    *,
    name: str,
    damping: float = 0.0,
    tolerance: float = 1e-10,
    max_steps: int = 10_000,
) -> Array:
    """Iterate x ← update(x) until it moves by under `tolerance`, relative to its largest entry.

    Each step keeps the share `damping` of the old value. An iteration that leaves the finite
    numbers raises; one that runs out of steps warns and returns where it got to.
    """
    value = np.asarray(start)
    for _ in range(max_steps):
        updated = np.asarray(update(value))
        if not np.isfinite(updated).all():
            raise ValueError(f"{name} has no finite solution for these parameters.")
        if np.abs(updated - value).max() <= tolerance * np.abs(updated).max():
            return updated
        value = damping * value + (1 - damping) * updated
    caution(f"{name} did not converge in {max_steps:,} steps; treat the result as approximate.")
    return value
