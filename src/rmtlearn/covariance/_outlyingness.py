"""How far a row lies from a set of reference rows, in two senses: from their shape, and locally.

A reference row is measured from the others, exactly as if it were new, so that old and new rows
can be ranked together. Near copies would explain each other, so one of them stands for all.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from rmtlearn._core.data.blocks import dense, gather, is_lazy, map_rows
from rmtlearn._core.linalg.neighbors import smallest_in_rows, squared_distances
from rmtlearn._core.prepare.maps import Rescale
from rmtlearn._core.prepare.rows import distinct_rows, squared_norms
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._tails import TAIL_START

# The ridge of both kernels, over the variance of one row: small, so that tight relations show.
_RIDGE = 0.03
# The neighbors of a row: as in the local outlier factor, but never over a tenth of the rows.
_NEIGHBORS, _NEIGHBOR_SHARE = 20, 0.1
# Half of the neighbors' own oddness is excused. All of it would excuse a group of outliers.
_EXCUSED = 0.5
# Each sense is put on one scale by its median and the start of its tail.
# The shape decides only where it is ahead by this many units: most real data are no ellipse.
_SHAPE_HANDICAP = 0.5
# Rows are near copies within this share of the squared distance to their last neighbor.
_NEAR_COPY = 0.1
_TINY = np.finfo(float).eps
_LARGEST_LOG = np.log(np.finfo(float).max) / 2


@dataclass(frozen=True)
class KernelRidgeFactor:
    """The inverse of the Cholesky factor of K + ridge·I, for the reference rows' kernel K."""

    whitening: Array

    @classmethod
    def of(cls, kernel: Array) -> "KernelRidgeFactor":
        """Factor a kernel matrix in its own memory."""
        kernel[np.diag_indices_from(kernel)] += _RIDGE
        root = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        return cls(linalg.lapack.dtrtri(root, lower=True, overwrite_c=True)[0])

    def left_out(self) -> Array:
        """The variance of each reference row that the others leave unexplained."""
        return 1 / squared_norms(self.whitening.T) - _RIDGE

    def explained(self, kernel: Array) -> Array:
        """The variance kᵀ(K + ridge·I)⁻¹k of each new row that the reference rows explain."""
        return squared_norms(linalg.blas.dtrmm(1, self.whitening, kernel.T, lower=True).T)


@dataclass(frozen=True)
class Neighborhoods:
    """The local sense: what a kernel leaves unexplained of a row, and how sparse its region is.

    The first is the ridge distance in the kernel's feature space. The second is the local outlier
    factor (Breunig, Kriegel, Ng and Sander, 2000).
    """

    width: float
    ridge: KernelRidgeFactor
    radii: Array
    densities: Array
    oddness: Array

    @classmethod
    def of(cls, squared: Array) -> tuple["Neighborhoods", Array]:
        """Take the squared distances among distinct rows; also return each one's left-out score."""
        width = np.median(squared[np.triu(squared > 0)])
        ridge = KernelRidgeFactor.of(width / (width + squared))
        oddness = _log_odds(1 - ridge.left_out())
        np.fill_diagonal(squared, np.inf)
        nearest, gaps = smallest_in_rows(squared, _neighbor_count(len(squared)))
        radii = np.maximum(gaps[:, -1], _TINY * width)
        fitted = cls(width, ridge, radii, 1 / _reach(gaps, radii[nearest]), oddness)
        return fitted, fitted._score(oddness, nearest, gaps)

    def scores(self, squared: Array) -> Array:
        """Take the squared distances from new rows to the reference rows."""
        oddness = _log_odds(self.ridge.explained(self.width / (self.width + squared)))
        return self._score(oddness, *smallest_in_rows(squared, _neighbor_count(len(self.radii))))

    def _score(self, oddness: Array, nearest: Array, gaps: Array) -> Array:
        factor = _reach(gaps, self.radii[nearest]) * self.densities[nearest].mean(axis=1)
        return oddness - _EXCUSED * self.oddness[nearest].mean(axis=1) + np.log(factor**2)


