"""The parameters of a Gaussian mixture, checked once for the theory and the generators."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.typing import Array

# One for each class: a variance, the diagonal of the matrix, or the matrix. None is the identity.
Covariances: TypeAlias = Sequence[ArrayLike] | Array | None


@dataclass(frozen=True)
class Mixture:
    """Sizes (k,), means (k, p) and covariances: (k, p) if all are diagonal, else (k, p, p)."""

    sizes: Array
    means: Array
    covariances: Array

    @classmethod
    def of(cls, sizes: ArrayLike, means: ArrayLike, covariances: Covariances = None) -> "Mixture":
        sizes, means = np.asarray(sizes), np.asarray(means, dtype=float)
        if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or (sizes < 1).any():
            raise ValueError(f"sizes must hold one positive whole number a class; got {sizes}.")
        if means.ndim != 2 or len(means) != len(sizes):
            raise ValueError(
                f"means must have shape ({len(sizes)}, n_features); got {means.shape}."
            )
        p = means.shape[1]
        listed = [1.0] * len(sizes) if covariances is None else covariances
        given = [np.asarray(covariance, dtype=float) for covariance in listed]
        if len(given) != len(sizes) or any(c.shape not in [(), (p,), (p, p)] for c in given):
            raise ValueError(
                f"covariances must hold, for each of the {len(sizes)} classes, a variance, "
                f"{p} variances or a {p} × {p} matrix."
            )
        if any(c.ndim == 2 for c in given):
            return cls(sizes, means, np.array([c if c.ndim == 2 else c * np.eye(p) for c in given]))
        return cls(sizes, means, np.array([np.broadcast_to(c, p) for c in given]))

    @property
    def n_samples(self) -> int:
        return int(self.sizes.sum())

    @property
    def n_features(self) -> int:
        return self.means.shape[1]

    @property
    def shares(self) -> Array:
        return self.sizes / self.n_samples

    @property
    def is_diagonal(self) -> bool:
        return self.covariances.ndim == 2

    @cached_property
    def traces(self) -> Array:
        """tr(Cₐ), of shape (k,)."""
        if self.is_diagonal:
            return self.covariances.sum(axis=1)
        return np.trace(self.covariances, axis1=1, axis2=2)

    @cached_property
    def trace_products(self) -> Array:
        """tr(Cₐ C_b), of shape (k, k)."""
        flat = self.covariances.reshape(len(self.sizes), -1)
        return flat @ flat.T

    @property
    def typical_distance(self) -> float:
        """τ = 2·tr(C°)/p, around which every ‖x − y‖²/p concentrates; C° is the mean covariance."""
        return float(2 * self.shares @ self.traces / self.n_features)

    @property
    def labels(self) -> Array:
        """The class of each row, when the classes come one after the other."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def times_covariance(self, group: int, rows: Array) -> Array:
        """Multiply rows by the covariance of the class `group`."""
        covariance = self.covariances[group]
        return rows * covariance if self.is_diagonal else rows @ covariance

    def sample(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw the rows, class after class, and their labels."""
        y = self.labels
        X = rng.standard_normal((len(y), self.n_features))
        for group, covariance in enumerate(self.covariances):
            if self.is_diagonal:
                X[y == group] *= _roots(covariance)
            else:
                variances, axes = np.linalg.eigh(covariance)
                X[y == group] = X[y == group] @ ((axes * _roots(variances)) @ axes.T)
        return X + self.means[y], y


def _roots(variances: Array) -> Array:
    if variances.min() < -1e-8 * np.abs(variances).max():
        raise ValueError("covariances must be positive semi-definite.")
    return np.sqrt(np.maximum(variances, 0))
