"""What the laws on the real line share."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, stats
from scipy.optimize import elementwise

from rmtlearn._core.typing import Array


class Law(stats.rv_continuous):
    """A SciPy distribution whose parameters are fixed, used like a frozen one.

    Attributes
    ----------
    atom : float
        The probability of exactly 0. `pdf` leaves it out; every other method counts it.
    intervals : array of shape (n_intervals, 2)
        Where the density is positive.
    """

    intervals: Array

    def __init__(self, low: float, high: float, atom: float = 0.0, **parameters: Any) -> None:
        # SciPy takes the distribution function to be 0 at the lower end, so that goes just below.
        super().__init__(a=np.nextafter(0, -1) if atom else low, b=high, name=type(self).__name__)
        self.atom, self._parameters = atom, parameters

    def stieltjes(self, z: ArrayLike) -> Array:
        """Return m(z), the mean of 1/(x − z); for a real z, its limit from above."""
        points = np.asarray(z, dtype=complex)
        upper = self._stieltjes(points.real + 1j * np.abs(points.imag))
        values = np.where(points.imag < 0, np.conj(upper), upper)
        return (values.real if np.isrealobj(z) and not values.imag.any() else values)[()]

    def rvs(self, size: Any = None, random_state: Any = None) -> Array:
        """Draw `size` values."""
        return super().rvs(size=size, random_state=random_state)

    def stats(self, moments: str = "mv") -> Any:
        """Return any of the mean ("m"), variance ("v"), skewness ("s") and kurtosis ("k")."""
        return super().stats(moments=moments)

    def freeze(self) -> Self:
        """Return the law itself: it has no parameter left to fix."""
        return self

    def support(self, *args: Any, **kwargs: Any) -> tuple[float, float]:
        """Return the smallest and the largest value that the law takes."""
        low, high = super().support(*args, **kwargs)
        return float(np.nextafter(low, 0) + 0 if self.atom and low < 0 else low), float(high)

    def expect(self, func: Callable[[float], float] = lambda x: x, **options: Any) -> float:
        """Return the mean of `func(x)`. The options are those of SciPy's method."""
        if options:
            at = options.get("loc", 0)
            low, high = options.get("lb"), options.get("ub")
            counted = self.atom and (low is None or low <= at) and (high is None or at <= high)
            return super().expect(func, **options) + (self.atom * func(at) if counted else 0)
        parts = (integrate.quad(lambda x: func(x) * self.pdf(x), *ends) for ends in self.intervals)
        return sum(part[0] for part in parts) + (self.atom * func(0.0) if self.atom else 0)

    def __repr__(self) -> str:
        parameters = ", ".join(f"{name}={value!r}" for name, value in self._parameters.items())
        return f"{self.name}({parameters})"

    def _stieltjes(self, z: Array) -> Array:
        """The transform on the closed upper half plane."""
        raise NotImplementedError


class Rescaled(Law):
    """The law of center + scale·x, for an x that has no atom."""

    def __init__(self, law: Law, center: float, scale: float) -> None:
        self.intervals = center + scale * law.intervals
        super().__init__(*self.intervals.flat[[0, -1]], law=law, center=center, scale=scale)
        self._law, self._center, self._scale = law, center, scale

    def _pdf(self, x: Array) -> Array:
        return self._law.pdf((x - self._center) / self._scale) / self._scale

    def _cdf(self, x: Array) -> Array:
        return self._law.cdf((x - self._center) / self._scale)

    def _sf(self, x: Array) -> Array:
        return self._law.sf((x - self._center) / self._scale)

    def _ppf(self, q: Array) -> Array:
        return self._center + self._scale * self._law.ppf(q)

    def _stats(self) -> tuple[float, ...]:
        mean, variance, *shape = self._law.stats("mvsk")
        return self._center + self._scale * mean, self._scale**2 * variance, *shape

    def _stieltjes(self, z: Array) -> Array:
        return self._law.stieltjes((z - self._center) / self._scale) / self._scale


def invert(
    increasing: Callable[..., Array], targets: Array, low: Any, high: Any, *args: Array
) -> Array:
    """Solve increasing(x, *args) = target for every target, within the given bounds."""

    def excess(x: Array, target: Array, *rest: Array) -> Array:
        return increasing(x, *rest) - target

    result = elementwise.find_root(excess, (low, high), args=(targets, *args))
    # A target that rounding put beyond the range has no bracket: it belongs to the nearer end.
    return np.where(result.success, result.x, np.where(result.f_bracket[0] >= 0, low, high))
