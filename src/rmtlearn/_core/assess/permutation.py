"""The permutation test of "the features say nothing about the targets"."""

from collections.abc import Iterable

import numpy as np

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.typing import Array

SIGNIFICANCE = 0.05
_N_ORDERS = 200  # the true order and 199 shuffles
SMALLEST_P_VALUE = 1 / _N_ORDERS
# In units of the trace: from a difference of class means to nearly no penalty.
_TESTED_RIDGES = np.array([1, 0.1, 0.01, 0.001])
# Twice the log of a likelihood ratio. Chance gives about 1, and the best of 1,000 settings 11.
_OVERWHELMING_EVIDENCE = 30


def is_overwhelming(explained: float, n_independent: int) -> bool:
    """Whether left-out predictions explain so much of the variance that no shuffle could."""
    return 1 - explained <= np.exp(-_OVERWHELMING_EVIDENCE / max(n_independent - 2, 1))


def permutation_p_value(
    paths: Iterable[RidgePath],
    targets: Array,
    rng: np.random.Generator,
    groups: Array | None = None,
    columns: Array | None = None,
) -> float:
    """The share of orders of the targets (n, k) that some ridge on some path fits as well.

    The kernels must have been chosen without the targets. The statistic is tr(YᵀHY), H being the
    hat matrix; each is standardized over the orders, and the largest counts. Standardized
    `columns` add the best fit by any one of them, which finds a few telling ones among thousands.
    """
    values, sources = _shuffles(targets, groups, rng)
    fits = [_fits(path, values, sources) for path in paths]
    if columns is not None:
        fits.append(_best_column_fits(columns, values, sources))
    # The cube root evens out the tails, or a statistic of few degrees of freedom drowns the others.
    roots = np.cbrt(np.hstack(fits))
    # The floor keeps a statistic that no order changes from turning its rounding into evidence.
    spread = roots.std(axis=0) + 1e-3 * np.abs(roots).max(axis=0) + np.finfo(float).tiny
    strongest = ((roots - roots.mean(axis=0)) / spread).max(axis=1)
    return float(np.mean(strongest >= strongest[0] - 1e-3))


def _shuffles(
    targets: Array, groups: Array | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return values, and for each order (the true one first) the value that each row takes.

    Targets that differ mostly between groups move as whole groups; others move within their group.
    """
    groups = np.arange(len(targets)) if groups is None else np.unique_inverse(groups)[1]
    sizes = np.bincount(groups)
    means = np.zeros((len(sizes), targets.shape[1]))
    np.add.at(means, groups, targets / sizes[groups, None])
    if np.var(targets - means[groups], axis=0).sum() <= np.var(means[groups], axis=0).sum():
        orders = np.tile(np.arange(len(sizes)), (_N_ORDERS, 1))
        orders[1:] = rng.permuted(orders[1:], axis=1)
        return means, orders[:, groups]
    noise = rng.random((_N_ORDERS, len(targets)))
    noise[0] = np.arange(len(targets)) / len(targets)
    orders = np.argsort(groups + noise, axis=1)
    return targets, orders[:, np.argsort(orders[0])]


def _best_column_fits(columns: Array, values: Array, sources: Array) -> Array:
    """For each order, the largest ‖xᵀY‖²/tr(YᵀY) of a centered column x."""
    columns = (columns - columns.mean(axis=0)).astype(np.float32)
    outputs = (values - values.mean(axis=0)).T
    outputs = (outputs / (np.abs(outputs).max() or 1)).astype(np.float32)
    energies, totals = np.zeros((len(sources), columns.shape[1]), np.float32), np.finfo(float).tiny
    for output in outputs:
        energies += np.square(output[sources] @ columns)
        totals += output[sources].var(axis=1, dtype=float)
    return (energies.max(axis=1) / totals)[:, None]


def _fits(path: RidgePath, values: Array, sources: Array) -> Array:
    """tr(YᵀHY)/tr(YᵀY) for each order and tested ridge."""
    hats = path.eigenvalues[:, None] / (
        path.eigenvalues[:, None] + (path.trace or 1) * _TESTED_RIDGES
    )
    n, k = sources.shape[1], values.shape[1]
    columns = (values - values.mean(axis=0)).T
    columns = (columns / (np.abs(columns).max() or 1)).astype(path.vectors.dtype)
    fits = []
    for batch in row_slices(len(sources), n * k):
        shuffled = columns[:, sources[batch]]
        shuffled -= shuffled.mean(axis=2, keepdims=True)
        energies = np.square(shuffled.reshape(-1, n) @ path.vectors) @ hats
        totals = np.square(shuffled).sum(axis=(0, 2), dtype=float) + np.finfo(float).tiny
        fits.append(energies.reshape(k, len(totals), -1).sum(axis=0) / totals[:, None])
    return np.vstack(fits)
