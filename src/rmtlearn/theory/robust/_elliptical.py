"""What an M-estimator does to elliptical rows: its weights, its spectrum and its location."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import check_count, check_positive
from rmtlearn._core.linalg.solvers import find_root, fixed_point
from rmtlearn._core.typing import Array
from rmtlearn.theory.robust._weights import WeightFunction

# The search for γ spans this many powers of e on each side of 1/median(τ).
_LOG_RANGE = 60
# The density is read this far above the real axis, as a share of the point's size. The steps that
# the solver needs at an edge of the support grow as the inverse root of this.
_SMOOTHING = 1e-4


class Equivalent(NamedTuple):
    """The weighted sample covariance Ŝ = (1/n) Σ wᵢ xᵢ xᵢᴴ that an M-estimator approaches.

    Attributes
    ----------
    weights : array of shape (n_samples,)
        The weight wᵢ = v(τᵢγ) of each row.
    unit_distance : float
        γ: the left-out distance of a row of texture 1.
    norm_bound : float
        No eigenvalue of Ĉ exceeds this times the largest of C, however heavy the tails.

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> round(robust.equivalent([1.0] * 10, ratio=0.2).unit_distance, 2)
    1.25
    """

    weights: Array
    unit_distance: float
    norm_bound: float


def equivalent(
    textures: ArrayLike, ratio: float, *, weight: WeightFunction | None = None
) -> Equivalent:
    """Return the weights of Ŝ, for which ‖Ĉ − Ŝ‖ → 0 (Couillet, Pascal and Silverstein, 2015).

    γ solves mean ψ(τγ)/(1 + ratio·ψ(τγ)) = 1, where ψ(y) = y·v(y). Tyler's estimator has no scale
    of its own, so any γ would do; it is given 1/(1 − ratio), for which Ŝ estimates C itself.

    Parameters
    ----------
    textures : array of shape (n_samples,)
        The texture τ of each row.
    ratio : float
        Features over samples, below 1.
    weight : WeightFunction, optional
        By default, `WeightFunction()`.

    Returns
    -------
    Equivalent

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> robust.equivalent([0.5, 1, 100], ratio=0.2).weights.round(2)
    array([1.92, 1.07, 0.01])
    """
    weight = weight or WeightFunction()
    textures = checked_values("textures", textures)

    def excess_pull(log_distance: float) -> float:
        distances = textures * np.exp(log_distance)
        pulls = distances * weight.left_out(distances, ratio)
        return np.mean(pulls / (1 + ratio * pulls)) - 1

    unscaled = weight.left_out(textures, ratio)  # this also checks the ratio
    if weight.kind == "tyler":
        return Equivalent(unscaled * (1 - ratio), 1 / (1 - ratio), float((1 + np.sqrt(ratio)) ** 2))
    middle = -np.log(np.median(textures[textures > 0]))
    name = "The scale of the M-estimator"
    unit = float(
        np.exp(find_root(excess_pull, middle - _LOG_RANGE, middle + _LOG_RANGE, name=name))
    )
    largest_pull = weight.max_influence / (1 - ratio * weight.max_influence)
    bound = float(largest_pull * (1 + np.sqrt(ratio)) ** 2 / unit)
    return Equivalent(weight.left_out(textures * unit, ratio), unit, bound)


def spectral_density(
    x: ArrayLike, ratio: float, *, eigenvalues: ArrayLike, textures: ArrayLike
) -> Array:
    """Return the limiting density of the eigenvalues of (1/n) Σ τᵢ C^½ zᵢ zᵢᴴ C^½.

    That is the sample covariance of elliptical rows. For an M-estimator, multiply each texture by
    its weight from `equivalent`. The atom at 0, when the ratio exceeds 1, is left out.

    Parameters
    ----------
    x : array
        Positive points.
    ratio : float
        Features over samples.
    eigenvalues : array
        The eigenvalues of C.
    textures : array
        The texture of each row, or a sample of them.

    Returns
    -------
    array of the shape of x

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> robust.spectral_density([1, 3], 0.25, eigenvalues=[1], textures=[1]).round(3)
    array([0.616, 0.   ])
    """
    check_positive("ratio", ratio)
    spectrum, counts = np.unique(checked_values("eigenvalues", eigenvalues), return_counts=True)
    shares, textures = counts / counts.sum(), checked_values("textures", textures)

    def density(point: float) -> float:
        z = point * (1 + 1j * _SMOOTHING)

        def resolvent(trace: Array) -> Array:
            return 1 / (np.mean(textures / (1 + textures * trace)) * spectrum - z)

        trace = fixed_point(
            lambda trace: ratio * (shares * spectrum) @ resolvent(trace),
            1j / textures.mean(),
            name="The spectral density",
            damping=0.5,
            tolerance=1e-7,
        )
        return (shares @ resolvent(trace) + max(0, 1 - 1 / ratio) / z).imag / np.pi

    if not np.all(np.asarray(x) > 0):
        raise ValueError("x must be positive.")
    return np.vectorize(density, otypes=[float])(x)


def location_error(textures: ArrayLike, *, trace: float, n_samples: int | None = None) -> float:
    """Return |μ̂ − μ|² for a location estimated jointly, with weights 1/τ: tr C/(n·mean 1/τ).

    The plain mean has tr C·mean(τ)/n, which is never less.

    Parameters
    ----------
    textures : array
        The texture of each row, or a sample of them.
    trace : float
        The trace of C.
    n_samples : int, optional
        By default, the number of textures.

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> round(robust.location_error([0.5, 1, 100], trace=100, n_samples=500), 3)
    0.199
    """
    textures = checked_values("textures", textures)
    n_samples = len(textures) if n_samples is None else n_samples
    check_positive("trace", trace)
    check_count("n_samples", n_samples)
    check_positive("the smallest texture", textures.min())
    return float(trace / n_samples / np.mean(1 / textures))


def checked_values(name: str, values: ArrayLike) -> Array:
    """Return a list of finite numbers, none negative and not all 0, as an array."""
    array = np.asarray(values, dtype=float)
    if array.ndim != 1 or not (np.isfinite(array).all() and array.any() and array.min() >= 0):
        raise ValueError(f"{name} must be a list of finite numbers, none negative and not all 0.")
    return array
