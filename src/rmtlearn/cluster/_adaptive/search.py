"""The search for the number of clusters."""

import numpy as np

from rmtlearn._core.linalg.partitions import agreement
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array
from rmtlearn.cluster._adaptive.clustering import Clustering, gap_test
from rmtlearn.cluster._adaptive.coordinates import MANY_SPIKES
from rmtlearn.cluster._adaptive.cuts import cut_into_pieces, follow_majority
from rmtlearn.cluster._adaptive.evidence import eigengap_evidence
from rmtlearn.cluster._adaptive.overlap import are_overlapping_classes
from rmtlearn.cluster._adaptive.routes import (
    ChannelRoute,
    DirectionRoute,
    Route,
    Sample,
    choose_route,
)
from rmtlearn.cluster._agglomeration import Agglomeration
from rmtlearn.cluster._cut import Cut, flattened

# No number of clusters is considered that would leave them smaller than this on average.
MIN_MEAN_SIZE = 6
# The search for gaps starts from this many more pieces than there may be clusters.
_SPARE_PIECES = 8
# Real classes hold shallow gaps between their subtypes. A gap this deep is never overruled.
_DEEP = 0.5
# Laplacian eigenvalues that count as zero, in a graph of noisy directions.
_NOISY_FLOOR = 0.02
_MAX_CANDIDATES = 5


def find_clusters(sample: Sample, significance: float, may_be_gaussian: bool) -> Clustering:
    """Choose the number of clusters: all that gaps separate, and more if the evidence allows."""
    most = max(2, min(sample.max_clusters, sample.rows.shape[0] // MIN_MEAN_SIZE))
    survey = choose_route(sample, min(most, MANY_SPIKES), exact=False)
    progress("Looking for gaps")
    search = _GapSearch(survey, most, significance)
    n_separated = min(int(search.groups.max()) + 1, most)
    if may_be_gaussian and n_separated == 1:
        return Clustering.of(sample, 1, significance)

    progress("Weighing the numbers of clusters")
    evidence = survey.evidence(most, n_separated, search.pieces[0])
    has_subtypes = search.route is survey and survey.principal.has_many_spikes
    firm = search.test.join(search.groups, _DEEP) if has_subtypes else search.groups
    fewest = min(int(firm.max()) + 1, most)
    wanted = fewest + int(evidence[fewest - 1 :].argmax())
    progress("Clustering")
    counts = [wanted]
    if has_subtypes and sample.symmetric and (stepped := search.count_by_eigengap()) > n_separated:
        # Gaussian classes with correlated noise blur the quick cut, and show in the spectrum.
        counts = sorted([wanted, stepped], reverse=True)
    for count in dict.fromkeys([*counts, n_separated]):
        found = Clustering.of(sample, count, significance)
        if _count_kept(firm, found.cut.labels) < fewest:
            continue
        may_overlap = count > fewest and count in (wanted, n_separated)
        if found.n_separated == count or (
            may_overlap and are_overlapping_classes(found, significance)
        ):
            break
    else:
        found = search.clustering()
    found.candidates = _candidates(evidence, found.n_clusters)
    return found


class _GapSearch:
    """Cuts the rows into many pieces, and joins those with no gap between them."""

    def __init__(self, survey: Route, most: int, significance: float) -> None:
        # The channels are chosen for large classes, and a small one may lie in any direction.
        sample, is_channel = survey.sample, isinstance(survey, ChannelRoute)
        self.route = DirectionRoute(sample, survey.n_clusters, False) if is_channel else survey
        self.test, self.most = gap_test(self.route, significance), most
        n_rows = len(self.route.points)
        self.pieces = np.zeros((2, n_rows), dtype=int)
        if self.route.graph is not None:
            count = min(max(n_rows // MIN_MEAN_SIZE, 4), max(most, MANY_SPIKES) + _SPARE_PIECES)
            self.pieces = cut_into_pieces(self.route.graph, count, sample.rng)
        self.groups = self.test.join(self.pieces[0])

    def count_by_eigengap(self) -> int:
        graph, rng = self.route.graph, self.route.sample.rng
        if graph is None:
            return 1
        return int(eigengap_evidence(graph, self.most, _NOISY_FLOOR, rng).argmax()) + 1

    def clustering(self) -> Clustering:
        """The separated groups, for when a cut into as many clusters does not find them."""
        graph, rng = self.route.graph, self.route.sample.rng
        groups = Agglomeration(self.route.points, graph, self.groups)
        while groups.count > self.most:
            groups.merge(*groups.closest_pairs()[0])
        labels = follow_majority(graph, groups.labels[None], groups.count, rng)[0]
        stability = agreement(self.groups, self.test.join(self.pieces[1]))
        return Clustering(
            self.route, Cut(labels, stability, flattened(self.route.points)), self.test
        )


def _candidates(evidence: Array, chosen: int) -> dict[int, float]:
    """The number chosen and its best rivals, with their evidence; nothing for one cluster."""
    rivals = [k for k in np.argsort(-evidence, kind="stable") + 1 if evidence[k - 1] > 0]
    listed = list(dict.fromkeys([chosen, *rivals]))[:_MAX_CANDIDATES] if chosen > 1 else []
    return {int(k): float(evidence[k - 1]) for k in listed}


def _count_kept(groups: Array, labels: Array) -> int:
    """How many of the groups a clustering keeps apart: each goes to the cluster with most of it."""
    return len({np.bincount(labels[groups == group]).argmax() for group in np.unique(groups)})
