"""A kernel function f, and the three numbers of it that matter in high dimension."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from rmtlearn._core.typing import Array

# A vectorized function, or its value and first two derivatives at the point of concentration.
KernelFunction: TypeAlias = Callable[[Array], Array] | Sequence[float]

# Balances the error of a central difference against rounding, for about seven correct digits.
_STEP = 2e-4


class Expansion(NamedTuple):
    """f, f′ and f″ at a point."""

    value: float
    slope: float
    curvature: float


def expand(kernel: KernelFunction, point: float) -> Expansion:
    """Return (f, f′, f″) at `point`: as given, or by central differences of the function."""
    if callable(kernel):
        step = _STEP * (abs(point) or 1)
        low, value, high = map(float, kernel(point + step * np.array([-1, 0, 1])))
        return Expansion(value, (high - low) / (2 * step), (high - 2 * value + low) / step**2)
    if isinstance(kernel, str) or np.shape(kernel) != (3,):
        raise ValueError(f"kernel must be a function or three numbers (f, f′, f″); got {kernel!r}.")
    return Expansion(*map(float, kernel))


def evaluate(kernel: KernelFunction, point: float, arguments: Array) -> Array:
    """Apply f. Three numbers stand for the parabola that has them at `point`."""
    if callable(kernel):
        return np.asarray(kernel(arguments), dtype=float)
    value, slope, curvature = expand(kernel, point)
    return value + (arguments - point) * (slope + curvature * (arguments - point) / 2)


def gaussian(squared_distance: Array) -> Array:
    """The lectures' Gaussian kernel, f(t) = exp(−t/2)."""
    return np.exp(-squared_distance / 2)
