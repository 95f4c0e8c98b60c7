"""The three ways to cluster, and the choice between them.

A route has `points`, the coordinates of the sampled rows; `place`, which maps new rows to them;
`tested_points`, in which a gap cannot be an artifact; a neighbor `graph` or None; and `signals`,
what the clusters differ in. It can weigh numbers of clusters, and make a cut.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.partitions import number_by_size
from rmtlearn._core.prepare.maps import Chain, Project, SignedRoot, UnitRows
from rmtlearn._core.prepare.rows import squared_norms, unit_rows
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.channels import Channels, admit_channels, is_symmetric
from rmtlearn.cluster._adaptive.coordinates import (
    MANY_SPIKES,
    Principal,
    centered,
    column_means,
    working_form,
)
from rmtlearn.cluster._adaptive.cuts import cut_graph, refined
from rmtlearn.cluster._adaptive.evidence import eigengap_evidence, graph_evidence, mixture_evidence
from rmtlearn.cluster._adaptive.graph import mutual_graph, neighbor_count, pieces, votes
from rmtlearn.cluster._adaptive.splitting import split_scores
from rmtlearn.cluster._cut import Cut, cut_points, flattened

# With fewer rows there are too few neighbors to make a graph of.
_MIN_GRAPH_ROWS = 12
# Row lengths with a gap this large may hide groups that directions would merge.
_CLEAR_LENGTH_GAP = 0.5
# An eigenvalue this many times the one before it is more than a line (4) or a sheet can give.
_DECISIVE_EIGENGAP = np.log(8)
# A sum over many features is Gaussian unless there are groups, so a split of one need only get
# half way from a Gaussian's score to an even spread's.
_HEAD_START = 0.1
_MOST_TOUCHING_BLOBS = 6
# Laplacian eigenvalues that count as zero; shapes in few dimensions have very small ones.
_DISTANCE_FLOOR = 1e-4


@dataclass
class Sample:
    """The distinct sampled rows, and what is computed from them for more than one route.

    `copies` says which of them each sampled row is, `independent` marks those that tests may
    count, and `units` is applied to them before anything else.
    """

    raw: Matrix
    copies: Array
    independent: Array
    max_clusters: int
    rng: np.random.Generator
    units: Chain = field(default_factory=Chain)

    def __post_init__(self) -> None:
        in_units = self.units(self.raw)
        working = working_form(in_units)
        self.form, self.rows = Chain.of(self.units, working), working(in_units)
        self.is_non_negative = self.rows.min() >= 0
        # The square root evens out counts and intensities, whose variance grows with their size.
        self.stabilize = Chain.of(SignedRoot()) if self.is_non_negative else Chain()
        self._graphs: dict[tuple[int, int], sparse.csr_array] = {}

    def numbered(self, labels: Array) -> Array:
        """Number clusters from the largest down, counting the copies of each row."""
        numbers = np.empty_like(labels)
        numbers[self.copies] = number_by_size(labels[self.copies])
        return numbers

    @cached_property
    def stabilized(self) -> Matrix:
        return self.stabilize(self.rows)

    @cached_property
    def plain(self) -> Principal:
        return Principal.leading(self.rows, self.max_clusters)

    @cached_property
    def directions(self) -> Principal:
        return Principal.leading(unit_rows(self.stabilized), self.max_clusters)

    @cached_property
    def symmetric(self) -> bool:
        return is_symmetric(self.stabilized, self.rng)

    def direction_graph(self, points: Array, count: int) -> sparse.csr_array:
        """Two votes from the filtered coordinates, and one from the rows as they came."""
        if (key := (points.shape[1], count)) not in self._graphs:
            unfiltered = unit_rows(self.rows)
            if not sparse.issparse(unfiltered):
                unfiltered = centered(unfiltered, column_means(unfiltered))
            self._graphs[key] = mutual_graph(2 * votes(points, count) + votes(unfiltered, count))
        return self._graphs[key]


@dataclass
class DistanceRoute:
    """Plain distances: for few features, few rows, or groups that lie far apart."""

    sample: Sample
    n_clusters: int
    signals = ("distance",)

    @property
    def principal(self) -> Principal:
        return self.sample.plain

    @cached_property
    def place(self) -> Project:
        if (width := self.sample.rows.shape[1]) < FEW_FEATURES:
            return Project(np.eye(width), self.principal.mean)
        return self.principal.projection(np.sqrt(self.principal.eigenvalues))

    @cached_property
    def points(self) -> Array:
        return self.place(self.sample.rows).astype(np.float64)

    @property
    def tested_points(self) -> Array:
        return self.points

    @cached_property
    def graph(self) -> sparse.csr_array | None:
        if len(self.points) < max(_MIN_GRAPH_ROWS, 2 * self.n_clusters):
            return None
        return mutual_graph(votes(self.points, neighbor_count(len(self.points), self.n_clusters)))

    def evidence(self, max_clusters: int, n_separated: int, pieces: Array) -> Array:
        # A few features may well be spread evenly, so a split must beat that by a standard error.
        leading, handicap = self.principal.scaled(MANY_SPIKES), 1 / np.sqrt(len(self.points))
        blobs = mixture_evidence(leading, max_clusters, n_separated, -handicap, self.sample.rng)
        if self.graph is None:
            return blobs
        breaks = eigengap_evidence(self.graph, max_clusters, _DISTANCE_FLOOR, self.sample.rng)
        # Many blobs that touch each other are only tiling a curved shape.
        is_curved = blobs.argmax() >= _MOST_TOUCHING_BLOBS
        return breaks if is_curved or breaks.max() > _DECISIVE_EIGENGAP else blobs

    def cut(self) -> Cut:
        if self.graph is None:
            return cut_points(self.points, self.n_clusters, self.sample.rng)
        cut = cut_graph(self.graph, self.n_clusters, self.sample.rng)
        return replace(cut, picture=flattened(self.points))


@dataclass
class ChannelRoute:
    """k-means on the few coordinates that clearly split: spread, shape, and means beside them."""

    sample: Sample
    n_clusters: int
    channels: Channels
    coordinates: Array
    graph = None

    @cached_property
    def points(self) -> Array:
        return self.channels.weighted(self.coordinates)

    @property
    def tested_points(self) -> Array:
        """The points without their clipping, which piles rows up, and with safer directions."""
        columns = self.channels.direction_columns
        own, leading = np.hsplit(
            self.coordinates * self.channels.weights, [self.points.shape[1] - len(columns)]
        )
        if not len(columns):
            return own
        safe = DirectionRoute(self.sample, self.n_clusters).tested_points[:, columns]
        return np.hstack([own, safe * leading.std(axis=0) / safe.std(axis=0)])

    @property
    def place(self) -> Chain:
        return Chain.of(self.sample.stabilize, self.channels)

    @property
    def principal(self) -> Principal:
        return self.sample.directions

    @property
    def signals(self) -> tuple[str, ...]:
        return tuple(self.channels.names)

    def evidence(self, max_clusters: int, n_separated: int, pieces: Array) -> Array:
        return mixture_evidence(
            self.points, max_clusters, n_separated, _HEAD_START, self.sample.rng
        )

    def cut(self) -> Cut:
        return cut_points(self.points, self.n_clusters, self.sample.rng)


@dataclass
class DirectionRoute:
    """A neighbor graph of the rows' directions, with the noise filtered out."""

    sample: Sample
    n_clusters: int
    is_exact: bool = True
    signals = ("mean",)

    @property
    def principal(self) -> Principal:
        return self.sample.directions

    @cached_property
    def place(self) -> Chain:
        projection = self.principal.projection(self.principal.levelled_weights(self.n_clusters))
        return Chain.of(self.sample.stabilize, UnitRows(), projection, UnitRows())

    @cached_property
    def points(self) -> Array:
        return unit_rows(self._levelled(self.n_clusters))

    @property
    def tested_points(self) -> Array:
        """Coordinates in which scaling rows to unit length has piled none of them up.

        It does so at the poles of a strong direction, in a cloud around the origin or of few
        dimensions. So those are projected as they came.
        """
        principal, rows = self.principal, self.sample.stabilized
        if not principal.has_many_spikes:
            count = max(principal.n_spikes + 1, self.n_clusters - 1 if self.is_exact else 0)
            lengths = np.sqrt(principal.eigenvalues[:count])
            return Project(principal.projection(lengths).matrix, column_means(rows))(rows)
        if self.sample.is_non_negative:
            return self.points
        weights = principal.levelled_weights(self.n_clusters)
        linear = Project(principal.projection(weights).matrix, column_means(rows))(rows)
        return unit_rows(linear * (weights / linear.std(axis=0)))

    @property
    def graph(self) -> sparse.csr_array:
        count = neighbor_count(len(self.points), self.n_clusters if self.is_exact else 1)
        return self.sample.direction_graph(self.points, count)

    def evidence(self, max_clusters: int, n_separated: int, pieces: Array) -> Array:
        if self.principal.has_many_spikes:
            return graph_evidence(
                self.points, self.graph, pieces, max_clusters, n_separated, self.sample.rng
            )
        spiked = self._levelled(1)
        return mixture_evidence(spiked, max_clusters, n_separated, _HEAD_START, self.sample.rng)

    def cut(self) -> Cut:
        cut = cut_graph(self.graph, self.n_clusters, self.sample.rng)
        if not self.sample.symmetric:
            return cut
        return replace(cut, labels=refined(cut.labels, self.graph, self.points))

    def _levelled(self, fewest: int) -> Array:
        weights = self.principal.levelled_weights(fewest)
        return self.principal.scores[:, : len(weights)] * weights


Route = DistanceRoute | ChannelRoute | DirectionRoute


def choose_route(sample: Sample, n_clusters: int, *, exact: bool = True) -> Route:
    """Pick the route for `n_clusters`, or for any number up to it if not `exact`."""
    n, p = sample.rows.shape
    by_distance = DistanceRoute(sample, n_clusters if exact else 1)
    if p < FEW_FEATURES or n < max(_MIN_GRAPH_ROWS, 2 * n_clusters):
        return by_distance
    if split_scores(np.sqrt(squared_norms(sample.rows))[:, None])[0] > _CLEAR_LENGTH_GAP:
        n_pieces = pieces(by_distance.graph).max() + 1
        if n_pieces == n_clusters or (n_pieces > 1 and not exact):
            return by_distance
    directions = sample.directions
    if not len(directions.eigenvalues) or (directions.is_flat and sample.plain.ends_in_noise):
        return by_distance
    if sample.symmetric or directions.n_spikes < n_clusters - 1:
        admitted = admit_channels(sample.stabilized, directions, n_clusters)
        if admitted is not None:
            return ChannelRoute(sample, n_clusters, *admitted)
    return DirectionRoute(sample, n_clusters, exact)
