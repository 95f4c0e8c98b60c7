"""The test for a gap between two clusters, and the joining of clusters that have none.

Along a line through a single-peaked cloud, the density is nowhere lower than on both sides. A dip
between two clusters is therefore evidence of groups that assumes no Gaussian (compare ISO-SPLIT:
Magland and Barnett, 2015).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse, special

from rmtlearn._core.linalg.neighbors import nearest_neighbors
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array
from rmtlearn.cluster._agglomeration import Agglomeration

# Windows on a line where the clusters' medians are 0 and 1: first those between the medians.
_STARTS, _STOPS = np.transpose(
    [
        [(center - width / 2, center + width / 2)]
        for width in (0.15, 0.3, 0.5, 0.7)
        for center in (0.2, 0.35, 0.5, 0.65, 0.8)
        if abs(center - 0.5) + width / 2 < 0.46
    ],
    (2, 0, 1),
)
# Then those around each median, which stop short of the middle window: (side, middle, reach).
_REACHES = np.tile([0.1, 0.2, 0.35], (len(_STARTS), 1))
_END_STARTS = np.array([-_REACHES, np.maximum(1 - _REACHES, _STOPS)])
_END_STOPS = np.array([np.minimum(_REACHES, _STARTS), 1 + _REACHES])
# The level is shared among the windows and the places where a cloud might be cut.
_EFFECTIVE_TESTS = 40
# With many rows even a slight dip is significant, such as that of an arc seen along its chord.
_SHALLOWEST = 0.6
# The ridge, in mean squared lengths of the centered rows.
_RIDGE = 5.0
# Other rows are counted too if they are as near the line as this share of the pair's own rows.
_TUBE_SHARE = 0.75
# Clusters that share less of their edges than this may be curved around each other. They get a
# second look, at this many rows on each side of the place where they are nearest.
_WEAK_LINK, _CONTACT_ROWS = 0.01, 40
# A cluster this many times smaller than the other is spread thin in many coordinates. If it shows
# a dip of this strength, it gets a second look in the leading ones.
_LOPSIDED, _PROMISING = 4, 1.5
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
        if not len(first) or not len(second):
            return cls(np.full(len(rows), 0.5), sides)
        own, targets = points[rows], (sides - sides.mean()).astype(points.dtype)
        center = own.mean(axis=0)
        own -= center
        scores, weights = _left_out_scores(own, targets)
        # Two of many cells of one cloud touch at a corner. The rows around it fill that false dip.
        others = _near_line(points, rows, center, targets @ own)
        low, high = np.median(scores[: len(first)]), np.median(scores[len(first) :])
        scores = np.append(scores, (points[others] - center) @ weights)
        positions = (scores - low) / (high - low) if high > low else np.full(len(scores), 0.5)
        return cls(positions, np.append(sides, np.full(len(others), -1)))

    @classmethod
    def pooled(cls, gaps: Iterable["Gap"]) -> "Gap":
        """The rows of several gaps on one line."""
        return cls(*map(np.concatenate, zip(*((g.positions, g.sides) for g in gaps), strict=True)))

    def by_side(self) -> tuple[Array, Array, Array]:
        """The positions of the first cluster's rows, of the second's, and of the others."""
        first, second, others = (self.positions[self.sides == side] for side in (0, 1, -1))
        return first, second, others

    def separates(self, threshold: float, depth: float = 1.0) -> bool:
        """Whether the dip is both significant and more than slight."""
        return self.strength(depth) >= threshold and self.strength(_SHALLOWEST) > 0

    def strength(self, depth: float = 1.0) -> float:
        """The evidence that the middle has under `depth` times the density of the thinner end.

        It is the signed root of a binomial likelihood ratio, so in standard errors, for the best
        of the windows; 0 means no dip at all.
        """
        inside, at_ends = self._counts
        widths = depth * (_STOPS - _STARTS)
        expected = (inside + at_ends) * widths / (widths + _END_STOPS - _END_STARTS)
        ratios = special.rel_entr(inside, expected)
        ratios += special.rel_entr(at_ends, inside + at_ends - expected)
        roots = np.sign(expected - inside) * np.sqrt(2 * np.maximum(ratios, 0))
        return max(float(roots.max(axis=2).min(axis=0).max()), 0.0)

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        """The number of rows in each middle window, and in the end windows that go with it."""
        below: Callable[[Array], Array] = np.sort(self.positions).searchsorted
        return below(_STOPS) - below(_STARTS), below(_END_STOPS) - below(_END_STARTS)


def gap_threshold(significance: float) -> float:
    """The strength from which a gap counts: 3.5 standard errors at a level of 0.01."""
    return float(-special.ndtri(significance / _EFFECTIVE_TESTS))


class GapTest:
    """Measures gaps between sets of the points, and remembers them.

    `graph`, of the points' neighbors, says which clusters are closest. Without it their centers do.
    Only the points marked `independent` are counted: by default, all. `leading` holds the same
    points in fewer coordinates, where a small cluster is more compact.
    """

    def __init__(
        self,
        points: Array,
        graph: sparse.csr_array | None,
        threshold: float,
        independent: Array | slice = slice(None),
        leading: Array | None = None,
    ) -> None:
        self.points, self.graph, self.threshold = points, graph, threshold
        self._independent, self._counted = independent, points[independent]
        self._leading = None if leading is None else leading[independent]
        self._measured: dict[tuple[bytes, bytes], Gap] = {}

    def measure(self, groups: Agglomeration, first: int, second: int) -> Gap:
        """The gap between two of the groups."""
        labels, points = groups.labels[self._independent], self._counted
        rows, others = np.flatnonzero(labels == first), np.flatnonzero(labels == second)
        key = (rows.tobytes(), others.tobytes())
        if key not in self._measured:
            gap = Gap.between(points, rows, others)
            smaller, larger = sorted([len(rows), len(others)])
            looks = [gap]
            if smaller and not gap.separates(self.threshold):
                if self.graph is not None and groups.link(first, second) < _WEAK_LINK:
                    looks.append(Gap.between(points, *_contact(points, rows, others)))
                is_promising = larger > _LOPSIDED * smaller and gap.strength() > _PROMISING
                if self._leading is not None and is_promising:
                    looks.append(Gap.between(self._leading, rows, others))
            self._measured[key] = max(looks, key=Gap.strength) if len(looks) > 1 else gap
        return self._measured[key]

    def join(self, labels: Array, depth: float = 1.0) -> Array:
        """Join the closest clusters that have no gap, until each has one to its neighbors."""
        groups = Agglomeration(self.points, self.graph, labels)
        is_apart = np.zeros((groups.count, groups.count), dtype=bool)
        while pairs := [p for p in groups.closest_pairs(_TESTED_NEIGHBORS) if not is_apart[p]]:
            for first, second in pairs:
                if not self.measure(groups, first, second).separates(self.threshold, depth):
                    groups.merge(first, second)
                    is_apart = np.delete(np.delete(is_apart, second, 0), second, 1)
                    is_apart[first] = is_apart[:, first] = False
                    break
                is_apart[first, second] = True
        return groups.labels


def _left_out_scores(rows: Array, targets: Array) -> tuple[Array, Array]:
    """Each centered row's ridge prediction from the other rows, and the weights fitted on all."""
    scatter = rows.T @ rows
    scatter.flat[:: len(scatter) + 1] += _RIDGE * scatter.trace() / len(rows) or 1.0
    root = linalg.cholesky(scatter, check_finite=False)
    whitening = linalg.get_lapack_funcs("trtri", [root])(root)[0]
    white = rows @ whitening
    weights = white.T @ targets
    leverages = squared_norms(white) + 1 / len(rows)
    return targets - (targets - white @ weights) / (1 - leverages), whitening @ weights


def _near_line(points: Array, rows: Array, center: Array, direction: Array) -> Array:
    """The points other than `rows` in a tube around a line, wide enough for most of `rows`."""
    shifted = points - center
    squares = squared_norms(shifted)
    distances = squares - (shifted @ (direction / (np.linalg.norm(direction) or 1))) ** 2
    rounding = 100 * np.finfo(points.dtype).eps * squares[rows].max()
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
