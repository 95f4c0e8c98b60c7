"""One linear model for every feature, each on the rows where it is not empty."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.typing import Array
from rmtlearn.feature_selection._design import Design

# Empty cells can leave a term with no rows. This ridge gives it a huge variance, and no error.
_RIDGE = 1e-9
# Residuals this small beside a feature's sum of squares are rounding error.
_ROUNDING = 1e-20


@dataclass(frozen=True)
class LinearFits:
    """For each feature: `effects` of the contrasts, and the residual `variance` on `dof` degrees.

    `scores` are the effects in a basis in which, if there are none, they are independent and have
    the variance of one cell. `skew` is that of their law along their own direction, if rows were
    shuffled. A feature is `testable` if it varies, and its cells show the effects.
    """

    effects: Array
    scores: Array
    skew: Array
    variance: Array
    dof: Array
    testable: Array

    @classmethod
    def of(cls, features: Array, design: Design) -> "LinearFits":
        """`features` has a centered feature in each row."""
        basis, n_contrasts = design.basis, design.contrasts.shape[1]
        scores = np.empty((len(features), n_contrasts))
        squares, dof = np.empty(len(features)), np.full(len(features), float(design.dof))
        effects, skew = np.empty_like(scores), np.empty(len(features))
        for part in _parts(features, basis):
            residuals, coefficients, covariances = _solve(features[part], basis)
            squares[part] = np.einsum("ij,ij->i", residuals, residuals)
            effects[part] = scores[part] = coefficients[:, -n_contrasts:]
            along_target = scores[part] @ basis[:, -n_contrasts:].T
            skew[part] = _skew(residuals + along_target, along_target)
            if covariances is not None:
                ranks = basis.shape[1] - _RIDGE * np.trace(covariances, axis1=1, axis2=2)
                dof[part] = np.sum(~np.isnan(features[part]), axis=1) - ranks.round()
                scores[part] = _whitened(scores[part], covariances[:, -n_contrasts:, -n_contrasts:])
        effects = effects @ np.linalg.inv(basis[:, -n_contrasts:].T @ design.contrasts).T
        effects[np.isnan(scores[:, 0])] = np.nan
        explained = np.sum(scores**2, axis=1)
        totals = np.nansum(features**2, axis=1)
        testable = (dof > 0) & (squares + explained > _ROUNDING * totals)
        variance = np.maximum(squares, _ROUNDING * totals) / np.maximum(dof, 1)
        return cls(effects, scores, skew, variance, dof, testable)


def residuals_of(features: Array, basis: Array) -> Array:
    """What the orthonormal `basis` leaves of each feature, with 0 in the empty cells."""
    residuals = np.empty_like(features)
    for part in _parts(features, basis):
        residuals[part] = _solve(features[part], basis)[0]
    return residuals


def _parts(features: Array, basis: Array) -> list[Array]:
    """The places of the complete features, then of the others, in blocks that stay small."""
    has_gaps = np.isnan(features).any(axis=1)
    kinds = [(np.flatnonzero(~has_gaps), len(basis)), (np.flatnonzero(has_gaps), basis.size)]
    return [places[rows] for places, width in kinds for rows in row_slices(len(places), width)]


def _solve(features: Array, basis: Array) -> tuple[Array, Array, Array | None]:
    """The residuals and coefficients, and their covariances if empty cells make them differ."""
    present = ~np.isnan(features)
    if present.all():
        coefficients = features @ basis
        return features - coefficients @ basis.T, coefficients, None
    features = np.where(present, features, 0)
    grams = (present[:, None, :] * basis.T) @ basis
    covariances = np.linalg.inv(grams + _RIDGE * np.eye(basis.shape[1]))
    coefficients, residuals = np.zeros(grams.shape[:2]), features
    for _ in range(2):  # the second pass takes out the error of the ridge
        coefficients += (covariances @ (residuals @ basis)[:, :, None])[:, :, 0]
        residuals = present * (features - coefficients @ basis.T)
    return residuals, coefficients, covariances


def _skew(values: Array, weights: Array) -> Array:
    """The skewness of a sum of shuffled values with these weights, for each feature."""
    skews = [
        np.einsum("ij,ij,ij->i", rows, rows, rows)
        / (np.einsum("ij,ij->i", rows, rows) ** 1.5 + 1e-300)
        for rows in (values, weights)
    ]
    return np.sqrt(values.shape[1]) * skews[0] * skews[1]


def _whitened(estimates: Array, covariances: Array) -> Array:
    """Multiply by the inverse root of each covariance; NaN where only the ridge keeps it finite."""
    variances, axes = np.linalg.eigh(covariances)
    variances[(variances > _RIDGE**-0.5).any(axis=1) | (variances <= 0).any(axis=1)] = np.nan
    return np.einsum("pij,pj,pkj,pk->pi", axes, variances**-0.5, axes, estimates, optimize=True)
