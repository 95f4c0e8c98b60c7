"""The kernel matrix of some rows, for each way of naming a kernel."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.models.activations import ACTIVATIONS, get_activation
from rmtlearn._core.models.kernel_functions import evaluate
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array, Matrix

KERNEL_TYPES = ("distance", "inner_product", "activation")


def kernel_matrix(
    rows: Matrix, kernel: Any, kernel_type: str, gamma: float, rescale: bool
) -> Array:
    """Apply `kernel` to every pair of rows; see `KernelSpectralClustering` for the arguments."""
    inner = _inner_products(rows, rescale)
    if isinstance(kernel, str) and kernel == "rbf":
        return np.exp(-gamma * _distances(inner))
    if isinstance(kernel, str) and kernel not in ACTIVATIONS:
        names = ", ".join(map(repr, ["rbf", "precomputed", *ACTIVATIONS]))
        raise ValueError(f"kernel must be {names}, a function or (f, f′, f″); got {kernel!r}.")
    is_named = isinstance(kernel[0] if isinstance(kernel, tuple | list) else kernel, str)
    if is_named or kernel_type == "activation":
        matrix = get_activation(kernel).gram(inner)
    elif kernel_type == "inner_product":
        matrix = evaluate(kernel, 0, inner)
    else:
        distances = _distances(inner)
        matrix = evaluate(kernel, distances.sum() / (distances.size - len(distances)), distances)
    if matrix.shape != inner.shape or not np.isfinite(matrix).all():
        raise ValueError("The kernel must give a finite number for every pair of rows.")
    return matrix


def _inner_products(rows: Matrix, rescale: bool) -> Array:
    """xᵀz/p for each pair; if `rescale`, of the rows centered and at a mean variance of 1."""
    if rescale and not sparse.issparse(rows):
        rows = rows - rows.mean(axis=0)
    inner = safe_sparse_dot(rows, rows.T, dense_output=True) / rows.shape[1]
    if not rescale:
        return inner
    inner = center_kernel(inner)
    return inner / np.diag(inner).mean()


def _distances(inner: Array) -> Array:
    squares = np.diag(inner)
    return np.maximum(squares[:, None] + squares - 2 * inner, 0)
