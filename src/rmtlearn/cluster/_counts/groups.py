"""Cut the cells into many pieces, and join those that have no gap between them."""

from collections.abc import Callable

import numpy as np

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.linalg.partitions import k_means
from rmtlearn._core.typing import Array
from rmtlearn.cluster._gaps import Gap, gap_threshold

# With many cells any dip is significant, even that of an arc seen along its chord. A gap must also
# have under this share of the density at its thinner end.
_GAP_DEPTH = 0.5
_MOST_PIECES, _LLOYD_STEPS = 150, 20


def cut_into_pieces(points: Array, rng: np.random.Generator) -> Array:
    """k-means on every cell, so that a rare kind, which a sample would miss, gets its own piece."""
    from sklearn.cluster import KMeans

    count = min(int(np.sqrt(len(points))), _MOST_PIECES)
    count = min(count, len(np.unique(points[:, 0])))
    seed = int(rng.integers(2**31))
    model = KMeans(count, n_init=1, max_iter=_LLOYD_STEPS, random_state=seed)
    return np.unique_inverse(model.fit_predict(points)).inverse_indices


def separated_groups(points: Array, pieces: Array, significance: float) -> Array:
    """Join pieces until every two groups have a gap between them."""

    def has_no_gap(first: Array, second: Array) -> bool:
        gap = Gap.between(points, first, second)
        return gap.strength() < gap_threshold(significance) or not gap.strength(_GAP_DEPTH)

    return _joined(points, pieces, 1, has_no_gap)


def nearest_gaps(points: Array, labels: Array) -> dict[tuple[int, int], Gap]:
    """The gap between each cluster and the one with the nearest mean, the weakest first."""
    members = {int(label): np.flatnonzero(labels == label) for label in np.unique(labels)}
    distances = squared_distances(np.array([points[rows].mean(0) for rows in members.values()]))
    np.fill_diagonal(distances, np.inf)
    nearest = np.array(list(members))[distances.argmin(axis=1)].tolist()
    pairs = {(min(pair), max(pair)) for pair in zip(members, nearest, strict=True)}
    gaps = {(a, b): Gap.between(points, members[a], members[b]) for a, b in sorted(pairs) if a != b}
    return dict(sorted(gaps.items(), key=lambda item: item[1].strength()))


def coarser(points: Array, groups: Array, count: int) -> Array:
    """Join groups down to `count`.

    Coordinates are weighted by their spread, so that groups which differ only in weak components,
    as the states of one kind of cell do, are joined first.
    """
    return _joined(points * points.std(axis=0), groups, count, lambda a, b: True)


def finer(points: Array, groups: Array, count: int, rng: np.random.Generator) -> Array:
    """Split groups up to `count`, each time the one in which k-means gains most by another part."""

    def split(rows: Array, parts: int) -> tuple[Array, float]:
        own = points[rows]
        labels = k_means(own, parts, rng, n_runs=3) if parts > 1 else np.zeros(len(own), int)
        return labels, sum(np.sum(labels == k) * own[labels == k].var(0).sum() for k in set(labels))

    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    now, then = ([split(rows, parts) for rows in members] for parts in (1, 2))
    for _ in range(count - len(members)):
        best = int(np.argmax([a[1] - b[1] for a, b in zip(now, then, strict=True)]))
        now[best] = then[best]
        then[best] = split(members[best], now[best][0].max() + 2)
    labels = groups * count
    for rows, (parts, _) in zip(members, now, strict=True):
        labels[rows] += parts
    return np.unique_inverse(labels).inverse_indices


def _joined(
    points: Array, labels: Array, fewest: int, may_join: Callable[[Array, Array], bool]
) -> Array:
    """Ward's method over the given groups, among the pairs that may join."""
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    sizes = np.bincount(labels).astype(float)
    means = np.array([points[rows].mean(axis=0) for rows in members])
    alive, open_pairs = np.ones(len(sizes), bool), ~np.eye(len(sizes), dtype=bool)
    while alive.sum() > fewest and open_pairs.any():
        costs = squared_distances(means) / (1 / sizes + 1 / sizes[:, None])
        a, b = np.unravel_index(np.where(open_pairs, costs, np.inf).argmin(), costs.shape)
        if may_join(members[a], members[b]):
            members[a] = np.append(members[a], members[b])
            means[a] = np.average(means[[a, b]], axis=0, weights=sizes[[a, b]])
            sizes[a], alive[b] = len(members[a]), False
            open_pairs[a] = open_pairs[:, a] = alive
            open_pairs[b] = open_pairs[:, b] = open_pairs[a, a] = False
        open_pairs[a, b] = open_pairs[b, a] = False
    joined = np.empty_like(labels)
    for label, group in enumerate(np.flatnonzero(alive)):
        joined[members[group]] = label
    return joined
