"""Residuals of refits without a row or a group, from those of the fit on all rows."""

from collections.abc import Callable, Iterator

import numpy as np

from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array


def leave_out(residuals: Array, hat_factor: Array, groups: Array | None = None) -> Array:
    """Left-out residuals of a fit whose hat matrix is W·Wᵀ, W being `hat_factor`."""
    if groups is None:
        floor = np.finfo(hat_factor.dtype).eps
        return residuals / np.maximum(1 - squared_norms(hat_factor), floor)[:, None]
    result = np.empty_like(residuals)
    for rows in _rows_by_group_size(groups):
        factor, width = hat_factor[rows], hat_factor.shape[1]
        if rows.shape[1] <= width:
            result[rows] = np.linalg.solve(np.eye(rows.shape[1]) - grams(factor), residuals[rows])
        else:  # Woodbury's identity keeps the system as small as the number of features
            inner = np.linalg.solve(np.eye(width) - grams(factor.mT), factor.mT @ residuals[rows])
            result[rows] = residuals[rows] + factor @ inner
    return result


def solve_groups(residuals: Array, groups: Array, blocks: Callable[[Array], Array]) -> Array:
    """M_GG⁻¹·residuals_G for every group G, where `blocks` gives M_GG for a stack of groups."""
    result = np.empty_like(residuals)
    for rows in _rows_by_group_size(groups):
        result[rows] = np.linalg.solve(blocks(rows), residuals[rows])
    return result


def _rows_by_group_size(groups: Array) -> Iterator[Array]:
    """Yield, for each size, the row numbers of the groups of that size: one group a line."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return (order[sizes == size].reshape(-1, size) for size in np.unique(sizes))


def grams(stack: Array) -> Array:
    """The Gram matrix of each matrix in a stack."""
    return stack @ stack.mT
