"""The fluctuations of the largest eigenvalue of noise."""

from functools import cache

import numpy as np
from scipy import interpolate, special

from rmtlearn._core.linalg.noise_edge import tracy_widom_cdf
from rmtlearn._core.typing import Array
from rmtlearn.theory._laws.base import Law

# Here the determinant gives both tails to eight digits; beyond, their expansions take over.
_CENTER = (-6.0, 6.0)
_CHEBYSHEV_DEGREE = 40
# Past these ends the tails are under 1e-290.
_GRID = np.arange(-25.0, 100.0, 0.02)
# Outside, the density is under 1e-20, which no integral notices.
_MASS = (_GRID > -10) & (_GRID < 17)
# Nearer to the real line, the grid would not resolve 1/(x − z).
_MIN_HEIGHT = 0.1


def tracy_widom() -> "TracyWidom":
    """The law of the largest eigenvalue of real noise, centered and scaled (Tracy and Widom, 1996).

    `rmtlearn.theory.spectra.largest_eigenvalue` gives the center and the scale for a sample
    covariance. Probabilities are right to nine decimals, and to 1% of their size in the far tails.

    Returns
    -------
    distribution
        It has the methods of a frozen SciPy distribution, and `stieltjes(z)`.

    Examples
    --------
    >>> from rmtlearn.theory import tracy_widom
    >>> law = tracy_widom()
    >>> print(law.isf([0.05, 0.01]).round(4), law.mean().round(4))
    [0.9793 2.0234] -1.2065
    """
    return TracyWidom()


class TracyWidom(Law):
    """See `tracy_widom`. It works on log(−log cdf), which keeps the digits of both tails."""

    def __init__(self) -> None:
        super().__init__(-np.inf, np.inf)
        self.intervals = np.array([[-np.inf, np.inf]])

    def _logcdf(self, x: Array) -> Array:
        return np.where(x < _GRID[-1], -np.exp(_splines()[0](np.clip(x, _GRID[0], _GRID[-1]))), 0.0)

    def _cdf(self, x: Array) -> Array:
        return np.where(x > _GRID[0], np.exp(self._logcdf(x)), 0.0)

    def _sf(self, x: Array) -> Array:
        return np.abs(np.expm1(self._logcdf(x)))

    def _pdf(self, x: Array) -> Array:
        return self._cdf(x) * self._logcdf(x) * _splines()[0](np.clip(x, _GRID[0], _GRID[-1]), 1)

    def _ppf(self, q: Array) -> Array:
        return _splines()[1](-np.log(-np.log(q)))

    def _isf(self, q: Array) -> Array:
        return _splines()[1](-np.log(-np.log1p(-q)))

    def _munp(self, order: int) -> Array:
        x = _GRID[_MASS]
        return np.trapezoid(x**order * self._pdf(x), x)

    def _stieltjes(self, z: Array) -> Array:
        x, z = _GRID[_MASS], z[..., None]
        # Near the real line, take out the pole with a Gaussian, whose transform is known.
        near = (z.imag < _MIN_HEIGHT) * self._pdf(z.real)
        slope = (z.imag < _MIN_HEIGHT) * np.interp(z.real, x, np.gradient(self._pdf(x), x))
        offset, pole = x - z.real, 1j * z.imag
        smooth = self._pdf(x) - (near + slope * offset) * np.exp(-(offset**2))
        rest = np.divide(
            smooth, x - z, out=np.zeros(smooth.shape, complex), where=abs(x - z) > 1e-6
        )
        gaussian = 1j * np.pi * special.wofz(pole)
        known = near * gaussian + slope * (np.sqrt(np.pi) + pole * gaussian)
        return np.trapezoid(rest, x) + known[..., 0]


@cache
def _splines() -> tuple[interpolate.CubicSpline, interpolate.CubicSpline]:
    """The curve log(−log cdf), and the inverse of its negative."""
    exact = np.vectorize(lambda point: np.log(-np.log(tracy_widom_cdf(point))))
    center = np.polynomial.Chebyshev.interpolate(exact, _CHEBYSHEV_DEGREE, _CENTER)
    low, high = _CENTER
    curve = center(np.clip(_GRID, low, high))
    curve += _left_tail(np.minimum(_GRID, low)) - _left_tail(low)
    curve += _right_tail(np.maximum(_GRID, high)) - _right_tail(high)
    return interpolate.CubicSpline(_GRID, curve), interpolate.CubicSpline(-curve, _GRID)


def _left_tail(x: Array | float) -> Array:
    """The expansion of Baik, Buckingham and DiFranco (2008); 0.2416 is their constant."""
    size = np.abs(x)
    return np.log(size**3 / 24 + size**1.5 / np.sqrt(18) + np.log(size) / 16 + 0.2416)


def _right_tail(x: Array | float) -> Array:
    """The expansion of the integral of Ai from x on, up to a constant."""
    return -2 / 3 * x**1.5 - 0.75 * np.log(x) - np.log1p(41 / 48 / x**1.5)
