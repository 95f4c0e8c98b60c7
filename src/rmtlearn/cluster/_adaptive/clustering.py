"""A cut of the sample into clusters, and which of them a gap separates."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.routes import (
    DirectionRoute,
    DistanceRoute,
    Route,
    Sample,
    choose_route,
)
from rmtlearn.cluster._agglomeration import Agglomeration
from rmtlearn.cluster._cut import Cut, flattened
from rmtlearn.cluster._gaps import Gap, GapTest, gap_threshold

# Up to this many clusters, every pair is measured; beyond, each with its two closest.
_ALL_PAIRS = 5
# The levelled directions: about equally strong, so unit length in them favors none.
_LEADING = 10


@dataclass
class Clustering:
    """The clusters, numbered by size. `candidates` are the numbers that "auto" weighed."""

    route: Route
    cut: Cut
    test: GapTest
    candidates: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, n_clusters: int, significance: float) -> "Clustering":
        if n_clusters == 1:
            route: Route = DistanceRoute(sample, 1)
            cut = Cut(np.zeros(len(route.points), dtype=int), 1.0, flattened(route.points))
        else:
            route = choose_route(sample, n_clusters)
            cut = route.cut()
        return cls(route, cut, gap_test(route, significance))

    def __post_init__(self) -> None:
        self.cut = replace(self.cut, labels=self.route.sample.numbered(self.cut.labels))

    @property
    def n_clusters(self) -> int:
        return int(self.cut.labels.max()) + 1

    @cached_property
    def groups(self) -> Array:
        """Each row's separated group: its cluster, joined with those that it has no gap to."""
        return self.route.sample.numbered(self.test.join(self.cut.labels))

    @property
    def group_of_cluster(self) -> Array:
        return self.groups[np.unique(self.cut.labels, return_index=True)[1]]

    @property
    def n_separated(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def gaps(self) -> dict[tuple[int, int], Gap]:
        """The gaps between the closest clusters."""
        clusters = Agglomeration(self.test.points, self.test.graph, self.cut.labels)
        pairs = clusters.closest_pairs(_ALL_PAIRS if clusters.count <= _ALL_PAIRS else 2)
        return {pair: self.test.measure(clusters, *pair) for pair in pairs}


def gap_test(route: Route, significance: float) -> GapTest:
    """The test for gaps among the rows, in the coordinates of a route."""
    points, leading = route.tested_points, None
    if isinstance(route, DirectionRoute) and route.principal.has_many_spikes:
        leading = unit_rows(points[:, :_LEADING]) if points.shape[1] > _LEADING else None
    threshold = gap_threshold(significance)
    return GapTest(points, route.graph, threshold, route.sample.independent, leading)
