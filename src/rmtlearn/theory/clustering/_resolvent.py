"""The resolvent of a mixture's noise on the real line, followed inwards to the edge of the bulk."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.models.mixture import Mixture
from rmtlearn._core.typing import Array
from rmtlearn.theory.clustering._model import mean_offsets

_NEWTON_STEPS = 25
# The walk ends when a step this small, relative to the noise's scale, would enter the bulk.
_SMALLEST_STEP = 1e-5


@dataclass(frozen=True)
class Resolvent:
    """At a point z outside the bulk: each class's Stieltjes transform over p/n, and Mᵀ·R·M.

    R = (I + Σ πₐgₐCₐ)⁻¹, the gₐ solve gₐ = n/(tr(CₐR) − pz), and M holds the centered class means.
    """

    point: float
    transforms: Array
    mean_products: Array


def solve(mixture: Mixture, point: float, start: Array) -> Resolvent | None:
    """Find the transforms by Newton's method from `start`; None if `point` is within the bulk."""
    n, p, shares = mixture.n_samples, mixture.n_features, mixture.shares
    transforms = start
    for _ in range(_NEWTON_STEPS):
        inverse = _inverse(mixture, transforms)
        if inverse is None:
            return None
        traces, products = _traces(mixture, inverse)
        updated = n / (traces - p * point)
        jacobian = (updated**2)[:, None] * products * shares / n
        if np.abs(updated - transforms).max() <= 1e-12 * np.abs(updated).max():
            # The true solution is the one that attracts the plain iteration.
            if np.abs(np.linalg.eigvals(jacobian)).max() >= 1:
                return None
            offsets = mean_offsets(mixture)
            weighted = offsets * inverse if mixture.is_diagonal else offsets @ inverse
            return Resolvent(point, transforms, weighted @ offsets.T)
        transforms = transforms + np.linalg.solve(
            np.eye(len(shares)) - jacobian, updated - transforms
        )
    return None


def walk_to_bulk(mixture: Mixture, far: float) -> Iterator[Resolvent]:
    """Yield solutions from the point `far` towards the bulk, ever closer to its edge."""
    n, p = mixture.n_samples, mixture.n_features
    scale = mixture.typical_distance * (1 + n / p)
    found = solve(mixture, far, np.full(len(mixture.sizes), -n / (p * far)))
    step = -far / 3
    while found is not None and abs(step) > _SMALLEST_STEP * scale:
        yield found
        step = np.sign(step) * min(abs(step), max(abs(found.point), scale) / 3)
        while abs(step) > _SMALLEST_STEP * scale:
            closer = solve(mixture, found.point + step, found.transforms)
            # A change of sign means that the step jumped over part of the spectrum.
            if closer is not None and (closer.transforms * far < 0).all():
                found = closer
                break
            step /= 2


def _inverse(mixture: Mixture, transforms: Array) -> Array | None:
    """R, or its diagonal; None unless it is positive, as it is beyond either end of the bulk."""
    summed = np.tensordot(mixture.shares * transforms, mixture.covariances, 1)
    if mixture.is_diagonal:
        return 1 / (1 + summed) if summed.min() > -1 else None
    try:
        root = np.linalg.inv(np.linalg.cholesky(np.eye(len(summed)) + summed))
    except np.linalg.LinAlgError:
        return None
    return root.T @ root


def _traces(mixture: Mixture, inverse: Array) -> tuple[Array, Array]:
    """tr(CₐR) and tr(CₐR·C_bR)."""
    if mixture.is_diagonal:
        weighted = mixture.covariances * inverse
        return weighted.sum(axis=1), weighted @ weighted.T
    weighted = mixture.covariances @ inverse
    return np.einsum("aii->a", weighted), np.einsum("aij,bji->ab", weighted, weighted)
