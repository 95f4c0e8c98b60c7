"""The eigenvalues of the sample covariance of white noise."""

from math import comb

import numpy as np

from rmtlearn._core.data.validation import check_positive
from rmtlearn._core.typing import Array
from rmtlearn.theory._laws.base import Law, invert


def marchenko_pastur(ratio: float, *, variance: float = 1.0) -> "MarchenkoPastur":
    """The law of the eigenvalues of XᵀX/n, for independent entries (Marchenko and Pastur, 1967).

    With c the ratio and variance 1, the density is √((x − a)(b − x))/(2πcx) between the edges
    a, b = (1 ∓ √c)². When c > 1 it integrates to 1/c, and the rest is an atom at 0.

    Parameters
    ----------
    ratio : float
        Features over samples.
    variance : float
        The variance of the entries.

    Returns
    -------
    distribution
        It has the methods of a frozen SciPy distribution (`pdf`, `cdf`, `ppf`, `rvs`, `moment`,
        …), `stieltjes(z)`, the `atom` at 0, and the `intervals` where the density is positive.

    Examples
    --------
    >>> from rmtlearn.theory import marchenko_pastur
    >>> marchenko_pastur(0.25).support()
    (0.25, 2.25)
    >>> law = marchenko_pastur(2)
    >>> print(law.atom, law.cdf(0), law.stieltjes(-1).round(4))
    0.5 0.5 0.7071
    """
    check_positive("ratio", ratio)
    check_positive("variance", variance)
    return MarchenkoPastur(float(ratio), float(variance))


class MarchenkoPastur(Law):
    """See `marchenko_pastur`."""

    def __init__(self, ratio: float, variance: float) -> None:
        low, high = variance * (1 - ratio**0.5) ** 2, variance * (1 + ratio**0.5) ** 2
        super().__init__(low, high, max(1 - 1 / ratio, 0.0), ratio=ratio, variance=variance)
        self.ratio, self.variance, self.intervals = ratio, variance, np.array([[low, high]])

    def _pdf(self, x: Array) -> Array:
        low, high = self.intervals[0]
        root = np.sqrt(np.maximum((x - low) * (high - x), 0))
        return root / (2 * np.pi * self.ratio * self.variance * np.where(root > 0, x, 1))

    def _cdf(self, x: Array) -> Array:
        low, high = self.intervals[0]
        return self._mass_below(2 * np.arcsin(np.sqrt(np.clip((x - low) / (high - low), 0, 1))))

    def _ppf(self, q: Array) -> Array:
        low, high = self.intervals[0]
        angle = invert(self._mass_below, q, 0.0, np.pi)
        return np.where(q > self.atom, low + (high - low) * np.sin(angle / 2) ** 2, 0.0)

    def _mass_below(self, angle: Array) -> Array:
        """The distribution function, smooth in the angle that runs from 0 to π between edges."""
        ratio = min(self.ratio, 1 / self.ratio)  # a matrix and its transpose share their bulk
        root, sine = np.sqrt(ratio), np.sin(angle)
        turn = np.arctan2(root * sine, 1 - root * np.cos(angle))
        bulk = (angle + sine / root - (1 - ratio) / ratio * turn) / np.pi
        return self.atom + (1 - self.atom) * np.clip(bulk, 0, 1)

    def _munp(self, order: int) -> float:
        k = int(order)
        narayana = (comb(k, j) * comb(k - 1, j) / (j + 1) * self.ratio**j for j in range(k))
        return self.variance**k * sum(narayana) if k else 1.0

    def _stieltjes(self, z: Array) -> Array:
        low, high = self.intervals[0]
        # The product of the roots picks the right branch; the root of the product does not.
        root = np.sqrt(z - low) * np.sqrt(z - high)
        return 2 / (self.variance * (1 - self.ratio) - z - root)
