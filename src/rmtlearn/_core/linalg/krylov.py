"""Leading eigenpairs of a matrix that is only seen through products, each of which is a pass."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.typing import Array

# Wider blocks take fewer passes, but leave the processor's cache.
_BLOCK = 16
# An eigenvalue a tenth above the edge of the noise takes about eight steps to come out of it.
_FEWEST_STEPS, _MOST_STEPS = 9, 40
_SETTLED = 1e-3
# The products may be in single precision.
_ROUNDING = 1e-5


def leading_eigenpairs(
    multiply: Callable[[Array], Array], support: Array, count: Callable[[Array], int]
) -> tuple[Array, Array]:
    """Block Lanczos on a positive semi-definite matrix that is 0 outside the mask `support`.

    It stops once the first `count(eigenvalues)` have settled. It returns all the eigenvalues that
    it reached, descending, and the vectors of those first ones. The others are lower bounds.
    """
    start = np.random.default_rng(0).standard_normal((len(support), min(_BLOCK, support.sum())))
    basis = block = _orthonormal(start * support[:, None], 0.0)
    projected, values = np.empty((0, 0)), np.empty(0)
    for step in range(1, _MOST_STEPS + 1):
        image = multiply(block)
        overlaps = basis.T @ image
        projected = np.pad(projected, (0, block.shape[1]))
        projected[-block.shape[1] :] = overlaps.T
        before, values = values, linalg.eigvalsh(projected, lower=True)[::-1]
        wanted = count(values)
        if step == _MOST_STEPS or (
            step >= _FEWEST_STEPS
            and wanted <= len(before)
            and np.allclose(values[:wanted], before[:wanted], rtol=_SETTLED)
        ):
            break
        image -= basis @ overlaps
        block = _orthonormal(image - basis @ (basis.T @ image), _ROUNDING * values[0])
        if not block.shape[1]:
            break
        basis = np.hstack([basis, block])
    values = values[values > _ROUNDING * values[0]]
    symmetric = projected + np.tril(projected, -1).T - np.triu(projected, 1)
    vectors = basis @ top_eigenpairs(symmetric, min(wanted, len(values)))[1]
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return values, vectors * np.sign(largest)


def _orthonormal(columns: Array, least: float) -> Array:
    """A basis for the directions in which the columns reach further than `least`."""
    squares, rotation = linalg.eigh(columns.T @ columns)
    kept = squares > max(least**2, 1e-12 * squares[-1])
    return columns @ (rotation[:, kept] / np.sqrt(squares[kept]))
