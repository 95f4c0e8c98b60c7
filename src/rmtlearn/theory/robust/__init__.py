"""Robust M-estimators of scatter when p and n are both large.

An M-estimator solves Ĉ = (1/n) Σ u(dᵢ) xᵢ xᵢᴴ, where dᵢ = xᵢᴴ Ĉ⁻¹ xᵢ / p. Its rows are elliptical:
xᵢ = √τᵢ · C^½ zᵢ, with zᵢ uniform on the sphere |zᵢ|² = p and τᵢ the row's *texture*. As p and n
grow together, Ĉ behaves as a sample covariance whose weights are known in advance, and all else
follows from that. Throughout, `ratio` is p/n.
"""

from rmtlearn.theory.robust._elliptical import (
    Equivalent,
    equivalent,
    location_error,
    spectral_density,
)
from rmtlearn.theory.robust._outliers import (
    ContaminatedWeights,
    contaminated_weights,
    outlier_weights,
)
from rmtlearn.theory.robust._regularized_tyler import (
    LinearEquivalent,
    OptimalShrinkage,
    optimal_shrinkage,
    regularized_tyler_equivalent,
)
from rmtlearn.theory.robust._weights import WeightFunction

__all__ = [
    "ContaminatedWeights",
    "Equivalent",
    "LinearEquivalent",
    "OptimalShrinkage",
    "WeightFunction",
    "contaminated_weights",
    "equivalent",
    "location_error",
    "optimal_shrinkage",
    "outlier_weights",
    "regularized_tyler_equivalent",
    "spectral_density",
]
