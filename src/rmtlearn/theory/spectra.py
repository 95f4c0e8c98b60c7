"""Spikes, resolvents and distances in high dimension. The limit laws are in `rmtlearn.theory`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rmtlearn._core.data.validation import check_choice, check_count, check_positive
from rmtlearn._core.linalg.noise_edge import largest_eigenvalue_law
from rmtlearn._core.linalg.solvers import fixed_point
from rmtlearn._core.typing import Array
from rmtlearn.theory._laws import tracy_widom
from rmtlearn.theory._laws.base import Rescaled

__all__ = [
    "DeterministicEquivalent",
    "SpikeLimit",
    "deterministic_equivalent",
    "distance_concentration",
    "largest_eigenvalue",
    "spike_limit",
    "spike_strength",
    "spike_threshold",
]

_MODELS = ("covariance", "information", "additive")


class SpikeLimit(NamedTuple):
    """What `spike_limit` returns.

    Attributes
    ----------
    eigenvalue : float or array
        Where the sample eigenvalue settles.
    alignment : float or array
        The squared cosine between the sample eigenvector and the true one.
    sample_alignment : float or array
        The same for the rows' scores; NaN in the additive model, which has none.

    Examples
    --------
    >>> from rmtlearn.theory.spectra import spike_limit
    >>> print(spike_limit(2, 0.5).eigenvalue)
    3.75
    """

    eigenvalue: Array
    alignment: Array
    sample_alignment: Array


class DeterministicEquivalent(NamedTuple):
    """What `deterministic_equivalent` returns.

    Attributes
    ----------
    resolvent : array of shape (n_features, n_features)
        The matrix Q̄.
    corrections : array of shape (n_classes,)
        Each class's δ, which is 0 when samples far outnumber features.
    stieltjes : float or complex
        tr Q̄ / n_features.

    Examples
    --------
    >>> from rmtlearn.theory.spectra import deterministic_equivalent
    >>> deterministic_equivalent([[[1, 0], [0, 2]]], [10], z=-1).resolvent.shape
    (2, 2)
    """

    resolvent: Array
    corrections: Array
    stieltjes: complex


def spike_threshold(ratio: float, *, model: str = "covariance") -> float:
    """The strength that a spike must pass to leave the noise: √c, or c + √c if additive.

    Parameters
    ----------
    ratio : float
        Features over samples, c.
    model : {"covariance", "information", "additive"}
        See `spike_limit`.

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory.spectra import spike_threshold
    >>> spike_threshold(0.25), spike_threshold(0.25, model="additive")
    (0.5, 0.75)
    """
    return _offset(ratio, model) + ratio**0.5


def spike_limit(strength: ArrayLike, ratio: float, *, model: str = "covariance") -> SpikeLimit:
    """The sample eigenvalue and eigenvector that a spike gives, in noise Z of variance 1.

    Above its threshold, a spike ω gives the eigenvalue (1 + ω)(1 + c/ω) and the alignment
    (1 − c/ω²)/(1 + c/ω); in the additive model, ω + ω/(ω − c) and 1 − c/(ω − c)². Below it, the
    eigenvalue stays at the edge of the noise and the eigenvector says nothing.

    Parameters
    ----------
    strength : float or array
        The spikes ω.
    ratio : float
        Features over samples, c.
    model : {"covariance", "information", "additive"}
        Where a matrix P of low rank enters. "covariance": the rows have covariance I + P, and ω is
        an eigenvalue of P. "information": the data are Z + P, and ω is an eigenvalue of PᵀP/n.
        "additive": the matrix seen is ZᵀZ/n + P, and ω is an eigenvalue of P.

    Returns
    -------
    SpikeLimit

    Examples
    --------
    >>> from rmtlearn.theory.spectra import spike_limit
    >>> limit = spike_limit([0.4, 2.0], ratio=0.5)
    >>> limit.eigenvalue.round(2), limit.alignment.round(2)
    (array([2.91, 3.75]), array([0. , 0.7]))
    """
    strength = np.asarray(strength, dtype=float)
    if not (np.isfinite(strength) & (strength >= 0)).all():
        raise ValueError("strength must be finite and not negative.")
    excess = strength - _offset(ratio, model)
    spike = np.maximum(excess, np.sqrt(ratio))
    eigenvalue = (1 + spike) * (1 + ratio / spike)
    visible = (excess > np.sqrt(ratio)) * np.abs(1 - ratio / spike**2)
    if model == "additive":
        return SpikeLimit(eigenvalue, visible, visible * np.nan)
    return SpikeLimit(eigenvalue, visible / (1 + ratio / spike), visible / (1 + 1 / spike))


def spike_strength(eigenvalue: ArrayLike, ratio: float, *, model: str = "covariance") -> Array:
    """The spike that gives a sample eigenvalue: the inverse of `spike_limit`.

    Parameters
    ----------
    eigenvalue : float or array
        Sample eigenvalues, divided by the variance of the noise.
    ratio : float
        Features over samples.
    model : {"covariance", "information", "additive"}
        See `spike_limit`.

    Returns
    -------
    float or array
        The strengths; 0 for an eigenvalue within the noise, which is no evidence of a spike.

    Examples
    --------
    >>> from rmtlearn.theory.spectra import spike_strength
    >>> spike_strength([1.0, 3.75], ratio=0.5).round(6)
    array([0., 2.])
    """
    offset = _offset(ratio, model)
    centered, reach = np.asarray(eigenvalue, dtype=float) - 1 - ratio, 2 * np.sqrt(ratio)
    root = np.sqrt(np.maximum(centered - reach, 0) * np.abs(centered + reach))
    return np.where(centered <= reach, 0.0, (centered + root) / 2 + offset)[()]


def largest_eigenvalue(n_samples: int, n_features: int) -> Any:
    """The law of the largest eigenvalue of ZᵀZ/n, for noise Z of variance 1.

    It is the Tracy–Widom law, with the center and scale of Johnstone (2001) and Ma (2012).

    Parameters
    ----------
    n_samples, n_features : int
        The shape of Z. Count one row fewer if the columns were centered.

    Returns
    -------
    frozen SciPy distribution

    Examples
    --------
    >>> from rmtlearn.theory.spectra import largest_eigenvalue
    >>> print(largest_eigenvalue(100, 50).isf(0.01).round(2))  # noise passes this 1% of the time
    3.11
    """
    check_count("n_samples", n_samples)
    check_count("n_features", n_features)
    center, scale = largest_eigenvalue_law(n_samples, n_features)
    return Rescaled(tracy_widom(), float(center / n_samples), float(scale / n_samples))


def deterministic_equivalent(
    covariances: Sequence[ArrayLike], sizes: ArrayLike, *, z: complex
) -> DeterministicEquivalent:
    """The fixed matrix whose traces and bilinear forms match those of (XᵀX/n − z)⁻¹.

    Q̄ = (Σₐ (nₐ/n)·Cₐ/(1 + δₐ) − z)⁻¹ with δₐ = tr(Cₐ·Q̄)/n (Louart, Liao and Couillet, 2018). It
    holds for Gaussian classes, and for Lipschitz images of them such as the output of a network.

    Parameters
    ----------
    covariances : sequence of arrays of shape (n_features, n_features)
        Each class's covariance Cₐ; its second moment, if its mean is not 0.
    sizes : array of int
        The rows nₐ of each class.
    z : float or complex
        Negative, or off the real line.

    Returns
    -------
    DeterministicEquivalent

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.spectra import deterministic_equivalent
    >>> print(deterministic_equivalent([np.eye(50)], [25], z=-1).stieltjes.round(4))
    0.7071
    """
    classes, sizes = np.asarray(covariances, dtype=float), np.asarray(sizes, dtype=float)
    if sizes.ndim != 1 or classes.shape != (len(sizes), *classes.shape[-1:] * 2):
        raise ValueError("Give one square covariance and one size for each class.")
    if not (sizes > 0).all():
        raise ValueError("sizes must be positive.")
    if z.imag == 0 and z.real >= 0:
        raise ValueError(f"z must be negative or off the real line; got {z}.")
    n_samples, identity = sizes.sum(), np.eye(classes.shape[1])

    def resolvent(corrections: Array) -> Array:
        mixture = np.tensordot(sizes / n_samples / (1 + corrections), classes, 1)
        return np.linalg.inv(mixture - z * identity)

    corrections = fixed_point(
        lambda corrections: np.tensordot(classes, resolvent(corrections)) / n_samples,
        np.zeros(len(sizes)),
        name="The deterministic equivalent",
    )
    matrix = resolvent(corrections)
    return DeterministicEquivalent(matrix, corrections, np.trace(matrix) / len(matrix))


def distance_concentration(
    n_features: int, *, eigenvalues: ArrayLike = 1.0, mean_distance: float = 0.0
) -> Any:
    """The law of ‖x − y‖²/p for two Gaussian rows: nearly constant, when p is large.

    With covariance C it is about normal, of mean (2·tr C + d²)/p and variance 8·(tr C² +
    d²·tr C/p)/p². For C = I that is 2 ± √(8/p), so a distance d of order 1 between the means of two
    classes shows in no single pair, though it is enough to tell the classes apart.

    Parameters
    ----------
    n_features : int
        The dimension p.
    eigenvalues : float or array
        The eigenvalues of C, or a list of values that they take equally often.
    mean_distance : float
        The distance d between the means of x and y, in a random direction.

    Returns
    -------
    frozen SciPy distribution

    Examples
    --------
    >>> from rmtlearn.theory.spectra import distance_concentration
    >>> law = distance_concentration(200)
    >>> print(law.mean(), law.std())
    2.0 0.2
    """
    check_count("n_features", n_features)
    values, shift = np.asarray(eigenvalues, dtype=float), mean_distance**2 / n_features
    if not ((values >= 0).all() and values.any()):
        raise ValueError("eigenvalues must not be negative, nor all 0.")
    variance = 8 * (np.mean(values**2) + shift * values.mean()) / n_features
    return stats.norm(2 * values.mean() + shift, np.sqrt(variance))


def _offset(ratio: float, model: str) -> float:
    """An additive spike ω has the eigenvalue of a spike ω − c in the other two models."""
    check_positive("ratio", ratio)
    check_choice("model", model, _MODELS)
    return ratio if model == "additive" else 0.0
