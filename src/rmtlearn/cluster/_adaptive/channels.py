"""Coordinates for classes that differ in something other than direction.

In high dimension a kernel sees three things: the means, the traces of the covariances, and their
shapes. Directions carry the first. Here are the other two, and the level along the mean row, which
is the one difference in means that directions cannot see.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import eigsh

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.coordinates import (
    Principal,
    centered_products,
    centered_squares,
    column_means,
)
from rmtlearn.cluster._adaptive.splitting import split_scores

_NAMES = ("level", "spread", "shape", "shape", "shape")
# Shapes of smooth signals lie on a ring, and a ring's coordinate has this gap with no groups in it.
# That takes two directions which hold a good share of the variance.
_RING_GAP, _RING_SHARE = 0.56, 0.15
_SYMMETRY_ROWS = 300
# Signals around a common mean score above 0.84; images and text stay below 0.75.
_SYMMETRY_THRESHOLD = 0.8
# A coordinate is news if the leading directions explain less of it than this, beyond chance.
_MAX_EXPLAINED = 0.3
_MAX_EXPLAINING_DIRECTIONS = 20
# A coordinate is weighted by exp(gap), which is capped so that one cannot drown the others.
_MAX_WEIGHTED_GAP = 2.0
# Clipping each end keeps an outlier, such as a row of zeros, from taking a cluster for itself.
_CLIPPED_SHARE = 0.02
_MIN_LANCZOS_ROWS = 300
_TINY = 1e-30
# In single precision, cosines and log-lengths that differ by less than this are equal.
_ROUNDING = 1e-5


def is_symmetric(rows: Matrix, rng: np.random.Generator) -> bool:
    """Whether centered rows have near opposites as often as near copies.

    Gaussian classes, and any classes that share a mean, do.
    """
    some = rows[rng.permutation(rows.shape[0])[:_SYMMETRY_ROWS]]
    cosines = _cosines(some, some, column_means(some))
    np.fill_diagonal(cosines, 0)
    to_copy, to_opposite = 1 - cosines.max(axis=1), 1 + cosines.min(axis=1)
    return bool(to_copy.mean() > _SYMMETRY_THRESHOLD * to_opposite.mean())


@dataclass(frozen=True)
class Shapes:
    """Extends the eigenvectors of the squared cosines to new rows (Nyström's formula)."""

    rows: Matrix
    weights: Array
    offsets: Array

    @classmethod
    def of(cls, rows: Matrix, mean: Array, count: int) -> tuple["Shapes", Array]:
        """Return the map, and the shape coordinates of `rows` themselves."""
        kernel = _cosines(rows, rows, mean)
        kernel **= 2
        np.fill_diagonal(kernel, 0)
        row_means = kernel.sum(axis=1) / (len(kernel) - 1)
        np.fill_diagonal(kernel, row_means)  # the true diagonal of 1 is noise to the eigenvectors
        values, vectors = _leading_eigenpairs(center_kernel(kernel), count)
        vectors = vectors * (values > _ROUNDING)
        weights = vectors / np.maximum(values, _ROUNDING)
        return cls(rows, weights, row_means @ weights), vectors

    def __call__(self, rows: Matrix, mean: Array) -> Array:
        return _cosines(rows, self.rows, mean) ** 2 @ self.weights - self.offsets


@dataclass(frozen=True)
class Channels:
    """Maps a stabilized row to its admitted coordinates, each weighted by how clearly it splits."""

    mean: Array
    shapes: Shapes | None
    directions: Project
    columns: Array
    bounds: Array
    weights: Array

    def __call__(self, rows: Matrix) -> Array:
        shapes = np.zeros((rows.shape[0], len(_NAMES) - 2))
        if self.shapes is not None:
            shapes = self.shapes(rows, self.mean)
        every = np.hstack(
            [_level_and_spread(rows, self.mean), shapes, self.directions(unit_rows(rows))]
        )
        return self.weighted(every[:, self.columns])

    def weighted(self, coordinates: Array) -> Array:
        return np.clip(coordinates, *self.bounds) * self.weights

    @property
    def direction_columns(self) -> Array:
        """The principal directions among the admitted coordinates, of which they are the last."""
        return self.columns[self.columns >= len(_NAMES)] - len(_NAMES)

    @property
    def names(self) -> list[str]:
        named = (_NAMES[column] if column < len(_NAMES) else "mean" for column in self.columns)
        return list(dict.fromkeys("mean" if name == "level" else name for name in named))


def admit_channels(
    rows: Matrix, directions: Principal, n_clusters: int
) -> tuple[Channels, Array] | None:
    """Return the coordinates that split better than the directions do, if there are any.

    `rows` are stabilized. The result is the map for new rows, and the admitted coordinates of
    these, neither clipped nor weighted.
    """
    n, n_spikes, mean = rows.shape[0], directions.n_spikes, column_means(rows)
    shapes, shape_scores = Shapes.of(rows, mean, len(_NAMES) - 2)
    leading = directions.scores[:, :n_clusters]
    every = np.hstack([_level_and_spread(rows, mean), shape_scores, leading])
    every_gap = split_scores(every)
    own_gaps, leading_gaps = np.split(every_gap, [len(_NAMES)])

    bar = 3.5 / np.sqrt(n)  # three standard errors, and the half that choosing the cut adds
    may_be_ring = directions.eigenvalues[:2].sum() > _RING_SHARE * directions.total
    margins = own_gaps - may_be_ring * _RING_GAP * (np.array(_NAMES) == "shape")
    margins[2 + n_clusters - 1 :] = -np.inf  # k classes span k − 1 shapes
    margins[np.ptp(every[:, : len(_NAMES)], axis=0) <= _rounding(rows, mean)] = -np.inf
    admitted = (margins > bar) & _is_news(every[:, : len(_NAMES)], directions)
    if n_spikes >= n_clusters - 1:
        admitted &= own_gaps > leading_gaps.max(initial=-np.inf)
        admitted[0] = False  # beside enough directions, the level is only each row's brightness
    if n_spikes == 0 and margins.max() > -np.inf:
        admitted[margins.argmax()] = True
    if admitted[0]:  # the spread and the shapes then only echo the level
        admitted[1:] = False
    if not admitted.any():
        return None

    useful = np.arange(len(leading_gaps)) < min(n_spikes, n_clusters - 1)
    useful &= (leading_gaps > bar) | (n_spikes < n_clusters)
    columns = np.flatnonzero(np.append(admitted, useful))
    weights = np.exp(np.clip(every_gap[columns], 0, _MAX_WEIGHTED_GAP))
    bounds = np.quantile(every[:, columns], [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE], axis=0)
    weights /= np.clip(every[:, columns], *bounds).std(axis=0) + _TINY
    projection = directions.projection(np.ones(leading.shape[1], np.float32))
    kept_shapes = shapes if admitted[2:].any() else None
    return Channels(mean, kept_shapes, projection, columns, bounds, weights), every[:, columns]


def _level_and_spread(rows: Matrix, mean: Array) -> Array:
    spread = np.log(centered_squares(rows, mean) + _TINY)
    return np.column_stack([rows @ mean - mean @ mean, spread])


def _rounding(rows: Matrix, mean: Array) -> Array:
    """The range of each coordinate that is only rounding error, as between equidistant rows."""
    level = np.sqrt(mean @ mean * centered_squares(rows[:1], mean)[0])
    return _ROUNDING * np.array([level, 1, 0, 0, 0])


def _cosines(rows: Matrix, others: Matrix, mean: Array) -> Array:
    products = centered_products(rows, others, mean)
    products /= np.sqrt(centered_squares(rows, mean) + _TINY).astype(np.float32)[:, None]
    products /= np.sqrt(centered_squares(others, mean) + _TINY).astype(np.float32)
    return products


def _leading_eigenpairs(kernel: Array, count: int) -> tuple[Array, Array]:
    if len(kernel) < _MIN_LANCZOS_ROWS:
        return top_eigenpairs(kernel, count)
    # A loose tolerance leaves only eigenvectors of the noise unconverged, and those do not matter.
    start = np.random.default_rng(0).standard_normal(len(kernel)).astype(kernel.dtype)
    values, vectors = eigsh(kernel, count, which="LA", tol=0.05, v0=start)
    return values[::-1], vectors[:, ::-1]


def _is_news(coordinates: Array, directions: Principal) -> Array:
    """Whether each coordinate is more than a by-product of the differences in direction."""
    n = len(coordinates)
    count = min(directions.n_spikes, n // 8, _MAX_EXPLAINING_DIRECTIONS)
    units = unit_rows((coordinates - coordinates.mean(axis=0)).T)
    explained = np.sum((units @ directions.scores[:, :count]) ** 2, axis=1)
    return explained < _MAX_EXPLAINED + (1 - _MAX_EXPLAINED) * count / n