@dataclass(frozen=True)
class Outlyingness:
    """The larger of a row's two distances, on a scale where a usual row has 1.

    The `reference` rows have mean 0 and mean square 1. The sense of shape is what the kernel
    1 + xᵀy leaves unexplained, which is a Mahalanobis distance with a ridge.
    """

    rescale: Rescale
    reference: Array
    shape: KernelRidgeFactor
    neighborhoods: Neighborhoods
    left_out: Array
    copy_within: Array

    @classmethod
    def of(cls, rows: Array, scale: Array) -> tuple["Outlyingness", Array]:
        """Take candidate rows and the columns' scale; also return which rows are the reference."""
        first, places = distinct_rows(rows)
        if len(first) < 2:
            raise ValueError("Nearly all rows of X are the same, so they have no spread.")
        center = rows[first].mean(axis=0)
        rows = (rows[first] - center) / scale
        size = np.sqrt(squared_norms(rows).mean())
        rows /= size
        squared, count = squared_distances(rows), _neighbor_count(len(rows))
        within = _NEAR_COPY * smallest_in_rows(squared, count + 1)[1][:, -1]
        kept = ~np.triu(squared < np.minimum.outer(within, within), 1).any(axis=0)
        within[np.bincount(places) > count] = -1  # a row that fills a neighborhood is no oddity
        if not kept.all():
            rows, squared = rows[kept], squared[np.ix_(kept, kept)]
        shape = KernelRidgeFactor.of(_linear_kernel(squared, rows, rows))
        neighborhoods, local = Neighborhoods.of(squared)
        left_out = np.column_stack([np.log(np.maximum(shape.left_out(), _TINY)), local])
        rescale = Rescale(center, 1 / (scale * size))
        return cls(rescale, rows, shape, neighborhoods, left_out, within[kept]), first[kept]

    def distances(self, X: Matrix) -> Matrix:
        return map_rows(self._of_block, X, width=self._width)

    def left_out_singly(self, X: Matrix, positions: Array) -> Array:
        """Measure the rows of the fit. Those at `positions` are the reference, and are known."""
        if is_lazy(X) or 2 * len(positions) < X.shape[0]:
            return gather(self.distances(X))
        distances, others = np.empty(X.shape[0]), np.delete(np.arange(X.shape[0]), positions)
        distances[positions] = self._farthest(self.left_out)
        if len(others):
            distances[others] = self.distances(X[others])
        return distances

    def left_out_in_runs(
        self, X: Matrix, positions: Array, fits: Iterable[tuple[slice, "Outlyingness"]]
    ) -> tuple["Outlyingness", Array]:
        """Measure each run of the fit's rows by a fit that lacks it.

        `positions` are the reference rows' numbers in X. Also return a copy that knows the result.
        """
        logs = np.vstack(
            [gather(map_rows(fit._senses, X[run], width=self._width)) for run, fit in fits]
        )
        fitted = replace(self, left_out=logs[positions])
        return fitted, fitted._farthest(logs)

    @property
    def _width(self) -> int:
        return 4 * len(self.reference)

    def _of_block(self, block: Matrix) -> Array:
        return self._farthest(self._senses(block))

    def _senses(self, block: Matrix) -> Array:
        """The logarithms of both distances, (n, 2)."""
        rows = dense(self.rescale(block))
        squared = squared_distances(rows, self.reference)
        explained = self.shape.explained(_linear_kernel(squared, rows, self.reference))
        shape = np.log(np.maximum(1 + squared_norms(rows) - explained, _TINY))
        logs = np.column_stack([shape, self.neighborhoods.scores(squared)])
        nearest = squared.argmin(axis=1)
        copies = squared[np.arange(len(rows)), nearest] <= self.copy_within[nearest]
        logs[copies] = np.maximum(logs[copies], self.left_out[nearest[copies]])
        return logs

    def _farthest(self, logs: Array) -> Array:
        middle, upper = np.quantile(self.left_out, [0.5, TAIL_START], axis=0)
        units = np.where(upper - middle > np.sqrt(_TINY), upper - middle, 1)
        farthest = np.max((logs - middle) / units - [_SHAPE_HANDICAP, 0], axis=1)
        return np.exp(np.clip(farthest * units[0], -_LARGEST_LOG, _LARGEST_LOG))


def screening_distances(rows: Array, is_trusted: Array) -> Array:
    """Each row's distance from the other trusted rows, under a ridge too large to be fooled.

    The `rows` are centered on their median. The ridge is the variance of one trusted row.
    """
    lengths = squared_norms(rows)
    size = lengths[is_trusted].mean() or 1.0
    kernel = _RIDGE * (1 + rows @ rows.T / size)
    factor = KernelRidgeFactor.of(kernel[np.ix_(is_trusted, is_trusted)])
    distances = kernel.diagonal().copy()
    distances[is_trusted] = factor.left_out()
    distances[~is_trusted] -= factor.explained(kernel[np.ix_(~is_trusted, is_trusted)])
    return distances


def _linear_kernel(squared: Array, rows: Array, others: Array) -> Array:
    """1 + xᵀy, from the squared distances."""
    kernel = (2 + squared_norms(rows))[:, None] - squared
    kernel += squared_norms(others)
    kernel /= 2
    return kernel


def _neighbor_count(n_rows: int) -> int:
    return int(np.clip(_NEIGHBOR_SHARE * n_rows, 1, _NEIGHBORS))


def _log_odds(explained: Array) -> Array:
    """The log of unexplained over explained variance, which keeps growing for far rows."""
    return np.log(np.maximum(1 - explained, _TINY) / np.maximum(explained, _TINY))


def _reach(squared_gaps: Array, squared_radii: Array) -> Array:
    """The mean distance to the neighbors, none counted as nearer than its own neighborhood."""
    return np.sqrt(np.maximum(squared_gaps, squared_radii)).mean(axis=1)
