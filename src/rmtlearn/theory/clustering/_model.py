"""How the classes of a mixture differ, in the three channels."""

import numpy as np

from rmtlearn._core.models.mixture import Mixture
from rmtlearn._core.typing import Array


def mean_offsets(mixture: Mixture) -> Array:
    """Each class's mean less the overall mean, (k, p)."""
    return mixture.means - mixture.shares @ mixture.means


def trace_offsets(mixture: Mixture) -> Array:
    """tr(Cₐ − C°)/√p for each class, C° being the mean covariance."""
    return (mixture.traces - mixture.shares @ mixture.traces) / np.sqrt(mixture.n_features)


def shape_products(mixture: Mixture) -> Array:
    """tr((Cₐ − C°)(C_b − C°))/p for each pair of classes."""
    centering = np.eye(len(mixture.sizes)) - mixture.shares
    return centering @ mixture.trace_products @ centering.T / mixture.n_features


def noise_of(X: Array, mixture: Mixture) -> tuple[Array, Array]:
    """Each row less its class's mean, and the error (‖w‖² − tr Cₐ)/p of that noise's energy."""
    X, shape = np.asarray(X, dtype=float), (mixture.n_samples, mixture.n_features)
    if X.shape != shape:
        raise ValueError(f"X must have the mixture's shape {shape}; got {X.shape}.")
    noise = X - mixture.means[mixture.labels]
    return noise, (np.sum(noise**2, axis=1) - mixture.traces[mixture.labels]) / shape[1]
