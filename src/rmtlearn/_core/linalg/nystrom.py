"""A Gaussian kernel on many rows, through its columns at a few landmark rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from rmtlearn._core.data.blocks import map_rows
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.typing import Array, Matrix

_Distances = Callable[[Matrix, Matrix | None], Array]


def gaussian_kernel(
    rows: Matrix, others: Matrix | None, gamma: float, distances: _Distances = squared_distances
) -> Array:
    """exp(−gamma·‖row − other‖²) for float rows, built in one array. Center dense rows first."""
    kernel = distances(rows, others)
    kernel *= -gamma
    return np.exp(kernel, out=kernel)


@dataclass(frozen=True)
class Nystrom:
    """The approximation K ≈ K_nm·K_mm⁻¹·K_mn, in the precision of the landmarks.

    For a ridge, either regress on `features`, or, which saves a product with every row, on
    `columns` with `penalty` (see `StreamedRidge`).
    """

    landmarks: Matrix
    gamma: float
    distances: _Distances = squared_distances

    def columns(self, block: Matrix) -> Array:
        """K_nm for one block of rows."""
        return gaussian_kernel(block, self.landmarks, self.gamma, self.distances)

    def penalty(self) -> Array:
        """K_mm, with the least jitter that outweighs its rounding errors."""
        kernel = gaussian_kernel(self.landmarks, None, self.gamma, self.distances)
        size, precision = len(kernel), np.finfo(kernel.dtype).eps
        kernel[np.diag_indices(size)] += max(size * precision, np.sqrt(precision))
        return kernel

    def features(self, X: Matrix) -> Matrix:
        """Rows whose inner products approximate the kernel, (n, m); block by block."""
        return map_rows(self._block_features, X, width=self.landmarks.shape[0])

    @cached_property
    def _factor(self) -> Array:
        return linalg.cholesky(self.penalty(), lower=True, check_finite=False)

    def _block_features(self, block: Matrix) -> Array:
        columns = self.columns(block).T
        return linalg.solve_triangular(self._factor, columns, lower=True, check_finite=False).T
