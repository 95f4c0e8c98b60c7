"""Kernels between rows and some landmark rows, and Nyström's approximation from them."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class Kernel:
    """Maps float rows to their kernel with each landmark, in the higher of the two precisions.

    "gaussian" is exp(−gamma·‖x − z‖²), "even" is exp(−gamma·(1 − (xᵀz)²)) for rows of length 1,
    "matern" is `matern` of gamma·‖x − z‖², and "linear" is gamma·xᵀz. Center dense rows first.

    With fewer landmarks than rows, K ≈ K_nm·K_mm⁻¹·K_mn: regress on these columns, with `penalty`
    (see `StreamedRidge`).
    """

    landmarks: Matrix
    gamma: float
    kind: str = "gaussian"

    def __call__(self, block: Matrix) -> Array:
        precision = np.result_type(block.dtype, self.landmarks.dtype)
        return self._between(*(m.astype(precision, copy=False) for m in (block, self.landmarks)))

    def gram(self) -> Array:
        """K_mm, built in one array."""
        return self._between(self.landmarks, self.landmarks)

    def penalty(self) -> Array:
        """K_mm, with the least jitter that outweighs its rounding errors."""
        kernel = self.gram()
        size, precision = len(kernel), np.finfo(kernel.dtype).eps
        jitter = max(size * precision, np.sqrt(precision)) * kernel.diagonal().mean()
        kernel[np.diag_indices(size)] += jitter
        return kernel

    def _between(self, rows: Matrix, others: Matrix) -> Array:
        if self.kind == "linear":
            kernel = safe_sparse_dot(rows, others.T, dense_output=True)
            kernel *= self.gamma
            return kernel
        kernel = kernel_distances(self.kind, rows, others)
        if self.kind == "matern":
            kernel *= self.gamma
            return matern(kernel)
        kernel *= -self.gamma
        return np.exp(kernel, out=kernel)


def matern(distances: Array) -> Array:
    """(1 + r)·exp(−r), the Matérn kernel of order 3/2, written over the squared distances r²."""
    for rows in row_slices(*distances.shape):
        block = distances[rows]
        decay = np.negative(np.sqrt(block, out=block))
        block += 1
        block *= np.exp(decay, out=decay)
    return distances


def kernel_distances(kind: str, rows: Matrix, others: Matrix | None = None) -> Array:
    """The squared distances that a kernel of this kind depends on."""
    if kind != "even":
        return squared_distances(rows, others)
    others = rows if others is None else others
    distances = rows @ others.T
    np.subtract(1, np.square(distances, out=distances), out=distances)
    if others is rows:
        np.fill_diagonal(distances, 0)
    return np.maximum(distances, 0, out=distances)
