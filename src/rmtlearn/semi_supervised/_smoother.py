"""A ridge on fixed features that is factorized once, and fitted to one target after another."""

import numpy as np
from scipy import linalg

from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array


class FeatureSmoother:
    """What `RidgeSystem` is to a kernel, for many more rows than features."""

    def __init__(self, features: Array, alpha: float) -> None:
        """The features, (n, m), are overwritten with the factor W of the hat matrix W·Wᵀ."""
        self._mean = features.mean(axis=0, dtype=float).astype(features.dtype)
        features -= self._mean
        scatter = features.T @ features
        scatter[np.diag_indices_from(scatter)] += alpha
        self._upper = linalg.cholesky(scatter, check_finite=False)
        self._hat_factor = linalg.solve_triangular(
            self._upper, features.T, trans="T", overwrite_b=True, check_finite=False
        ).T
        self._slack = 1 - 1 / len(features) - squared_norms(self._hat_factor)

    def solve(self, targets: Array) -> tuple[Array, Array]:
        """The coefficients (m, k) and the intercepts (k,)."""
        coefficients = linalg.solve_triangular(self._upper, self._hat_factor.T @ targets)
        return coefficients, targets.mean(axis=0) - self._mean @ coefficients

    def loo_residuals(self, targets: Array) -> Array:
        """Targets less left-out predictions, (n, k)."""
        centered = targets - targets.mean(axis=0)
        residuals = centered - self._hat_factor @ (self._hat_factor.T @ centered)
        return residuals / self._slack[:, None]
