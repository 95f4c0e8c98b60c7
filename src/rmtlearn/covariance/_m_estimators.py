"""Solve for the weights of the classical M-estimators: Ĉ = (1/n) Σ u(dᵢ) yᵢ yᵢᴴ."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, special

from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.linalg.solvers import find_root, fixed_point
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array
from rmtlearn.covariance._weighted_scatter import ROUNDING
from rmtlearn.theory.robust import WeightFunction, equivalent

# A mean over this many quantiles of χ² is good to a fraction of a percent.
_QUANTILES = 1000


def m_weights(
    rows: Array,
    weight: WeightFunction,
    importance: Array,
    *,
    center: bool,
    tol: float,
    max_iter: int,
) -> tuple[Array, int]:
    """Return the weights u(dᵢ) and the number of steps. The rows must span their columns.

    Reweighting by u(d) takes hundreds of steps when p ≈ n. Each step here reads the rows' textures
    off their left-out distances, and jumps to the weights that the theory gives such textures. That
    theory is for rows of equal `importance`; others get the slow steps.
    """
    n_samples, n_features = rows.shape
    ratio = n_features / n_samples

    def update(weights: Array) -> Array:
        shares = importance * weights / n_samples
        centered = rows - shares @ rows / shares.sum() if center else rows
        weighted = centered * np.sqrt(shares)[:, None]
        distances = _mean_squares(weighted.conj().T @ weighted, centered)
        if np.ptp(importance):
            updated = weight(distances)
        else:
            textures = distances / np.maximum(1 - ratio * weights * distances, ROUNDING)
            updated = equivalent(textures, ratio, weight=weight).weights
        return updated / np.mean(updated * lengths) if weight.kind == "tyler" else updated

    lengths = np.vecdot(rows, rows).real / n_features
    return _settle(update, 1 / (lengths + np.median(lengths)), weight.kind, tol, max_iter)


def regularized_tyler_weights(
    scores: Array,
    n_features: int,
    shrinkage: float,
    importance: Array,
    *,
    tol: float,
    max_iter: int,
) -> tuple[Array, int]:
    """Return the weights of A in Ĉ = (1 − β)·A + β·I, with tr A = p, and the number of steps.

    `scores` are the rows in any orthonormal basis of their span.
    """
    n_samples, rank = scores.shape
    lengths = np.vecdot(scores, scores).real / n_features

    def update(weights: Array) -> Array:
        weighted = scores * np.sqrt((1 - shrinkage) * importance * weights / n_samples)[:, None]
        matrix = weighted.conj().T @ weighted + shrinkage * np.eye(rank)
        updated = 1 / _mean_squares(matrix, scores)
        return updated / np.mean(importance * updated * lengths)

    return _settle(update, 1 / lengths, "tyler", tol, max_iter)


def gaussian_size(weight: WeightFunction, dimension: int) -> float:
    """The multiple s of the covariance that the estimator finds in many Gaussian rows.

    It solves E[(d/s)·u(d/s)] = 1 for d = χ²/dimension, and tends to 1 as the columns grow.
    """
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    distances = special.chdtri(dimension, shares) / dimension

    def excess_pull(size: float) -> float:
        return float(np.mean(distances / size * weight(distances / size))) - 1

    return find_root(excess_pull, 1e-12, 2, name="The size of the M-estimator")


def estimate_shrinkage(unit_eigenvalues: Array, n_samples: float, n_features: int) -> float:
    """The best β, from the eigenvalues of the scatter of the rows scaled to length 1."""
    spread = n_features * np.sum((unit_eigenvalues / unit_eigenvalues.sum()) ** 2) - 1
    ratio = n_features / n_samples
    return float(ratio / max(spread, ratio))


def span_of(rows: Array) -> PrincipalAxes:
    """The principal axes of the rows scaled to length 1, so that no row hides the others."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return PrincipalAxes.of(rows / np.where(lengths > 0, lengths, 1))


def _mean_squares(gram: Array, rows: Array) -> Array:
    """Each row's squared distance per column, under the scatter whose conjugate is `gram`."""
    try:
        root = linalg.cholesky(gram.conj(), lower=True, check_finite=False)
    except linalg.LinAlgError:
        raise ValueError(
            "This M-estimator does not exist for these rows: too many of them lie in a subspace, "
            'as when a column is mostly one value. Use method="auto".'
        ) from None
    whitened = linalg.solve_triangular(root, rows.T, lower=True, check_finite=False).T
    return np.vecdot(whitened, whitened).real / rows.shape[1]


def _settle(
    update: Callable[[Array], Array], start: Array, kind: str, tol: float, max_iter: int
) -> tuple[Array, int]:
    """Iterate the weights until none moves by more than about the share `tol`; count the steps."""
    n_iter = 0

    # In logarithms, so that a weight sliding to 0 does not pass for settled; plus 1, since the
    # solver's tolerance is relative to the largest entry.
    def step(logs: Array) -> Array:
        nonlocal n_iter
        n_iter += 1
        progress(f"Weighing the rows, pass {n_iter}")
        return 1 + np.log(update(start * np.exp(logs - 1)) / start)

    name = f"{kind.title()}'s estimator"
    logs = fixed_point(step, np.ones(len(start)), name=name, tolerance=tol, max_steps=max_iter)
    return start * np.exp(logs - 1), n_iter
