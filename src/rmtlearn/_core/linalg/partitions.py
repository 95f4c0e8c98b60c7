"""Partitions of rows: quick k-means in a few dimensions, and the agreement of two labelings."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from rmtlearn._core.typing import Array

_MAX_LLOYD_STEPS = 30


def k_means_runs(
    points: Array, n_groups: int, n_runs: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Run k-means several times at once; return the labels, (n_runs, n), and each run's inertia.

    `points` is (n, d), or (n_runs, n, d) to give each run its own. On the small embeddings of
    spectral methods, one batch costs less than the set-up of a single scikit-learn run.
    """
    points = np.broadcast_to(points, (n_runs, *points.shape[-2:]))
    norms = np.einsum("rij,rij->ri", points, points)
    labels, inertia = _lloyd(points, _seed_centers(points, norms, n_groups, rng))
    return labels, inertia + norms.sum(axis=1)


def k_means(points: Array, n_groups: int, rng: np.random.Generator, n_runs: int = 10) -> Array:
    """The labels of the best of several k-means runs."""
    labels, inertia = k_means_runs(points, n_groups, n_runs, rng)
    return labels[inertia.argmin()]


def one_hot(labels: Array, n_groups: int, dtype: type = np.float64) -> Array:
    """The (n, n_groups) matrix with a 1 in each row's group."""
    return (labels[:, None] == np.arange(n_groups)).astype(dtype)


def matched_accuracy(first: Array, second: Array) -> float:
    """The share of rows on which two labelings agree, under the best pairing of their groups."""
    return agreement(*(np.unique(labels, return_inverse=True)[1] for labels in (first, second)))


def agreement(rows: Array, columns: Array) -> float:
    """`matched_accuracy` for two labelings whose groups are already numbered from 0."""
    width = columns.max() + 1
    table = np.bincount(rows * width + columns, minlength=(rows.max() + 1) * width)
    table = table.reshape(-1, width)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(rows))


def number_by_size(labels: Array) -> Array:
    """Rename the groups 0, 1, … from the largest down; equal sizes go by their first row."""
    _, first, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[inverse]


def _seed_centers(points: Array, norms: Array, n_groups: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++: each new center is the best of a few rows drawn far from the others."""
    n_runs, n, _ = points.shape
    runs = np.arange(n_runs)
    n_trials = 2 + int(np.log(n_groups))
    nearest = np.full((n_runs, n), np.inf, points.dtype)
    trials = rng.integers(n, size=(n_runs, 1))
    centers = []
    for _ in range(n_groups):
        candidates = points[runs[:, None], trials]
        distances = norms[:, None] - 2 * candidates @ points.transpose(0, 2, 1)
        distances += norms[runs[:, None], trials][:, :, None]
        distances = np.minimum(np.maximum(distances, 0), nearest[:, None])
        best = distances.sum(axis=2).argmin(axis=1)
        centers.append(candidates[runs, best])
        nearest = distances[runs, best]
        cumulative = nearest.cumsum(axis=1)
        draws = rng.random((n_runs, n_trials)) * cumulative[:, -1:]
        trials = np.minimum(list(map(np.searchsorted, cumulative, draws)), n - 1)
    return np.stack(centers, axis=1)


def _lloyd(points: Array, centers: Array) -> tuple[Array, Array]:
    """Return each run's labels, and its inertia less the squared norms of the points."""
    identity = np.eye(centers.shape[1], dtype=points.dtype)
    labels, inertia = np.full(points.shape[:2], -1), np.zeros(len(points))
    runs = np.arange(len(points))  # those that are still moving
    for _ in range(_MAX_LLOYD_STEPS):
        costs = points @ (-2 * centers.transpose(0, 2, 1))
        costs += np.einsum("rij,rij->ri", centers, centers)[:, None]
        nearest = costs.argmin(axis=2)
        members = identity[nearest]
        inertia[runs] = np.einsum("rij,rij->r", costs, members, dtype=np.float64)
        moving = (nearest != labels[runs]).any(axis=1)
        labels[runs] = nearest
        if not moving.any():
            break
        if not moving.all():
            runs, points, centers, members = (a[moving] for a in (runs, points, centers, members))
        sizes = (np.ones(points.shape[1], points.dtype) @ members)[:, :, None]
        means = members.transpose(0, 2, 1) @ points / np.maximum(sizes, 1)
        centers = np.where(sizes > 0, means, centers)
    return labels, inertia
