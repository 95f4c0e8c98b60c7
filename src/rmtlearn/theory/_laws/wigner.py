"""The eigenvalues of a square matrix of noise, with symmetry and without."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rmtlearn._core.data.validation import as_generator
from rmtlearn._core.typing import Array, Seed
from rmtlearn.theory._laws.base import Law, invert


def semicircle() -> "Semicircle":
    """Wigner's law: the eigenvalues of a symmetric n × n matrix with entries of variance 1/n.

    The density is √(4 − x²)/(2π) between −2 and 2.

    Returns
    -------
    distribution
        It has the methods of a frozen SciPy distribution, and `stieltjes(z)`.

    Examples
    --------
    >>> from rmtlearn.theory import semicircle
    >>> law = semicircle()
    >>> print(law.support(), law.var(), law.stieltjes(2.5))
    (-2.0, 2.0) 1.0 -0.5
    """
    return Semicircle()


def circular_law() -> "CircularLaw":
    """The eigenvalues of an n × n matrix with independent entries of variance 1/n.

    They fill the unit disc of the complex plane evenly.

    Returns
    -------
    distribution
        `pdf`, `rvs` and `stieltjes` work on complex numbers. Those have no order, so `cdf`, `ppf`
        and `moment` describe the modulus |z|, whose whole distribution is `modulus`.

    Examples
    --------
    >>> from rmtlearn.theory import circular_law
    >>> law = circular_law()
    >>> print(law.cdf(0.5), law.pdf(0.3 + 0.4j).round(4))
    0.25 0.3183
    """
    return CircularLaw()


class Semicircle(Law):
    """See `semicircle`."""

    def __init__(self) -> None:
        super().__init__(-2.0, 2.0)
        self.intervals = np.array([[-2.0, 2.0]])

    def _pdf(self, x: Array) -> Array:
        return np.sqrt(4 - x**2) / (2 * np.pi)

    def _cdf(self, x: Array) -> Array:
        return 0.5 + x * self._pdf(x) / 2 + np.arcsin(x / 2) / np.pi

    def _ppf(self, q: Array) -> Array:
        return invert(self._cdf, q, -2.0, 2.0)

    def _munp(self, order: int) -> float:
        half, odd = divmod(int(order), 2)
        return 0.0 if odd else comb(2 * half, half) / (half + 1)

    def _stieltjes(self, z: Array) -> Array:
        return -2 / (z + np.sqrt(z - 2) * np.sqrt(z + 2))


class CircularLaw:
    """See `circular_law`."""

    def __init__(self) -> None:
        self.modulus = stats.powerlaw(2)

    def pdf(self, z: ArrayLike) -> Array:
        """Return the density for each unit of area."""
        return (np.abs(z) <= 1) / np.pi

    def cdf(self, radius: ArrayLike) -> Array:
        """Return the share of the eigenvalues within `radius` of 0."""
        return self.modulus.cdf(radius)

    def ppf(self, q: ArrayLike) -> Array:
        """Return the radius that holds the share `q` of the eigenvalues."""
        return self.modulus.ppf(q)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Array:
        """Draw complex numbers."""
        rng = as_generator(random_state)
        return self.ppf(rng.random(size)) * np.exp(2j * np.pi * rng.random(size))

    def moment(self, order: int) -> float:
        """Return the mean of |z| to the power `order`."""
        return self.modulus.moment(order)

    def mean(self) -> complex:
        """Return the mean of z."""
        return 0j

    def var(self) -> float:
        """Return the mean of |z − mean|²."""
        return self.moment(2)

    def stieltjes(self, z: ArrayLike) -> Array:
        """Return the mean of 1/(x − z): −z̄ inside the disc, and −1/z outside."""
        return -np.conj(z) / np.maximum(np.abs(z) ** 2, 1)

    def __repr__(self) -> str:
        return "CircularLaw()"
