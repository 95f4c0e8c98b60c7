"""Counts, put on a log scale and at one depth."""

import numpy as np

from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array
from rmtlearn.feature_selection._design import Design
from rmtlearn.feature_selection._significance import MANY_FEATURES

# Genotypes, ratings and pixels pile up at their largest value, and counts have none.
_MOST_AT_THE_TOP = 1e-3
# Under this mean, the ratio of two counts takes too few values to have a useful median.
_WELL_COUNTED = 10
# Depths that differ this much with the target bias the logarithms of small counts.
_UNEVEN_DEPTH = 2.0


def are_counts(X: Array) -> bool:
    """Whether a wide table holds only whole numbers from 0, with no ceiling."""
    if X.shape[1] < MANY_FEATURES or np.any(X[0] % 1 > 0) or np.any((X < 0) | (X % 1 > 0)):
        return False
    at_the_top = np.count_nonzero(np.max(X, initial=0, where=~np.isnan(X)) == X)
    return bool(at_the_top <= max(2, _MOST_AT_THE_TOP * np.count_nonzero(X > 0)) and np.any(X > 2))


def size_factors(counts: Array) -> Array:
    """Each row's depth over the typical one, or NaN if it has no count.

    That is its median ratio to the other rows (Anders and Huber 2010), which a few large features
    do not sway. Sparse counts have too few features for that, and go by their totals.
    """
    if np.any(counts < 0):
        raise ValueError(f"Counts cannot be negative, and X has {np.nanmin(counts):g}.")
    present = ~np.isnan(counts)
    means = np.nansum(counts, axis=0) / np.maximum(present.sum(axis=0), 1)
    common = (counts > 0).all(axis=0) & (means >= _WELL_COUNTED)
    if common.sum() >= MANY_FEATURES:
        logs = np.log(counts[:, common])
        sizes = np.exp(np.median(logs - logs.mean(axis=0), axis=1))
    else:
        sizes = np.nansum(counts, axis=1) / np.maximum(present @ means, 1e-300)
    counted = sizes > 0
    if not counted.any():
        raise ValueError("Every count in X is 0.")
    return np.where(counted, sizes, np.nan) / np.exp(np.log(sizes[counted]).mean())


def caution_if_depth_follows_target(sizes: Array, design: Design) -> None:
    """Dividing by the depth evens out large counts, but a shallow row still has more zeros."""
    logs = np.nan_to_num(design.averaged(np.log(sizes)[:, None])[:, 0])
    directions = design.basis[:, -design.contrasts.shape[1] :]
    ratio = np.exp(np.ptp(directions @ (directions.T @ logs)))
    if ratio > _UNEVEN_DEPTH:
        caution(
            f"The depth of the rows differs {ratio:.1f}-fold with the target. Features with small "
            "counts may be found for that reason alone; trust those with large counts, or adjust "
            "for the logarithm of the depth."
        )
