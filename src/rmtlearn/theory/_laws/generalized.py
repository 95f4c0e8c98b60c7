"""The eigenvalues of a sample covariance, for any population spectrum.

With population eigenvalues t, weights w and ratio c, everything follows from the map
z(u) = u·(1 + c·Σ w·t/(u − t)) of Silverstein and Choi (1995). Its inverse, called the preimage
here, is −1 over the Stieltjes transform of the Gram matrix's law.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.blocks import map_rows
from rmtlearn._core.data.validation import check_positive
from rmtlearn._core.typing import Array
from rmtlearn.theory._laws.base import Law, invert

# Newton's steps rise to the root without passing it, and take about six.
_MAX_NEWTON_STEPS = 100


def generalized_marchenko_pastur(
    ratio: float, eigenvalues: ArrayLike, *, weights: ArrayLike | None = None
) -> "GeneralizedMarchenkoPastur":
    """The law of the eigenvalues of a sample covariance, given those of the true covariance.

    Parameters
    ----------
    ratio : float
        Features over samples.
    eigenvalues : array
        The eigenvalues of the true covariance. Each point evaluated costs a few passes over them.
    weights : array, optional
        The share of each; equal by default.

    Returns
    -------
    distribution
        It has the methods of a frozen SciPy distribution, `stieltjes(z)`, the `atom` at 0, and the
        `intervals` where the density is positive.

    Examples
    --------
    >>> from rmtlearn.theory import generalized_marchenko_pastur
    >>> law = generalized_marchenko_pastur(0.1, [1, 3, 7])
    >>> law.intervals.round(3).tolist()
    [[0.6, 1.285], [1.936, 3.999], [4.928, 9.984]]
    >>> law.pdf([1, 3, 7]).round(4)
    array([0.5573, 0.1964, 0.0851])
    """
    check_positive("ratio", ratio)
    values = np.atleast_1d(np.asarray(eigenvalues, dtype=float))
    shares = np.ones(values.shape) if weights is None else np.asarray(weights, dtype=float)
    if values.ndim != 1 or shares.shape != values.shape:
        raise ValueError("eigenvalues and weights must be flat lists of the same length.")
    both = np.stack([values, shares])
    if not np.isfinite(both).all() or (both < 0).any() or not (values * shares).any():
        raise ValueError("eigenvalues and weights must be finite, not negative, and not all 0.")
    return GeneralizedMarchenkoPastur(float(ratio), values, shares / shares.sum())


class GeneralizedMarchenkoPastur(Law):
    """See `generalized_marchenko_pastur`."""

    def __init__(self, ratio: float, eigenvalues: Array, weights: Array) -> None:
        positive = eigenvalues * weights > 0
        self._poles, places = np.unique(eigenvalues[positive], return_inverse=True)
        self._shares = np.bincount(places, weights[positive])
        self._zero_share = float(weights[~positive].sum())
        self._residues = ratio * self._shares * self._poles**2
        self._shift = ratio * self._shares @ self._poles
        # No point is further than this from its preimage plus the shift.
        self._reach = 2 * np.sqrt(self._residues.sum())
        self.ratio = ratio
        ends, reach = self._poles[[0, -1]], self._reach
        self._outer = self._edge_between(ends, ends + np.array([-reach, reach]))
        low, high = np.maximum(self._image(self._outer), 0)
        atom = max(1 - 1 / ratio, self._zero_share)
        super().__init__(low, high, atom, ratio=ratio, eigenvalues=eigenvalues, weights=weights)

    @cached_property
    def intervals(self) -> Array:  # type: ignore[override]
        """A gap opens between two eigenvalues wherever z(u) rises between them."""
        left, right, roots = self._poles[:-1], self._poles[1:], np.cbrt(self._residues)
        room = (roots[:-1] + roots[1:]) ** 3 < (right - left) ** 2  # the two nearest terms allow it
        left, right = np.nextafter(left[room], np.inf), np.nextafter(right[room], 0)
        steepest = invert(lambda u: -self._sum(u, 3), np.zeros(len(left)), left, right)
        gap = self._sum(steepest, 2) < 1
        inner = [self._edge_between(side[gap], steepest[gap]) for side in (left, right)]
        edges = self._image(np.sort(np.concatenate([self._outer, *inner])))
        return np.maximum(edges, 0).reshape(-1, 2)

    def _pdf(self, x: Array) -> Array:
        u = self._preimage(x + 0j)
        return u.imag / (np.pi * self.ratio * np.where(u.imag > 0, np.abs(u) ** 2, 1))

    def _cdf(self, x: Array) -> Array:
        return np.clip(self._mass_below(self._preimage(x + 0j).real), self.atom, 1)

    def _ppf(self, q: Array) -> Array:
        u = self._lift(invert(self._mass_below, q, *self._outer))
        return np.where(q > self.atom, self._image(u).real, 0.0)

    def _munp(self, order: int) -> float:
        # Lagrange inversion: the k-th moment is a coefficient of (1 + c·Σ_j mean(t^j)·x^j)^(k + 1).
        k = int(order)
        series = [1.0] + [self.ratio * self._shares @ self._poles**j for j in range(1, k + 1)]
        power = np.polynomial.polynomial.polypow(series, k + 1)
        return power[k] / (k + 1) / self.ratio if k else 1.0

    def _stieltjes(self, z: Array) -> Array:
        u = self._preimage(z)
        mean = self._sum(u, 1, self._shares) + (self._zero_share / u if self._zero_share else 0)
        return -mean / (1 + self._sum(u, 1, self._residues / self._poles))

    def _sum(self, u: Array, power: int, weights: Array | None = None) -> Array:
        """Σ weights/(u − t)^power for each u; by default the weights are c·w·t²."""
        weights = self._residues if weights is None else weights
        return self._each(lambda part: (1 / (part - self._poles)) ** power @ weights, u)

    def _each(self, function: Callable[[Array], Array], points: Array) -> Array:
        """Apply `function` to a column of points, few enough at a time to pair with every pole."""
        if not np.size(points):
            return points
        values = map_rows(function, np.reshape(points, (-1, 1)), width=4 * len(self._poles))
        return values.reshape(np.shape(points))

    def _image(self, u: Array) -> Array:
        return u + self._shift + self._sum(u, 1)

    def _edge_between(self, pole: Array, outside: Array) -> Array:
        """Where z(u) turns, between a pole and a point at which it rises."""
        near = pole + (outside - pole) * 1e-12
        near = np.where(near == pole, np.nextafter(pole, outside), near)
        return invert(lambda u: self._sum(u, 2) ** -0.5, np.ones(len(pole)), near, outside)

    def _preimage(self, z: Array) -> Array:
        def real_image(real: Array, height: Array) -> Array:
            return self._image(self._lift(real, height)).real

        center = z.real - self._shift
        real = invert(real_image, z.real, center - self._reach, center + self._reach, z.imag)
        return self._lift(real, z.imag)

    def _lift(self, real: Array, height: Array | float = 0.0) -> Array:
        """The preimage with this real part whose image has the imaginary part `height`."""
        return real + 1j * np.sqrt(self._each(self._squared_lift, real + 1j * height))

    def _squared_lift(self, points: Array) -> Array:
        """Solve c·Σ w·t²/((real − t)² + s) + height/√s = 1 for s, or give 0 if it is below 1."""
        squares, height = (points.real - self._poles) ** 2, points.imag[:, 0]
        lift = np.maximum((self._residues - squares).max(axis=1), height**2)
        for _ in range(_MAX_NEWTON_STEPS):
            inverse, safe = 1 / (squares + lift[:, None]), np.where(lift > 0, lift, 1)
            value = inverse @ self._residues + height / np.sqrt(safe)
            slope = inverse**2 @ self._residues + height / np.sqrt(safe) / (2 * safe)
            if value.max() < 1 + 1e-13:
                break
            lift += np.maximum(value - 1, 0) * value / slope
        return lift

    def _mass_below(self, real: Array) -> Array:
        """The distribution function at the image of `real`, from the log-potential of the law."""
        u = self._lift(real)
        angles = self._each(lambda part: np.angle(part - self._poles) @ self._shares, u)
        angles += (1 / self.ratio - 1 + self._zero_share) * np.angle(u)
        return 1 - (angles + self._sum(u, 1, self._shares * self._poles).imag) / np.pi
