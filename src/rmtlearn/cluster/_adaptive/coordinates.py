"""The rows in a working form, and their principal coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.linalg.eigen import PrincipalAxes, numerical_rank, top_eigenpairs
from rmtlearn._core.linalg.noise_edge import count_spikes
from rmtlearn._core.prepare.rows import signed_root, squared_norms, unit_rows
from rmtlearn._core.typing import Array, Matrix

# With fewer features than this, a row's direction says too little and plain distances are used.
MIN_ANGULAR_FEATURES = 16
# Below this share of non-zero cells, sparse products are the quicker.
_SPARSE_SHARE = 0.05
# Single precision is quicker, and keeps enough digits if some column ranges over this share of the
# largest value.
_SINGLE_RANGE = 0.1
# Real spectra have no flat bulk, so the spike count needs a cap; more buys no accuracy.
_MAX_DIRECTIONS = 100
# The leading directions down to this rank are levelled, so that none of them dominates.
_LEVELLED_RANK = 9
_SPIKE_SIGNIFICANCE = 0.01
_FLAT_DIMENSIONS, _FLAT_SHARE, _FLAT_NOISE_RANGE = 3, 0.9, 4


@dataclass(frozen=True)
class WorkingForm:
    """Brings rows of any type and unit to the form that the fit used."""

    scale: float
    is_sparse: bool
    is_non_negative: bool
    dtype: type

    @classmethod
    def of(cls, sample: Matrix) -> "WorkingForm":
        values = sample.data if sparse.issparse(sample) else sample
        n, p = sample.shape
        is_sparse = p >= MIN_ANGULAR_FEATURES and np.count_nonzero(values) < _SPARSE_SHARE * n * p
        lows, highs = dense(sample.min(axis=0)), dense(sample.max(axis=0))
        scale = float(max(-lows.min(), highs.max()))
        is_single = p >= MIN_ANGULAR_FEATURES and (highs - lows).max() > _SINGLE_RANGE * scale
        return cls(scale, bool(is_sparse), lows.min() >= 0, np.float32 if is_single else np.float64)

    def __call__(self, block: Matrix) -> Matrix:
        if self.is_sparse:
            return sparse.csr_array(block, dtype=np.float64) / self.scale
        rows = np.empty(block.shape, self.dtype)
        return np.divide(dense(block, block.dtype), np.float64(self.scale), out=rows)

    def stabilized(self, rows: Matrix) -> Matrix:
        """Take the square root of counts and intensities, whose variance grows with their size."""
        return signed_root(rows) if self.is_non_negative else rows


def column_means(rows: Matrix) -> Array:
    """The mean row, of dense or sparse rows."""
    return np.asarray(rows.mean(axis=0)).ravel()


def centered(rows: Array, mean: Array) -> Array:
    """Subtract the mean at full precision; what is left needs only float32."""
    return np.subtract(rows, mean, out=np.empty(rows.shape, np.float32), casting="same_kind")


def centered_products(rows: Matrix, others: Matrix, mean: Array) -> Array:
    """(rows − mean)(others − mean)ᵀ in float32, without making sparse rows dense."""
    if not sparse.issparse(rows):
        left = centered(rows, mean)
        return left @ (left if others is rows else centered(others, mean)).T
    products = safe_sparse_dot(rows, others.T, dense_output=True)
    products -= (rows @ mean)[:, None]
    products -= others @ mean - mean @ mean
    return products.astype(np.float32)


def centered_squares(rows: Matrix, mean: Array) -> Array:
    """The squared distance of each row from the mean."""
    if sparse.issparse(rows):
        return np.maximum(squared_norms(rows) - 2 * (rows @ mean) + mean @ mean, 0)
    return squared_norms(rows - mean)


@dataclass(frozen=True)
class Projection:
    """Centers rows and multiplies them by a matrix."""

    mean: Array
    matrix: Array

    def __call__(self, rows: Matrix) -> Array:
        if sparse.issparse(rows):
            return (rows @ self.matrix - self.mean @ self.matrix).astype(np.float32)
        return centered(rows, self.mean) @ self.matrix


@dataclass(frozen=True)
class Principal:
    """The leading eigenvalues of the centered Gram matrix, and its unit eigenvectors `scores`."""

    rows: Matrix
    mean: Array
    eigenvalues: Array
    scores: Array
    total: float

    @classmethod
    def of(cls, rows: Matrix, count: int | None = None) -> "Principal":
        mean = column_means(rows)
        if sparse.issparse(rows):
            gram = centered_products(rows, rows, mean)
            values, vectors = top_eigenpairs(gram, count)
            rank = numerical_rank(values, len(gram))
            return cls(rows, mean, values[:rank], vectors[:, :rank], float(gram.trace()))
        axes = PrincipalAxes.of(centered(rows, mean), count)
        total = float(squared_norms(axes.data).sum(dtype=np.float64))
        return cls(rows, mean, axes.eigenvalues, axes.left, total)

    @classmethod
    def leading(cls, rows: Matrix, max_clusters: int) -> "Principal":
        return cls.of(rows, max(_MAX_DIRECTIONS, max_clusters))

    @cached_property
    def n_spikes(self) -> int:
        """The number of eigenvalues that stand above the noise left after them."""
        return self._tested(self.eigenvalues)[0]

    @property
    def noise_edge(self) -> float:
        """Where the spectrum would end if all of the variance were white noise."""
        return self._tested(self.eigenvalues[:1])[1]

    @property
    def is_flat(self) -> bool:
        """Whether the rows are nearly a shape of very few dimensions."""
        return bool(self.eigenvalues[:_FLAT_DIMENSIONS].sum() >= _FLAT_SHARE * self.total)

    @property
    def ends_in_noise(self) -> bool:
        """Whether the spectrum is level past those dimensions; a smooth signal's keeps falling."""
        rest = self.eigenvalues[_FLAT_DIMENSIONS:]
        return bool(len(rest) < 2 or rest[0] < _FLAT_NOISE_RANGE * np.median(rest))

    def scaled(self, count: int) -> Array:
        """The first principal components of the rows, at their true lengths."""
        return self.scores[:, :count] * np.sqrt(self.eigenvalues[:count])

    def levelled_weights(self, n_clusters: int) -> Array:
        """Weights on the scores that drop the noise and keep any one direction from dominating."""
        values = self.eigenvalues
        knee = values[min(_LEVELLED_RANK, len(self.scores) // 16, len(values) - 1)]
        return np.sqrt(values / (values + knee))[: max(self.n_spikes, n_clusters)]

    def projection(self, weights: Array) -> Projection:
        """The map that gives any row its first scores, times `weights`."""
        scores = self.scores[:, : len(weights)] * (weights / self.eigenvalues[: len(weights)])
        if sparse.issparse(self.rows):  # the scores sum to zero, so centering changes nothing
            return Projection(self.mean, self.rows.T @ scores)
        return Projection(self.mean, centered(self.rows, self.mean).T @ scores)

    def _tested(self, eigenvalues: Array) -> tuple[int, float]:
        n, p = self.rows.shape
        return count_spikes(eigenvalues, self.total, n - 1, p, _SPIKE_SIGNIFICANCE)


@dataclass(frozen=True)
class Directions:
    """Maps a row to the levelled principal coordinates of its direction, on the unit sphere."""

    form: WorkingForm
    projection: Projection

    def __call__(self, rows: Matrix) -> Array:
        return unit_rows(self.projection(unit_rows(self.form.stabilized(rows))))
