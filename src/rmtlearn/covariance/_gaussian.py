"""A Gaussian law whose covariance is held as its factors: the predicting part of a covariance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class FactoredGaussian:
    """A location, and the covariance D·(V·diag(variances − rest)·Vᴴ + rest·I)·D.

    D is the diagonal of `scale`, and V the orthonormal columns of `axes`.
    """

    location: Array
    scale: Array
    axes: Array
    variances: Array
    rest: float

    @cached_property
    def covariance(self) -> Array:
        return self._matrix(self.scale, self.variances, self.rest)

    @cached_property
    def precision(self) -> Array:
        return self._matrix(1 / self.scale, 1 / self.variances, 1 / self.rest)

    @property
    def dimension(self) -> int:
        return len(self.scale)

    @property
    def spectrum(self) -> Array:
        """The variances of the scaled features in all directions."""
        return np.append(self.variances, np.full(self.dimension - len(self.variances), self.rest))

    @property
    def diagonal(self) -> Array:
        """The variance of each feature."""
        excess = np.einsum("ij,j,ij->i", self.axes, self.variances - self.rest, self.axes.conj())
        return self.scale**2 * (excess.real + self.rest)

    def rescaled(self, factors: Array) -> "FactoredGaussian":
        """The same location and correlations, with the standard deviations times `factors`."""
        return replace(self, scale=self.scale * factors)

    def log_likelihood(self, mean_distance: float) -> float:
        """The mean log-density of complete rows, given their mean squared Mahalanobis distance."""
        log_det = np.log(self.spectrum).sum() + 2 * np.log(self.scale).sum()
        if np.iscomplexobj(self.axes):
            return float(-(mean_distance + log_det + self.dimension * np.log(np.pi)))
        return float(-(mean_distance + log_det + self.dimension * np.log(2 * np.pi)) / 2)

    def distances(self, block: Matrix) -> Array:
        """The squared Mahalanobis distance of each row, over the cells that it has."""
        return self._marginal_distances(block)[0]

    def deviances(self, block: Matrix) -> Array:
        """For each row, the distance at which a complete row would have its density."""
        return np.add(*self._marginal_distances(block))

    def correlate(self, noise: Array) -> Array:
        """Give rows of real white noise this covariance."""
        along = noise @ self.axes * (np.sqrt(self.variances) - np.sqrt(self.rest))
        return (along @ self.axes.T + np.sqrt(self.rest) * noise) * self.scale

    def multiply(self, columns: Array) -> Array:
        """Multiply a (p, k) array by the covariance matrix."""
        scaled = columns * self.scale[:, None]
        along = (self.axes.conj().T @ scaled) * (self.variances - self.rest)[:, None]
        return (self.axes @ along + scaled * self.rest) * self.scale[:, None]

    def solve(self, columns: Array) -> Array:
        """Multiply a (p, k) array by the precision matrix."""
        scaled = columns / self.scale[:, None]
        along = (self.axes.conj().T @ scaled) * (1 / self.variances - 1 / self.rest)[:, None]
        return (self.axes @ along + scaled / self.rest) / self.scale[:, None]

    def _marginal_distances(self, block: Matrix) -> tuple[Array, Array]:
        """The distances, and what integrating out each row's missing cells adds to its deviance."""
        rows = dense(block, np.result_type(block.dtype, float)) - self.location
        rows /= self.scale
        missing, integrals = np.isnan(rows), np.zeros(len(rows))
        ragged = np.flatnonzero(missing.any(axis=1))
        rows[missing] = 0
        for gaps in np.unique(missing[ragged], axis=0) if len(ragged) else ():
            alike = ragged[np.all(missing[ragged] == gaps, axis=1)]
            # The precision's columns for these cells, but for a diagonal that meets only zeros.
            loadings = self.axes[gaps] * (1 / self.variances - 1 / self.rest)
            precision = loadings @ self.axes[gaps].T + np.eye(gaps.sum()) / self.rest
            pull = loadings @ (rows[alike] @ self.axes).T
            rows[np.ix_(alike, gaps)] = -np.linalg.solve(precision, pull).T
            log_scales = np.log(2 * np.pi * self.scale[gaps] ** 2).sum()
            integrals[alike] = np.linalg.slogdet(precision)[1] - log_scales
        along = np.abs(rows @ self.axes.conj()) ** 2
        distances = along @ (1 / self.variances)
        if len(self.variances) < self.dimension:
            outside = np.vecdot(rows, rows).real - along.sum(axis=1)
            distances += np.maximum(outside, 0) / self.rest
        return distances, integrals

    def _matrix(self, scale: Array, along_axes: Array, elsewhere: float) -> Array:
        require_square_matrix(len(scale), self.axes.itemsize)
        if len(along_axes) == self.dimension:
            elsewhere = 0
        # The differences share one sign. A product F·Fᴴ is exactly symmetric, at half the cost.
        excess = along_axes - elsewhere
        factor = self.axes * scale[:, None] * np.sqrt(np.abs(excess))
        matrix = factor @ factor.conj().T
        matrix *= np.sign(excess.sum())
        matrix[np.diag_indices_from(matrix)] += elsewhere * scale**2
        return matrix


def require_square_matrix(n_features: int, cell_bytes: int = 8) -> None:
    """Refuse a covariance matrix that would not fit in memory."""
    require_memory(
        cell_bytes * n_features**2,
        f"A covariance matrix of {n_features:,} × {n_features:,}",
        "Keep fewer columns, or use solve, mahalanobis and score in Python: they never form it.",
    )
