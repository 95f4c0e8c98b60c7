"""How far a row lies from a set of reference rows, in two senses: from their shape, and locally.

A reference row is measured from the others, exactly as if it were new, so that old and new rows
can be ranked together. Near copies would explain each other, so one of them stands for all.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.linalg.neighbors import smallest_in_rows, squared_distances
from rmtlearn._core.prepare.rows import distinct_rows
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._weighted_scatter import WeightedScatter

# The ridge of both distances, over one row's own variance: small, so that tight relations show.
_RIDGE = 0.03
# The neighbors of a row: as in the local outlier factor, but never over a tenth of the rows.
_NEIGHBORS, _NEIGHBOR_SHARE = 20, 0.1
# Half of the neighbors' own oddness is excused. All of it would excuse a group of outliers.
_EXCUSED = 0.5
# Each sense is put on one scale by its median and this quantile, which outliers seldom reach.
_UPPER = 0.85
# The shape decides only where it is ahead by this many such units: most real data are no ellipse.
_SHAPE_HANDICAP = 0.5
# Rows are near copies within this share of the squared distance to their last neighbor.
_NEAR_COPY = 0.1
_TINY = np.finfo(float).eps
_LARGEST_LOG = np.log(np.finfo(float).max) / 2


@dataclass(frozen=True)
class _Neighborhoods:
    """The local sense: what a kernel leaves unexplained of a row, and how sparse its region is.

    The first is the ridge distance in the kernel's feature space. The second is the local outlier
    factor (Breunig, Kriegel, Ng and Sander, 2000).
    """

    width: float
    inverse: Array
    n_neighbors: int
    radii: Array
    densities: Array
    oddness: Array

    @classmethod
    def of(cls, squared: Array) -> tuple["_Neighborhoods", Array]:
        """Take the squared distances among distinct rows; also return each one's left-out score."""
        n_rows, width = len(squared), np.median(squared[squared > 0])
        inverse = linalg.inv(1 / (1 + squared / width) + _RIDGE * np.eye(n_rows))
        oddness = _log_odds(1 + _RIDGE - 1 / np.diag(inverse))
        count = _neighbor_count(n_rows)
        nearest, gaps = smallest_in_rows(squared + np.diag(np.full(n_rows, np.inf)), count)
        radii = np.maximum(gaps[:, -1], _TINY * width)
        densities = 1 / _reach(gaps, radii[nearest])
        fitted = cls(width, inverse, count, radii, densities, oddness)
        return fitted, fitted._score(oddness, nearest, gaps)

    def scores(self, squared: Array) -> Array:
        """Take the squared distances from new rows to the reference rows."""
        kernel = 1 / (1 + squared / self.width)
        oddness = _log_odds(np.vecdot(kernel @ self.inverse, kernel))
        return self._score(oddness, *smallest_in_rows(squared, self.n_neighbors))

    def _score(self, oddness: Array, nearest: Array, gaps: Array) -> Array:
        factor = _reach(gaps, self.radii[nearest]) * self.densities[nearest].mean(axis=1)
        return oddness - _EXCUSED * self.oddness[nearest].mean(axis=1) + np.log(factor**2)


@dataclass(frozen=True)
class Outlyingness:
    """The larger of a row's two distances, on a scale where a usual row has 1."""

    median: Array
    scale: Array
    reference: Array
    scatter: WeightedScatter
    neighborhoods: _Neighborhoods
    left_out: Array
    copy_within: Array

    @classmethod
    def of(cls, rows: Array, median: Array, scale: Array) -> "Outlyingness":
        """Take the reference rows, and the center and scale of the columns."""
        rows = (rows - median) / scale
        first, places = distinct_rows(rows)
        if len(first) < 2:
            raise ValueError("Nearly all rows of X are the same, so they have no spread.")
        squared, count = squared_distances(rows[first]), _neighbor_count(len(first))
        within = _NEAR_COPY * smallest_in_rows(squared, count + 1)[1][:, -1]
        kept = ~np.triu(squared < np.minimum.outer(within, within), 1).any(axis=0)
        reference = rows[first[kept]]
        scatter = WeightedScatter.of(reference, np.ones(len(reference)))
        neighborhoods, local = _Neighborhoods.of(squared[np.ix_(kept, kept)])
        shape = scatter.left_out_distances(_RIDGE * scatter.variance_of_one_row)
        left_out = np.column_stack([np.log(shape + _TINY), local])
        within[np.bincount(places) > count] = -1  # a row that fills a neighborhood is no oddity
        return cls(median, scale, reference, scatter, neighborhoods, left_out, within[kept])

    def __call__(self, block: Matrix) -> Array:
        rows = (dense(block) - self.median) / self.scale
        squared = squared_distances(rows, self.reference)
        shape = self.scatter.distances(rows, _RIDGE * self.scatter.variance_of_one_row)
        logs = np.column_stack([np.log(shape + _TINY), self.neighborhoods.scores(squared)])
        nearest = squared.argmin(axis=1)
        copies = squared[np.arange(len(rows)), nearest] <= self.copy_within[nearest]
        logs[copies] = np.maximum(logs[copies], self.left_out[nearest[copies]])
        middle, upper = np.quantile(self.left_out, [0.5, _UPPER], axis=0)
        units = np.where(upper - middle > np.sqrt(_TINY), upper - middle, 1)
        farthest = np.max((logs - middle) / units - [_SHAPE_HANDICAP, 0], axis=1)
        return np.exp(np.clip(farthest * units[0], -_LARGEST_LOG, _LARGEST_LOG))


def _neighbor_count(n_rows: int) -> int:
    return int(np.clip(_NEIGHBOR_SHARE * n_rows, 1, _NEIGHBORS))


def _log_odds(explained: Array) -> Array:
    """The log of unexplained over explained variance, which keeps growing for far rows."""
    return np.log(np.maximum(1 - explained, _TINY) / np.maximum(explained, _TINY))


def _reach(squared_gaps: Array, squared_radii: Array) -> Array:
    """The mean distance to the neighbors, none counted as nearer than its own neighborhood."""
    return np.sqrt(np.maximum(squared_gaps, squared_radii)).mean(axis=1)
