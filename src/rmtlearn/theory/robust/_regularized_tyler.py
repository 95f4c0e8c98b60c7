"""Tyler's estimator shrunk towards the identity, for any ratio (Couillet and McKay, 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import check_choice, check_fraction, check_positive
from rmtlearn._core.linalg.solvers import find_root
from rmtlearn.theory.robust._elliptical import checked_values

_BRACKET = (1e-12, 1e12)


class LinearEquivalent(NamedTuple):
    """The matrix `sample`·S + `identity`·I, where S is the sample covariance without textures.

    Attributes
    ----------
    sample, identity : float
        The two coefficients.

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> round(sum(robust.regularized_tyler_equivalent([1, 3], 2, alpha=0.7, variant="chen")), 6)
    1.0
    """

    sample: float
    identity: float


class OptimalShrinkage(NamedTuple):
    """The best share of the identity in a regularized Tyler estimate, and the error that is left.

    Attributes
    ----------
    shrinkage : float
        β in (1 − β)·S + β·I.
    error : float
        ‖Ĉ − C‖²/p in Frobenius norm, both of trace p.

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> robust.optimal_shrinkage([1, 1], ratio=2)
    OptimalShrinkage(shrinkage=1.0, error=0.0)
    """

    shrinkage: float
    error: float


def regularized_tyler_equivalent(
    eigenvalues: ArrayLike, ratio: float, *, alpha: float, variant: str = "pascal"
) -> LinearEquivalent:
    """Return the linear shrinkage that a regularized Tyler estimator approaches in norm.

    Let B = (1 − α)·(1/n) Σ xᵢ xᵢᴴ/dᵢ + α·I. Pascal's estimator solves Ĉ = B, and Chen's solves
    Ĉ = p·B/tr B. Up to scale, the two are one family.

    Parameters
    ----------
    eigenvalues : array
        Those of C. They are rescaled to a mean of 1.
    ratio : float
        Features over samples.
    alpha : float
        The ridge, between 0 and 1. Pascal's must exceed 1 − 1/ratio.
    variant : {"pascal", "chen"}, default="pascal"
        Whose estimator.

    Returns
    -------
    LinearEquivalent

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> limit = robust.regularized_tyler_equivalent([1], ratio=2, alpha=0.7)
    >>> round(limit.sample, 2), limit.identity
    (0.75, 0.7)
    """
    check_positive("ratio", ratio)
    check_fraction("alpha", alpha)
    check_choice("variant", variant, ("pascal", "chen"))
    spectrum = checked_values("eigenvalues", eigenvalues)
    spectrum, rest = spectrum / spectrum.mean(), 1 - alpha
    if variant == "pascal" and rest * ratio >= 1:
        raise ValueError(f"alpha must exceed 1 − 1/ratio = {1 - 1 / ratio:.4g}; got {alpha!r}.")

    def chen_trace(unit: float) -> float:
        half = (alpha - ratio * rest) / 2
        root = np.sqrt(half**2 + rest / unit)
        return half + root if half > 0 else rest / unit / (root - half)

    def excess(unit: float) -> float:
        divisor = 1 if variant == "pascal" else rest * ratio + chen_trace(unit)
        return np.mean(spectrum / (unit * alpha + rest * spectrum / divisor)) - 1

    unit = find_root(excess, *_BRACKET, name="The scale of the regularized Tyler estimator")
    if variant == "pascal":
        return LinearEquivalent(rest / (unit * (1 - rest * ratio)), alpha)
    identity = float(alpha * unit * chen_trace(unit))
    return LinearEquivalent(rest / (rest + identity), identity / (rest + identity))


def optimal_shrinkage(eigenvalues: ArrayLike, ratio: float) -> OptimalShrinkage:
    """Return the β of least Frobenius error, ratio/(ratio + M − 1), and its error ratio·(1 − β).

    M is the mean square of the eigenvalues. Neither figure depends on the tails.

    Parameters
    ----------
    eigenvalues : array
        Those of C. They are rescaled to a mean of 1.
    ratio : float
        Features over samples.

    Returns
    -------
    OptimalShrinkage

    Examples
    --------
    >>> from rmtlearn.theory import robust
    >>> robust.optimal_shrinkage([1, 3], ratio=0.25)
    OptimalShrinkage(shrinkage=0.5, error=0.125)
    """
    check_positive("ratio", ratio)
    spectrum = checked_values("eigenvalues", eigenvalues)
    shrinkage = float(ratio / (ratio + np.var(spectrum / spectrum.mean())))
    return OptimalShrinkage(shrinkage, ratio * (1 - shrinkage))
