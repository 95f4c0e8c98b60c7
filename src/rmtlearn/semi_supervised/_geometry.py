"""What the rows say without their labels: a neighbor graph, and a kernel ridge over all rows."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from rmtlearn._core.data.blocks import map_rows, sample_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.linalg.kernels import Kernel
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.system import FeatureSystem, RidgeSystem, factorize, whitened
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.semi_supervised._graph import angle_weights, neighbor_weights

# Past this many rows, the kernel is taken to some landmarks only.
_EXACT_ROWS, _LANDMARKS = 4000, 1500
# The kernel at a typical distance is exp(−reach): nearly linear on few rows, local on many.
_WIDE_REACH, _NARROW_REACH, _ROWS_FOR_NARROW = 0.5, 2.0, 1000
# The ridge on guessed labels, as a share of the kernel's variance.
_RIDGE = 0.2
# Later principal axes are mostly noise, which hides the true neighbors.
_MAX_AXES = 50
# The subspace iteration that finds the axes: its spare columns, and its passes.
_SPARE_AXES, _PASSES = 10, 3
# A smaller share of a variance is rounding error, which scaling would blow up.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Geometry:
    """The smoother is a ridge on `kernel`: exact, or on Nyström's features, whitened by `factor`.

    `points` are the rows on their leading axes, or the rows themselves if they have few features.
    """

    rows: Matrix
    points: Matrix
    typical_distance: float
    graph: sparse.csr_array
    smoother: RidgeSystem | FeatureSystem
    kernel: Kernel
    factor: Array | None = None

    @classmethod
    def of(cls, rows: Matrix, row_weights: Array, rng: np.random.Generator) -> "Geometry":
        n_rows = rows.shape[0]
        exact = n_rows <= _EXACT_ROWS
        require_memory(4 * n_rows * _LANDMARKS, "The kernel", "Fit on fewer unlabeled rows.")
        progress(f"Finding the neighbors of {n_rows:,} rows")
        landmarks = rows if exact else rows[sample_rows(n_rows, _LANDMARKS, rng)]
        distances = squared_distances(landmarks)
        typical = _typical(distances, rng)
        points, weights = _neighbors(rows, landmarks, distances, rng)

        progress("Factorizing the kernel")
        reach = max(_NARROW_REACH * min(n_rows / _ROWS_FOR_NARROW, 1) ** 0.5, _WIDE_REACH)
        ridge = _RIDGE * (1 - np.exp(-reach))
        kernel, graph = Kernel(landmarks, reach / typical), weights + weights.T
        if exact:
            gram = np.exp(np.multiply(distances, -kernel.gamma, out=distances), out=distances)
            system = RidgeSystem.of(gram, ridge / row_weights, overwrite=True)
            return cls(rows, points, typical, graph, system, kernel)
        factor = factorize(kernel.penalty(), 0)
        features = map_rows(lambda block: whitened(factor, kernel(block)), rows, width=_LANDMARKS)
        return cls(
            rows,
            points,
            typical,
            graph,
            FeatureSystem(features, ridge, row_weights),
            kernel,
            factor,
        )

    def dual_solution(self, targets: Array) -> tuple[Array, Array]:
        """The smoother's coefficients on the columns of `kernel`, and its intercepts."""
        coefficients, intercepts = self.smoother.solve(targets)
        if self.factor is None:
            return coefficients.astype(float), intercepts
        factor = self.factor.astype(float)
        return linalg.solve_triangular(factor, coefficients, lower=True, trans="T"), intercepts

    @property
    def width(self) -> int:
        """The number of rows that a new one is compared with."""
        return (self.rows if self.has_few_features else self.kernel.landmarks).shape[0]

    @property
    def has_few_features(self) -> bool:
        return self.rows.shape[1] < FEW_FEATURES


def _typical(distances: Array, rng: np.random.Generator) -> float:
    """The median of the distances that are not 0, from twenty of the rows."""
    some = distances[sample_rows(len(distances), 20, rng)]
    if not some.any():
        raise ValueError("All rows of X are equal, so nothing tells the classes apart.")
    return float(np.median(some[some > 0]))


def _neighbors(
    rows: Matrix, landmarks: Matrix, distances: Array, rng: np.random.Generator
) -> tuple[Matrix, sparse.csr_array]:
    """The points, and the weights from each row to its neighbors.

    Neighbors are sought on the leading axes and, where all distances are at hand, on all features.
    """
    if rows.shape[1] < FEW_FEATURES:
        return rows, neighbor_weights(rows)
    axes, center = _leading_axes(distances, rng), distances.mean(axis=0)
    if landmarks is rows:
        products = distances @ axes
    else:
        products = map_rows(
            lambda block: squared_distances(block, landmarks) @ axes, rows, width=len(axes)
        )
    points = unit_rows(center @ axes - products)
    weights = angle_weights(lambda block: -points[block] @ points.T, len(points))
    return points, weights + _weights_on_all_features(distances) if landmarks is rows else weights


def _weights_on_all_features(distances: Array) -> sparse.csr_array:
    """Angles are seen from the mean row, which keeps rows near it from being everyone's hub."""
    means = distances.mean(axis=0)
    squares = np.maximum(means - means.mean() / 2, _ROUNDING * means.mean())
    inverse = (2 * squares) ** -0.5

    def opposites(block: slice) -> Array:
        return (distances[block] - squares[block, None] - squares) * inverse * inverse[block, None]

    return angle_weights(opposites, len(distances))


def _leading_axes(distances: Array, rng: np.random.Generator) -> Array:
    """A matrix that takes squared distances to principal coordinates, up to a shift and a sign.

    Each coordinate is scaled to the root of its spread, so that the first few do not decide alone.
    """

    def times_gram(columns: Array) -> Array:
        product = distances @ (columns - columns.mean(axis=0))
        return product.mean(axis=0) - product

    rank = min(_MAX_AXES, max(len(distances) // 3, 2))
    basis = rng.standard_normal((len(distances), rank + _SPARE_AXES), np.float32)
    for _ in range(_PASSES):
        basis = linalg.qr(times_gram(basis), mode="economic", check_finite=False)[0]
    variances, rotation = np.linalg.eigh(basis.T @ times_gram(basis))
    kept = np.flatnonzero(variances > _ROUNDING * variances[-1])[-rank:]
    axes = basis @ (rotation[:, kept] * variances[kept] ** -0.75)
    return axes - axes.mean(axis=0)
