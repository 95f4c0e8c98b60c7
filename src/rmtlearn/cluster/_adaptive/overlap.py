"""Whether clusters with no clear gap between them are more than slices of a simple cloud."""

import numpy as np
import scipy
from scipy import special

from rmtlearn._core.data.blocks import dense, sample_rows
from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.clustering import Clustering
from rmtlearn.cluster._adaptive.coordinates import MANY_SPIKES, Principal
from rmtlearn.cluster._adaptive.null_test import (
    MIN_TESTABLE_ROWS,
    MOST_TESTED_ROWS,
    gaussian_p_value,
)
from rmtlearn.cluster._adaptive.routes import ChannelRoute, DirectionRoute
from rmtlearn.cluster._gaps import Gap

# Cuts through a skewed or heavy-tailed cloud have a dip weaker than this, in standard errors.
_HINT = 1.0
# Enough rows to tell a few factors from many, and enough columns to test their ranks.
_SPECTRUM_ROWS, _RANKED_COLUMNS = 200, 5000


def are_overlapping_classes(found: Clustering, significance: float) -> bool:
    """Whether to keep the splits that have no gap."""
    route = found.route
    shallow = [gap for gap in found.gaps.values() if not gap.separates(found.test.threshold)]
    dip = Gap.pooled(shallow).strength() if shallow else 0.0
    if isinstance(route, ChannelRoute) and route.signals != ("mean",):
        return dip > _HINT and _divides_a_complex_cloud(found, significance)
    if not isinstance(route, ChannelRoute) and route.principal.has_many_spikes:
        return _divides_a_complex_cloud(found, significance)
    if isinstance(route, DirectionRoute):
        if found.n_clusters - found.n_separated > route.principal.n_spikes + 1:
            return False  # more clusters than directions only tile a curved shape
        if found.n_separated > 1 and _leaves_only_noise(route.principal, found.groups):
            return False
        if dip > 0 and _leaves_only_noise(route.principal, found.cut.labels):
            return True
    # In a few directions a cut cannot make a dip of its own, so slight ones add up to evidence.
    return bool(dip > -special.ndtri(significance))


def _leaves_only_noise(principal: Principal, labels: Array) -> bool:
    """Whether the clusters' means account for every spike, as those of a Gaussian mixture do."""
    spiked = principal.scaled(max(principal.n_spikes, 1))
    members = one_hot(labels, labels.max() + 1)
    within = spiked - (members.T @ spiked / members.sum(axis=0)[:, None])[labels]
    return bool(np.linalg.norm(within, 2) ** 2 < principal.noise_edge)


def _divides_a_complex_cloud(found: Clustering, significance: float) -> bool:
    """Whether the largest group that is divided is neither of two simple kinds of cloud.

    Those are a few factors with noise, and a Gaussian whose columns were each skewed.
    """
    sample, is_divided = found.route.sample, np.bincount(found.group_of_cluster) > 1
    cloud = found.groups == (np.bincount(found.groups) * is_divided).argmax()
    members = sample.rng.permutation(np.flatnonzero(cloud & sample.independent))
    if len(members) < MIN_TESTABLE_ROWS:
        return False
    rows = sample.rows[members[:MOST_TESTED_ROWS]]
    needs_spikes = found.route.signals != ("spread",)
    if needs_spikes and not Principal.of(rows[:_SPECTRUM_ROWS], MANY_SPIKES).has_many_spikes:
        return False
    scores = _normal_scores(rows, sample.rng)
    return gaussian_p_value(scores, significance, sample.rng) <= significance


def _normal_scores(rows: Matrix, rng: np.random.Generator) -> Array:
    """Replace each cell by the Gaussian quantile of its rank in its column."""
    n, p = rows.shape
    ranks = scipy.stats.rankdata(dense(rows[:, sample_rows(p, _RANKED_COLUMNS, rng)]), axis=0)
    quantiles = special.ndtri(np.arange(2 * n + 2) / (2 * n + 2)).astype(np.float32)
    return quantiles[(2 * ranks).astype(int)]  # tied ranks end in a half
