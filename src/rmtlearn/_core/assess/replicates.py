"""Find tight bunches of rows, such as a subject's replicates: each gives the others away."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rmtlearn._core.data.blocks import dense, reduce_rows, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.moments import column_moments
from rmtlearn._core.linalg.neighbors import smallest_in_rows, squared_distances
from rmtlearn._core.prepare.maps import Rescale
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix

# A few rows are looked at first, since most tables have no bunches.
_SCREENED_ROWS = 32
# A gap is looked for among the first so many neighbors, and what is usual among the second.
_NEIGHBORS, _NEAR = 128, 40
# Among scattered rows, k times the step in log distance from the k-th neighbor to the next is
# exponential, with one mean for all k. A step of this many means is a gap. Past the fourth
# neighbor it must be as wide as there, or the edge of the data would pass for one.
_GAP, _MAX_GAP_RANK = 8, 4
# A far smaller step shows noisy replicates if most rows have it at the same neighbor.
_COMMON_GAP = 1.8
# Fewer rows in bunches cannot move the error by more than its noise.
_MIN_SHARE = 0.15
# A larger bunch is a kind of row, which new rows will be of too.
_MAX_BUNCH_SHARE = 1 / 8
# Of a typical squared distance: under this, single precision cannot tell two rows apart.
_SAME_ROW = 1e-5


@dataclass(frozen=True)
class Bunches:
    """`data` has some rows, or all, with each bunch as a group. Others keep the group they had."""

    rows: Array
    data: FitData
    n_rows: int
    n_bunches: int
    are_copies: bool


def find_bunches(data: FitData, rng: np.random.Generator) -> Bunches | None:
    """Search the labeled rows of data in memory; None if few of them have mates in other groups."""
    known = np.flatnonzero(data.targets.any(axis=1)) if data.is_classes else np.arange(len(data))
    pool = data.take(known)
    if len(pool) < 1 / _MAX_BUNCH_SHARE * 2:
        return None
    standardize = _standardizer(pool, rng)
    for size in (_SCREENED_ROWS, TESTED_ROWS):
        queries = sample_rows(len(pool), size, rng)
        rows, mates, are_copies = _mates(pool, queries, standardize)
        if len(np.unique(rows)) < _MIN_SHARE * len(queries):
            return None
    if are_copies and _is_factorial(pool):
        return None
    bunch = _components(len(pool), rows, mates)
    tight = _could_be_replicates(bunch[rows], bunch, pool)
    rows, mates = known[rows[tight]], known[mates[tight]]
    if len(np.unique(rows)) < _MIN_SHARE * len(queries):
        return None
    owners = np.arange(len(data)) if data.groups is None else data.groups
    groups = _components(owners.max() + 1, owners[rows], owners[mates])[owners]
    members = np.union1d(rows, mates)
    used = np.arange(len(data)) if len(queries) == len(pool) else np.union1d(known[queries], mates)
    grouped = replace(data, groups=groups).take(used)
    return Bunches(used, grouped, len(members), len(set(groups[members])), are_copies)


def _standardizer(pool: FitData, rng: np.random.Generator) -> Rescale:
    moments = column_moments(pool.X[sample_rows(len(pool), TESTED_ROWS // 4, rng)], diagonal=True)
    spreads = np.maximum(np.sqrt(moments.variance), pool.least_spreads)
    center = 0.0 if sparse.issparse(pool.X) else moments.mean
    return Rescale(center, 1 / np.where(spreads > 0, spreads, np.inf), "float32")


def _mates(pool: FitData, queries: Array, standardize: Rescale) -> tuple[Array, Array, bool]:
    """Pairs of a query and a row of another group before its widest gap, and if all are equal."""
    nearest = partial(_nearest, standardize, standardize(pool.X[queries]))
    found = reduce_rows(nearest, _merge, pool.X, np.arange(len(pool)), width=len(queries))
    floor = _SAME_ROW * np.count_nonzero(standardize.scale) + np.finfo(np.float32).tiny
    neighbors, distances = found[0], np.maximum(found[1], floor)
    # A row's nearest is itself, or a copy that can stand for it.
    steps, ranks = np.diff(np.log(distances[:, 1:]), axis=1), np.arange(1, distances.shape[1] - 1)
    near = (steps * ranks)[:, : _NEAR - 2]
    usual = np.quantile(near, 0.75) / np.log(4)  # their mean, if gaps are left aside
    gaps = steps * np.minimum(ranks, _MAX_GAP_RANK)
    profile = np.median(near, axis=0)
    common = profile.argmax() + 2 if profile.max() > _COMMON_GAP * usual else 0
    if common or np.mean(gaps[:, : _NEAR - 2].max(axis=1) > _GAP * usual) >= _MIN_SHARE:
        gaps = gaps[:, : _NEAR - 2]  # a wider gap further out is that of a class
    has_gap = gaps.max(axis=1) > _GAP * usual
    counts = np.where(has_gap, gaps.argmax(axis=1) + 2, common)
    owners = np.arange(len(pool)) if pool.groups is None else pool.groups
    is_mate = np.arange(neighbors.shape[1]) < counts[:, None]
    is_mate &= owners[neighbors] != owners[queries, None]
    # Where rows are close only by rank, they must choose each other, or chains would join all.
    chosen = queries[:, None] * len(pool) + neighbors
    is_mutual = np.isin(neighbors * len(pool) + queries[:, None], chosen[is_mate])
    is_mate &= has_gap[:, None] | is_mutual | ~np.isin(neighbors, queries)
    are_copies = bool(np.all(distances[is_mate] <= floor))
    return queries[np.nonzero(is_mate)[0]], neighbors[is_mate], are_copies


def _nearest(
    standardize: Rescale, queries: Matrix, block: Matrix, rows: Array
) -> tuple[Array, Array]:
    distances = squared_distances(queries, standardize(block))
    places, distances = smallest_in_rows(distances, min(_NEIGHBORS, len(rows)))
    return rows[places], distances


def _merge(first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
    rows, distances = map(np.hstack, zip(first, second, strict=True))
    places, distances = smallest_in_rows(distances, min(_NEIGHBORS, rows.shape[1]))
    return np.take_along_axis(rows, places, axis=1), distances


def _is_factorial(pool: FitData) -> bool:
    """Whether the columns' values have so few combinations that new rows will be copies too."""
    sources = np.arange(pool.X.shape[1]) if pool.sources is None else pool.sources
    combinations = 1
    for source in np.unique(sources):
        combinations *= len(np.unique(dense(pool.X[:, sources == source]), axis=0))
        if combinations > len(pool):
            return False
    return True


def _components(size: int, first: Array, second: Array) -> Array:
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def _could_be_replicates(wanted: Array, bunch: Array, pool: FitData) -> Array:
    """Whether each `wanted` bunch is small, and leaves most of every class behind."""
    fits = np.bincount(bunch) <= _MAX_BUNCH_SHARE * len(pool)
    if pool.is_classes:
        labels = pool.targets.argmax(axis=1)
        _, cells, counts = np.unique(
            bunch * pool.targets.shape[1] + labels, return_inverse=True, return_counts=True
        )
        fits[bunch[2 * counts[cells] > np.bincount(labels)[labels]]] = False
    return fits[wanted]
