"""The test of "these rows are one Gaussian cloud", whatever its covariance.

For one Gaussian, the eigenvectors of the centered Gram matrix are uniformly random and independent
of its eigenvalues. Drawing new ones gives data with the same sample covariance and no clusters.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import linalg, special

from rmtlearn._core.linalg.neighbors import nearest_neighbors
from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.coordinates import Principal
from rmtlearn.cluster._adaptive.splitting import split_scores

MIN_TESTABLE_ROWS = 8
# (rows, null draws). Most real data are settled by the first, cheap look.
MOST_TESTED_ROWS = 600
_LOOKS = ((100, 13), (MOST_TESTED_ROWS, 19))
# The first look spends this share of the level, and the second the rest.
_FIRST_LOOK_SHARE = 0.1
# It settles the matter only if it is this far under the level, so that no p-value just scrapes by.
_DECISIVE = 0.2
# Draws are shuffles of one random basis, as long as that leaves their leading vectors different.
_VECTORS_PER_SHUFFLE = 12
_MAX_PAIRED_ROWS = 300
_N_COMPONENTS = 3


def gaussian_p_value(rows: Matrix, significance: float, rng: np.random.Generator) -> float:
    """The p-value of the hypothesis that the rows are draws of a single Gaussian."""
    n = rows.shape[0]
    if n < MIN_TESTABLE_ROWS:
        return 1.0
    order = rng.permutation(n)
    (few, few_draws), (many, many_draws) = _LOOKS
    early = _look(rows[order[:few]], few_draws, rng) / _FIRST_LOOK_SHARE if n > few else 1.0
    if early < significance * _DECISIVE:
        return early
    return min(1.0, early, _look(rows[order[:many]], many_draws, rng) / (1 - _FIRST_LOOK_SHARE))


def _look(rows: Matrix, n_draws: int, rng: np.random.Generator) -> float:
    principal = Principal.of(rows)
    lengths = np.sqrt(principal.eigenvalues / principal.eigenvalues[0])
    n, rank = principal.scores.shape
    drawn = islice(_random_scores(n, rank, rng), n_draws)
    clouds = [scores * lengths for scores in (principal.scores, *drawn)]
    statistics = np.column_stack([list(map(_crowding, clouds)), _splitting(clouds)])
    seen, null = statistics[0], statistics[1:]
    spread = null.std(axis=0, ddof=1) * np.sqrt(1 + 1 / n_draws)
    excess = (seen - null.mean(axis=0)) / np.maximum(spread, 1e-6)
    # The statistics have longer tails than a Gaussian; halving the degrees of freedom covers that.
    return float(len(seen) * special.stdtr((n_draws - 1) / 2, -excess.max()))


def _random_scores(n: int, rank: int, rng: np.random.Generator) -> Iterator[Array]:
    """Yield uniformly random (n, rank) matrices of orthonormal columns that sum to zero."""
    width = min(n - 1, rank * _LOOKS[-1][1])
    while True:
        gaussian = rng.standard_normal((n, width), dtype=np.float32)
        basis, triangle = linalg.qr(gaussian - gaussian.mean(axis=0), mode="economic")
        basis *= np.sign(np.diag(triangle))
        for _ in range(max(1, width // _VECTORS_PER_SHUFFLE)):
            yield basis[:, rng.permutation(width)[:rank]]


def _crowding(cloud: Array) -> tuple[float, float]:
    """How near the nearest neighbors are, and how often rows share a direction."""
    points = cloud[:_MAX_PAIRED_ROWS]
    units = unit_rows(points)
    cosines = units @ units.T
    np.fill_diagonal(cosines, -1)
    if cloud.shape[1] < FEW_FEATURES:
        nearest = nearest_neighbors(points.astype(np.float64), 1)[1]
    else:
        nearest = np.maximum(2 - 2 * cosines.max(axis=1), 0)
    # Centered rows lean apart by 1/(n − 1); the ratio ignores how much the row lengths vary.
    cosines += 1 / (len(cloud) - 1)
    np.fill_diagonal(cosines, 0)
    squares = np.square(cosines, out=cosines)
    kurtosis = float(np.vdot(squares, squares)) / float(squares.sum()) ** 2
    return -np.log(np.sqrt(nearest).mean() + 1e-12), np.log(kurtosis) * (cloud.shape[1] > 1)


def _splitting(clouds: list[Array]) -> Array:
    """For each cloud, the best gap in its leading components, and the gap in its row lengths."""
    leading = np.hstack([cloud[:, :_N_COMPONENTS] for cloud in clouds])
    lengths = np.column_stack([np.einsum("ij,ij->i", cloud, cloud) for cloud in clouds])
    best = split_scores(leading).reshape(len(clouds), -1).max(axis=1)
    return np.column_stack([best, split_scores(np.log(lengths + 1e-12))])
