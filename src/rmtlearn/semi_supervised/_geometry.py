"""What the rows say without their labels: a neighbour graph, and a kernel ridge over all rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from rmtlearn._core.blocks import map_rows, sample_rows
from rmtlearn._core.memory import require_memory
from rmtlearn._core.messages import progress
from rmtlearn._core.neighbours import squared_distances
from rmtlearn._core.nystrom import Nystrom
from rmtlearn._core.ridge import RidgeSystem, centre_kernel
from rmtlearn._core.rows import unit_rows
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.semi_supervised._graph import angle_weights, neighbour_weights
from rmtlearn.semi_supervised._smoother import FeatureSmoother
from rmtlearn.semi_supervised._view import FEW_FEATURES

# Past this many rows, the kernel is taken to some landmarks only.
_EXACT_ROWS, _LANDMARKS = 4000, 1500
# The kernel at a typical distance is exp(−reach): nearly linear on few rows, local on many.
WIDE_REACH, _NARROW_REACH, _ROWS_FOR_NARROW = 0.5, 2.0, 1000
# The ridge on guessed labels, as a share of the kernel's variance.
_RIDGE = 0.2
# Later principal axes are mostly noise, which hides the true neighbours.
_MAX_AXES = 50
# The subspace iteration that finds the axes: its spare columns, and its passes.
_SPARE_AXES, _PASSES = 10, 3


@dataclass(frozen=True)
class Geometry:
    """`expand` turns rows into what the smoother's coefficients multiply.

    `points` are the rows on their leading axes, or the rows themselves if they have few features.
    """

    rows: Matrix
    points: Matrix
    typical_distance: float
    graph: sparse.csr_array
    smoother: RidgeSystem | FeatureSmoother
    expand: Callable[[Matrix], Array]

    @classmethod
    def of(cls, rows: Matrix, rng: np.random.Generator) -> "Geometry":
        n_rows = rows.shape[0]
        exact = n_rows <= _EXACT_ROWS
        require_memory(4 * n_rows * _LANDMARKS, "The kernel", "Fit on fewer unlabelled rows.")
        progress(f"Finding the neighbours of {n_rows:,} rows")
        landmarks = rows if exact else rows[sample_rows(n_rows, _LANDMARKS, rng)]
        distances = squared_distances(landmarks)
        typical = _typical(distances)
        points, weights = _neighbours(rows, landmarks, distances, rng)

        progress("Factorising the kernel")
        reach = max(_NARROW_REACH * min(n_rows / _ROWS_FOR_NARROW, 1) ** 0.5, WIDE_REACH)
        ridge = _RIDGE * (1 - np.exp(-reach))
        nystrom, graph = Nystrom(landmarks, reach / typical), weights + weights.T
        if exact:
            kernel = np.exp(np.multiply(distances, -nystrom.gamma, out=distances), out=distances)
            system = RidgeSystem.of(kernel, ridge, overwrite=True)
            return cls(rows, points, typical, graph, system, nystrom.columns)
        smoother = FeatureSmoother(nystrom.features(rows), ridge)
        return cls(rows, points, typical, graph, smoother, nystrom.features)

    @property
    def has_few_features(self) -> bool:
        return self.rows.shape[1] < FEW_FEATURES


def _typical(distances: Array) -> float:
    """The median of the distances that are not 0, from twenty of the rows."""
    some = distances[:: -(-len(distances) // 20)]
    if not some.any():
        raise ValueError("All rows of X are equal, so nothing tells the classes apart.")
    return float(np.median(some[some > 0]))


def _neighbours(
    rows: Matrix, landmarks: Matrix, distances: Array, rng: np.random.Generator
) -> tuple[Matrix, sparse.csr_array]:
    """The points, and the weights from each row to its neighbours.

    Neighbours are sought on the leading axes and, where all distances are at hand, on all features.
    """
    if rows.shape[1] < FEW_FEATURES:
        return rows, neighbour_weights(rows)
    gram = centre_kernel(distances)
    gram *= -0.5
    axes = _leading_axes(gram, rng)
    if landmarks is rows:
        points = unit_rows(gram @ axes)
        return points, neighbour_weights(points) + angle_weights(gram)
    centre = distances.mean(axis=0)
    points = map_rows(
        lambda block: unit_rows((centre - squared_distances(block, landmarks)) @ axes),
        rows,
        width=len(distances),
    )
    return points, neighbour_weights(points)


def _leading_axes(gram: Array, rng: np.random.Generator) -> Array:
    """A matrix that takes rows of the Gram matrix to principal coordinates.

    Each coordinate is scaled to the root of its spread, so that the first few do not decide alone.
    """
    rank = min(_MAX_AXES, max(len(gram) // 3, 2))
    basis = rng.standard_normal((len(gram), rank + _SPARE_AXES), np.float32)
    for _ in range(_PASSES):
        basis = linalg.qr(gram @ basis, mode="economic", check_finite=False)[0]
    variances, rotation = np.linalg.eigh(basis.T @ (gram @ basis))
    # Axes at the level of rounding error would be blown up to pure noise.
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[-rank:]
    axes = basis @ (rotation[:, kept] * variances[kept] ** -0.75)
    return axes - axes.mean(axis=0)
