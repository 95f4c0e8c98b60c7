"""Marker genes, tested on clusters that they had no hand in.

A gene that helped to draw the clusters differs between them even in pure noise. So the genes are
split in two. Each half is decomposed afresh, the clusters are redrawn in its few components, and
the other half is tested on those. Unlike splitting each count, this needs no law for the noise.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy import special

from rmtlearn._core.counts.components import CountFit
from rmtlearn._core.counts.matrix import Counts, batch_sums
from rmtlearn._core.counts.whitening import Whitened, ratio
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Array
from rmtlearn.cluster._counts.assign import Discriminant, SoftUnitRows

_FEWEST_SAMPLED = 100
# With fewer genes to a component, a half's components could copy the noise of the other half.
_GENES_PER_COMPONENT = 4
# A marker must be higher by at least this factor, so that a slight misfit of depth marks nothing.
LEAST_FOLD_CHANGE = 1.1


@dataclass(frozen=True)
class Markers:
    """For each cluster and gene, the evidence that it is higher there than in the other cells."""

    p_values: Array
    q_values: Array
    log2_fold_changes: Array


def find_markers(
    fit: CountFit, labels: Array, usable: Array, width: int, rng: np.random.Generator
) -> Markers:
    """Test the genes that the fit used, on `usable` cells sampled to favor small clusters."""
    shape = (labels.max() + 1, len(fit.whitened.gene_weights))
    p_values, q_values, changes = np.ones(shape), np.ones(shape), np.zeros(shape)
    if shape[0] == 1:
        return Markers(p_values, q_values, changes)
    rows = np.flatnonzero(usable)[_sample(labels[usable], rng)]
    counts, labels = fit.whitened.counts.take(rows), labels[rows]
    genes = np.flatnonzero(fit.whitened.gene_weights)
    halves = [np.sort(half) for half in np.array_split(rng.permutation(genes), 2)]
    parts = [replace(counts, X=counts.X[:, half]) for half in halves]
    rescale = bool(np.any(fit.whitened.factors != 1))
    for half, tested, other in zip(halves, parts, parts[::-1], strict=True):
        changes[:, half] = _Excess.of(tested, labels, shape[0]).log2_fold_changes
        if (redrawn := _redrawn(other, labels, width, rescale)) is not None:
            p_values[:, half] = _Excess.of(tested, redrawn, shape[0]).p_values
    p_values[changes <= 0] = 1
    q_values[:, genes] = scipy.stats.false_discovery_control(p_values[:, genes], axis=1)
    return Markers(p_values, q_values, changes)


def _sample(labels: Array, rng: np.random.Generator) -> Array:
    if len(labels) <= ENOUGH_ROWS:
        return np.arange(len(labels))
    each = max(ENOUGH_ROWS // (labels.max() + 1), _FEWEST_SAMPLED)
    members = (np.flatnonzero(labels == label) for label in range(labels.max() + 1))
    return np.sort(np.concatenate([rng.permutation(rows)[:each] for rows in members]))


def _redrawn(counts: Counts, labels: Array, width: int, rescale: bool) -> Array | None:
    """The clusters as these genes alone tell them, or None if they are too few to decompose."""
    width = min(width, counts.X.shape[1] // _GENES_PER_COMPONENT)
    if not width:
        return None
    try:
        whitened = Whitened.of(counts, rescale=rescale)
    except ValueError:
        return None
    scores = CountFit.of(whitened, 0.5, width, width).scores
    points = SoftUnitRows.of(scores, width)(scores)
    return Discriminant.of(points, labels, labels)(points)


@dataclass(frozen=True)
class _Excess:
    """Each cluster's count of each gene, with the mean and variance that no difference would give.

    Those take the cells' totals and each gene's total in each batch as given.
    """

    observed: Array
    expected: Array
    variance: Array
    totals: Array

    @classmethod
    def of(cls, counts: Counts, labels: Array, n_clusters: int) -> "_Excess":
        X, codes = counts.X.astype(float), counts.codes
        depths, batches = X.sum(axis=1), batch_sums(codes, len(counts.batches))
        shares = ratio((batches @ X).toarray(), (batches @ depths)[:, None])
        clusters = batch_sums(labels, n_clusters)
        # The sums of the depths, and of their squares, in each cluster and batch.
        first, second = (((clusters * depths**q) @ batches.T).toarray() for q in (1, 2))
        totals, mean_squares = X.sum(axis=0), second.sum(axis=0) @ shares**2
        products = np.sum(((batches * depths) @ X).toarray() * shares, axis=0)
        squares = X.power(2).sum(axis=0) - 2 * products + mean_squares
        dispersions = ratio(np.maximum(squares - totals, 0), mean_squares)
        inside = ratio(first, first.sum(axis=0))
        linear, quadratic = (
            (1 - inside) ** 2 * sums + inside**2 * (sums.sum(axis=0) - sums)
            for sums in (first, second)
        )
        variance = linear @ shares + dispersions * (quadratic @ shares**2)
        return cls((clusters @ X).toarray(), first @ shares, variance, totals)

    @property
    def log2_fold_changes(self) -> Array:
        """Against the other cells, with half a count added where there may be none."""
        inside = (self.observed + 0.5) / (self.expected + 0.5)
        rest = (self.totals - self.observed + 0.5) / (self.totals - self.expected + 0.5)
        return np.log2(inside / rest)

    @property
    def p_values(self) -> Array:
        """From a beta law for the cluster's share of the gene, which is skewed as counts are."""
        # Where other clusters' markers take many counts, every ordinary gene looks raised here.
        weights = self.expected + np.finfo(float).tiny
        typical = np.quantile(
            self.log2_fold_changes, 0.5, 1, weights=weights, method="inverted_cdf", keepdims=True
        )
        share, fold = ratio(self.expected, self.totals), LEAST_FOLD_CHANGE * 2 ** typical.clip(0)
        size = np.maximum(ratio(share * (1 - share) * self.totals**2, self.variance) - 1, 1e-3)
        share = np.clip(fold * share / (fold * share + 1 - share), 1e-12, 1 - 1e-12)
        reached = np.clip(ratio(self.observed - 0.5, self.totals), 0, 1)
        tails = special.betainc(size * (1 - share), size * share, 1 - reached)
        return np.where(self.variance > 1e-9 * self.totals, tails, 1)
