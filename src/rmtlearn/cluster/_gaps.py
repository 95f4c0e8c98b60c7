"""The test for a gap between two clusters, and the joining of clusters that have none.

Along a line through a single-peaked cloud, the density is nowhere lower than on both sides. A dip
between two clusters is therefore evidence of groups that assumes no Gaussian (compare ISO-SPLIT:
Magland and Barnett, 2015).
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, special

from rmtlearn._core.linalg.neighbors import nearest_neighbors
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array
from rmtlearn.cluster._agglomeration import Agglomeration

# Windows on a line where the clusters' medians are 0 and 1: the limits of those between the
# medians, and the half-widths of those around them.
_MIDDLES = np.array(
    [
        (center - width / 2, center + width / 2)
        for width in (0.15, 0.3, 0.5, 0.7)
        for center in (0.2, 0.35, 0.5, 0.65, 0.8)
        if abs(center - 0.5) + width / 2 < 0.46
    ]
)
_END_WIDTHS = np.array([0.1, 0.2, 0.35])
# The level is shared among the windows and the places where a cloud might be cut.
_EFFECTIVE_TESTS = 40
# The ridge, in mean squared lengths of the centered rows.
_RIDGE = 5.0
# Other rows are counted too if they are as near the line as this share of the pair's own rows.
_TUBE_SHARE = 0.75
# Clusters that share less of their edges than this may be curved around each other. They get a
# second look, at this many rows on each side of the place where they are nearest.
_WEAK_LINK, _CONTACT_ROWS = 0.01, 40
# A cluster is separated from all others once it is from this many of the closest.
_TESTED_NEIGHBORS = 2


@dataclass(frozen=True)
class Gap:
    """Rows placed on the line from the median of one cluster, at 0, to that of another, at 1.

    `sides` is 0 or 1 for a row of either cluster, and −1 for another row near the line.
    """

    positions: Array
    sides: Array

    @classmethod
    def between(cls, points: Array, first: Array, second: Array) -> "Gap":
        """Place the rows numbered `first` and `second` by leave-one-out ridge regression."""
        rows, sides = np.append(first, second), np.repeat([0, 1], [len(first), len(second)])
        center = points[rows].mean(axis=0)
        own = (points[rows] - center).astype(np.float64)
        scores, weights = _left_out_scores(own, sides - sides.mean())
        # Two of many cells of one cloud touch at a corner. The rows around it fill that false dip.
        others = _near_line(points, rows, center, own.T @ (sides - sides.mean()))
        low, high = np.median(scores[: len(first)]), np.median(scores[len(first) :])
        scores = np.append(scores, (points[others] - center) @ weights)
        positions = (scores - low) / (high - low) if high > low else np.full(len(scores), 0.5)
        return cls(positions, np.append(sides, np.full(len(others), -1)))

    def strength(self, depth: float = 1.0) -> float:
        """The evidence that the middle has under `depth` times the density of the thinner end.

        It is the signed root of a binomial likelihood ratio, so in standard errors, for the best
        of the windows; 0 means no dip at all.
        """
        ordered = np.sort(self.positions)
        starts, stops = _MIDDLES[:, :1], _MIDDLES[:, 1:]
        inside = np.searchsorted(ordered, stops) - np.searchsorted(ordered, starts)
        lows = np.array([0 * starts - _END_WIDTHS, np.maximum(1 - _END_WIDTHS, stops)])
        highs = np.array([np.minimum(_END_WIDTHS, starts), 0 * stops + 1 + _END_WIDTHS])
        at_ends = np.searchsorted(ordered, highs) - np.searchsorted(ordered, lows)
        widths = depth * (stops - starts)
        expected = (inside + at_ends) * widths / (widths + highs - lows)
        ratios = special.rel_entr(inside, expected)
        ratios += special.rel_entr(at_ends, inside + at_ends - expected)
        roots = np.sign(expected - inside) * np.sqrt(2 * np.maximum(ratios, 0))
        return max(float(roots.max(axis=2).min(axis=0).max()), 0.0)


def gap_threshold(significance: float) -> float:
    """The strength from which a gap counts: 3.5 standard errors at a level of 0.01."""
    return float(-special.ndtri(significance / _EFFECTIVE_TESTS))


class GapTest:
    """Measures gaps between sets of the points, and remembers them.

    `graph`, of the points' neighbors, says which clusters are closest. Without it their centers do.
    """

    def __init__(self, points: Array, graph: sparse.csr_array | None, threshold: float) -> None:
        self.points, self.graph, self.threshold = points, graph, threshold
        self._measured: dict[tuple[bytes, bytes], Gap] = {}

    def measure(self, groups: Agglomeration, first: int, second: int) -> Gap:
        """The gap between two of the groups."""
        rows, others = groups.rows(first), groups.rows(second)
        key = (rows.tobytes(), others.tobytes())
        if key not in self._measured:
            gap = Gap.between(self.points, rows, others)
            is_weak = self.graph is not None and groups.link(first, second) < _WEAK_LINK
            if is_weak and gap.strength() < self.threshold:
                local = Gap.between(self.points, *_contact(self.points, rows, others))
                gap = max(gap, local, key=Gap.strength)
            self._measured[key] = gap
        return self._measured[key]

    def join(self, labels: Array, depth: float = 1.0) -> Array:
        """Join the closest clusters that have no gap, until each has one to its neighbors."""
        groups = Agglomeration(self.points, self.graph, labels)
        is_apart = np.zeros((groups.count, groups.count), dtype=bool)
        while pairs := [p for p in groups.closest_pairs(_TESTED_NEIGHBORS) if not is_apart[p]]:
            for first, second in pairs:
                if self.measure(groups, first, second).strength(depth) < self.threshold:
                    groups.merge(first, second)
                    is_apart = np.delete(np.delete(is_apart, second, 0), second, 1)
                    is_apart[first] = is_apart[:, first] = False
                    break
                is_apart[first, second] = True
        return groups.labels


def _left_out_scores(rows: Array, targets: Array) -> tuple[Array, Array]:
    """Each centered row's ridge prediction from the other rows, and the weights fitted on all."""
    scatter = rows.T @ rows
    ridge = _RIDGE * scatter.trace() / len(rows) or 1.0
    root = linalg.cholesky(scatter + ridge * np.eye(len(scatter)), check_finite=False)
    whitening = linalg.lapack.dtrtri(root)[0]
    white = rows @ whitening
    weights = white.T @ targets
    leverages = squared_norms(white) + 1 / len(rows)
    return targets - (targets - white @ weights) / (1 - leverages), whitening @ weights


def _near_line(points: Array, rows: Array, center: Array, direction: Array) -> Array:
    """The points other than `rows` in a tube around a line, wide enough for most of `rows`."""
    direction = (direction / (np.linalg.norm(direction) or 1)).astype(points.dtype)
    shifted = points - center
    distances = squared_norms(shifted) - (shifted @ direction) ** 2
    rounding = 100 * np.finfo(points.dtype).eps * squared_norms(shifted[rows]).max()
    is_near = distances <= np.sort(distances[rows])[int(_TUBE_SHARE * len(rows))] + rounding
    is_near[rows] = False
    return np.flatnonzero(is_near)


def _contact(points: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """The rows of each cluster around the place where the two are nearest."""
    partners, distances = nearest_neighbors(points[second], 1, points[first])
    nearest = distances.argmin()
    place = (points[first[nearest]] + points[second[partners[nearest, 0]]]) / 2
    order = [np.argsort(squared_norms(points[rows] - place)) for rows in (first, second)]
    return first[order[0][:_CONTACT_ROWS]], second[order[1][:_CONTACT_ROWS]]
