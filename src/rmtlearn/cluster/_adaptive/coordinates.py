"""The rows in a working form, and their principal coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.linalg.eigen import PrincipalAxes, numerical_rank, top_eigenpairs
from rmtlearn._core.linalg.noise_edge import count_spikes
from rmtlearn._core.prepare.maps import Chain, Project, Rescale, Storage
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix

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
# With this many spikes, or one for this many rows, data are more than a few classes or factors.
MANY_SPIKES, _ROWS_PER_SPIKE = 20, 8
_FLAT_DIMENSIONS, _FLAT_SHARE, _FLAT_NOISE_RANGE = 3, 0.9, 4


def working_form(sample: Matrix) -> Chain:
    """The map that brings rows of any type and unit to the form in which the fit works."""
    values = sample.data if sparse.issparse(sample) else sample
    n, p = sample.shape
    is_sparse = p >= FEW_FEATURES and np.count_nonzero(values) < _SPARSE_SHARE * n * p
    lows, highs = dense(sample.min(axis=0)), dense(sample.max(axis=0))
    largest = float(max(-lows.min(), highs.max()))
    is_single = p >= FEW_FEATURES and (highs - lows).max() > _SINGLE_RANGE * largest
    dtype = "float32" if is_single and not is_sparse else "float64"
    return Chain.of(Storage(bool(is_sparse)), Rescale(scale=1 / largest, dtype=dtype))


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
    def has_many_spikes(self) -> bool:
        """Whether the spectrum is that of real data, rather than of a few directions and noise."""
        n, p = self.rows.shape
        return p >= FEW_FEATURES and self.n_spikes >= max(min(MANY_SPIKES, n // _ROWS_PER_SPIKE), 2)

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

    def projection(self, weights: Array) -> Project:
        """The map that gives any row its first scores, times `weights`."""
        scores = self.scores[:, : len(weights)] * (weights / self.eigenvalues[: len(weights)])
        # The scores sum to zero, so sparse rows need no centering.
        rows = self.rows if sparse.issparse(self.rows) else centered(self.rows, self.mean)
        return Project(rows.T @ scores, self.mean)

    def _tested(self, eigenvalues: Array) -> tuple[int, float]:
        n, p = self.rows.shape
        return count_spikes(eigenvalues, self.total, n - 1, p, _SPIKE_SIGNIFICANCE)
