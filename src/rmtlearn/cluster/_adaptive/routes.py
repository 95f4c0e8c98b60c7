"""The three ways to cluster, and the choice between them.

A route has `points`, the coordinates of the sampled rows; `place`, which maps new rows to them;
`signals`, what the clusters differ in; and it can weigh numbers of clusters and make a cut.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from rmtlearn._core.prepare.maps import Chain, Project, SignedRoot, UnitRows
from rmtlearn._core.prepare.rows import squared_norms, unit_rows
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.channels import Channels, admit_channels, is_symmetric
from rmtlearn.cluster._adaptive.coordinates import (
    Principal,
    centered,
    column_means,
    working_form,
)
from rmtlearn.cluster._adaptive.cuts import cut_graph, refined
from rmtlearn.cluster._adaptive.evidence import eigengap_evidence, mixture_evidence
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
# Laplacian eigenvalues that count as zero: shapes in few dimensions have far smaller ones.
_DISTANCE_FLOOR, _DIRECTION_FLOOR = 1e-4, 0.02


class Sample:
    """The distinct sampled rows, and what is computed from them for more than one route."""

    def __init__(self, raw: Matrix, max_clusters: int, rng: np.random.Generator) -> None:
        self.form = working_form(raw)
        self.rows = self.form(raw)
        # The square root evens out counts and intensities, whose variance grows with their size.
        self.stabilize = Chain.of(SignedRoot()) if self.rows.min() >= 0 else Chain()
        self.max_clusters = max_clusters
        self.rng = rng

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

    @cached_property
    def graph(self) -> sparse.csr_array:
        return mutual_graph(votes(self.points, neighbor_count(len(self.points), self.n_clusters)))

    def evidence(self, max_clusters: int) -> Array:
        # A few features may well be spread evenly, so a split must beat that by a standard error.
        leading, handicap = self.principal.scaled(max_clusters), 1 / np.sqrt(len(self.points))
        blobs = mixture_evidence(leading, max_clusters, -handicap, self.sample.rng)
        if len(self.points) < _MIN_GRAPH_ROWS:
            return blobs
        breaks = eigengap_evidence(self.graph, max_clusters, _DISTANCE_FLOOR, self.sample.rng)
        # Many blobs that touch each other are only tiling a curved shape.
        is_curved = blobs.argmax() >= _MOST_TOUCHING_BLOBS
        return breaks if is_curved or breaks.max() > _DECISIVE_EIGENGAP else blobs

    def cut(self) -> Cut:
        if len(self.points) < max(_MIN_GRAPH_ROWS, 2 * self.n_clusters):
            return cut_points(self.points, self.n_clusters, self.sample.rng)
        cut = cut_graph(self.graph, self.n_clusters, self.sample.rng)
        return replace(cut, picture=flattened(self.points))


@dataclass
class ChannelRoute:
    """k-means on the few coordinates that clearly split: spread, shape, and means beside them."""

    sample: Sample
    n_clusters: int
    channels: Channels
    points: Array

    @property
    def place(self) -> Chain:
        return Chain.of(self.sample.stabilize, self.channels)

    @property
    def principal(self) -> Principal:
        return self.sample.directions

    @property
    def signals(self) -> tuple[str, ...]:
        return tuple(self.channels.names)

    def evidence(self, max_clusters: int) -> Array:
        return mixture_evidence(self.points, max_clusters, _HEAD_START, self.sample.rng)

    def cut(self) -> Cut:
        return cut_points(self.points, self.n_clusters, self.sample.rng)


@dataclass
class DirectionRoute:
    """A neighbor graph of the rows' directions, with the noise filtered out."""

    sample: Sample
    n_clusters: int
    signals = ("mean",)

    @property
    def principal(self) -> Principal:
        return self.sample.directions

    @cached_property
    def place(self) -> Chain:
        projection = self.principal.projection(self._weights)
        return Chain.of(self.sample.stabilize, UnitRows(), projection, UnitRows())

    @cached_property
    def points(self) -> Array:
        return unit_rows(self._levelled)

    def evidence(self, max_clusters: int) -> Array:
        n_spikes = self.principal.n_spikes
        if n_spikes < max_clusters:  # the spectrum is that of a Gaussian mixture
            spiked = self._levelled[:, : max(n_spikes, 1)]
            return mixture_evidence(spiked, max_clusters, _HEAD_START, self.sample.rng)
        return eigengap_evidence(self._graph(1), max_clusters, _DIRECTION_FLOOR, self.sample.rng)

    def cut(self) -> Cut:
        graph = self._graph(self.n_clusters)
        cut = cut_graph(graph, self.n_clusters, self.sample.rng)
        if not self.sample.symmetric:
            return cut
        return replace(cut, labels=refined(cut.labels, graph, self.points))

    @cached_property
    def _weights(self) -> Array:
        return self.principal.levelled_weights(self.n_clusters)

    @property
    def _levelled(self) -> Array:
        return self.principal.scores[:, : len(self._weights)] * self._weights

    def _graph(self, n_clusters: int) -> sparse.csr_array:
        """Two votes from the filtered coordinates, and one from the rows as they came."""
        count = neighbor_count(len(self.points), n_clusters)
        unfiltered = unit_rows(self.sample.rows)
        if not sparse.issparse(unfiltered):
            unfiltered = centered(unfiltered, column_means(unfiltered))
        return mutual_graph(2 * votes(self.points, count) + votes(unfiltered, count))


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
    return DirectionRoute(sample, n_clusters)
