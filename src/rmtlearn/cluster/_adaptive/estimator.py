"""The `AdaptiveSpectralClustering` estimator."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess.dependence import find_dependence
from rmtlearn._core.assess.guard import Envelope, caution_unlike
from rmtlearn._core.data.blocks import gather, map_rows, sample_rows, take_rows
from rmtlearn._core.data.validation import (
    as_generator,
    check_count,
    check_fraction,
    check_matrix,
    feature_names,
)
from rmtlearn._core.prepare.maps import Chain, Rescale, RowMap
from rmtlearn._core.prepare.rows import distinct_rows
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary, format_p_value
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.cluster._adaptive.clustering import Clustering
from rmtlearn.cluster._adaptive.null_test import MIN_TESTABLE_ROWS, gaussian_p_value
from rmtlearn.cluster._adaptive.profiles import markers, profile
from rmtlearn.cluster._adaptive.routes import Sample
from rmtlearn.cluster._adaptive.search import MIN_MEAN_SIZE, find_clusters
from rmtlearn.cluster._adaptive.wording import summarize
from rmtlearn.cluster._checks import check_enough_rows
from rmtlearn.cluster._cut import UNSTABLE
from rmtlearn.cluster._prototypes import Prototypes
from rmtlearn.cluster._tree import grow_tree
from rmtlearn.cluster._units import Outsized, caution_if_two_scales

# Among a few columns, a spread this many times another's suggests different units.
_UNIT_MISMATCH = 100


class AdaptiveSpectralClustering(ClusterMixin, BaseEstimator):
    """Spectral clustering that tunes itself, and says when there are no clusters.

    It finds classes that differ in their means, in their spread or in the shape of their
    covariance: the three things that a kernel can see in high dimension (Couillet, 2016).

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" finds the groups that gaps separate. It divides a cloud with no gap only if that is
        more than a Gaussian with skewed columns, so it may answer 1.
    max_clusters : int
        The most that "auto" considers, and the depth of the tree. Up to 100 is practical.
    max_samples : int
        Beyond this many rows, a random sample is clustered and the rest join the nearest cluster.
    significance : float
        The level of the tests.
    random_state : int, Generator or RandomState, optional
        The seed.
    verbose : bool
        Whether to print progress.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Each row's cluster; 0 is the largest.
    n_clusters_ : int
        The number of clusters. 1 means that none were found.
    n_separated_ : int
        The number of groups left once clusters with no gap between them are joined.
    separated_groups_ : array of shape (n_clusters_,)
        The group of each cluster.
    gaps_ : array of shape (n_clusters_, n_clusters_)
        The evidence of a dip in density between two clusters, in standard errors; 3.5 is needed at
        the default level. Beyond five clusters only the closest pairs are measured, the rest NaN.
    gap_positions_ : dict
        For each measured pair, the weakest gap first, the rows' positions on the line across it:
        those of either cluster, and of others near the line. `plot.cluster_gaps` draws them.
    tree_ : array of shape (n_leaves, n_leaves)
        The tree of splits, which `labels_at` reads: row k − 1 gives each leaf's cluster among k.
    leaves_ : array of shape (n_samples,)
        Each row's leaf: its cluster at the finest level.
    candidates_ : dict
        Under "auto", the number chosen and then its rivals, each with its evidence.
    p_value_ : float
        The test of "one Gaussian cloud, of any covariance". Other shapes of one cloud fail it too,
        and a small separated group can escape it.
    stability_ : float
        The share of rows on which other starts agree with the result. It is not an accuracy.
    signals_ : tuple of str
        What the clusters differ in: "mean", "spread", "shape", or plain "distance".
    feature_effects_ : array of shape (n_clusters_, n_features)
        Each cluster's mean less that of the other rows, in standard deviations of the feature.
    markers_ : array of shape (n_clusters_, at most 5)
        The columns that most set each cluster apart; none if they differ only in covariance.
    eigenvalues_ : array
        The leading principal variances of the rows as they were clustered, as shares of the total.
    noise_edge_ : float
        The largest share that white noise of this size would give one direction.
    sample_indices_ : array
        The rows that were clustered: all of them, up to `max_samples`.
    embedding_ : array of shape (len(sample_indices_), 1 or 2)
        Coordinates to draw those rows in.

    Notes
    -----
    With m = min(n, max_samples), the fit takes O(m²p + min(m, p)³) time and O(mp) memory, plus
    m² for sparse rows or to look for shapes. Other rows are read by blocks, in O(p + m) time each.
    X may be an array, a DataFrame, a sparse matrix, a memory map or a Dask array.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.cluster import AdaptiveSpectralClustering
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> X, y = make_gaussian_mixture([200, 200], np.zeros((2, 300)), [1, 1.5], random_state=0)
    >>> model = AdaptiveSpectralClustering(random_state=0).fit(X)
    >>> model.n_clusters_, model.signals_
    (2, ('spread',))
    >>> model.n_separated_, len(set(model.labels_at(5)))
    (2, 5)
    >>> AdaptiveSpectralClustering(random_state=0).fit(X[y == 0]).n_clusters_
    1
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        max_clusters: int = 20,
        max_samples: int = 5000,
        significance: float = 0.01,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.max_samples = max_samples
        self.significance = significance
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Cluster the rows of X; `y` is ignored."""
        self._check_settings()
        X = check_matrix(self, X, fitting=True, min_rows=2, sparse=True, lazy=True)
        sample = self._draw_sample(X, as_generator(self.random_state))
        found, self.p_value_ = self._cluster_in_fair_units(sample)
        self._describe(found)
        self.leaves_ = self._label_all(X, self._grow_tree(found))
        self.labels_ = self.tree_[self.n_clusters_ - 1][self.leaves_]
        self._voice_doubts(found.route.sample)
        return self

    def predict(self, X: Matrix) -> Matrix:
        """Give each row the nearest cluster; lazily, if X is a Dask array."""
        rows = self._new_rows(X)
        return self._map(rows, self.tree_[self.n_clusters_ - 1].take)

    def labels_at(self, n_clusters: int, X: Matrix | None = None) -> Matrix:
        """Return the labels at a coarser or finer level of the tree, without a refit.

        Parameters
        ----------
        n_clusters : int
            The number of clusters, from 1 to `len(tree_)`.
        X : array, optional
            The rows to label; by default, those of the fit.

        Returns
        -------
        array of shape (n_samples,)
            Each row's cluster; 0 is the largest in the fit.
        """
        check_is_fitted(self)
        check_count("n_clusters", n_clusters)
        if n_clusters > len(self.tree_):
            raise ValueError(
                f"The tree ends at {len(self.tree_)} clusters; fit with n_clusters={n_clusters}."
            )
        level = self.tree_[n_clusters - 1]
        if X is None:
            return level[self.leaves_]
        return self._map(self._new_rows(X), level.take)

    def summary(self) -> Summary:
        """Say what was found, why, and how far to trust it."""
        check_is_fitted(self)
        return summarize(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_settings(self) -> None:
        check_count("n_clusters", self.n_clusters, auto=True)
        check_count("max_clusters", self.max_clusters, minimum=2)
        fewest = 2 if self.n_clusters == "auto" else max(2, self.n_clusters)
        check_count("max_samples", self.max_samples, minimum=fewest)
        check_fraction("significance", self.significance)

    def _new_rows(self, X: Matrix) -> Matrix:
        rows = check_matrix(self, X, fitting=False, sparse=True, lazy=True)
        findings = self._envelope.findings(rows, partial(feature_names, self), X)
        caution_unlike(findings, "The clusters")
        return rows

    def _draw_sample(self, X: Matrix, rng: np.random.Generator) -> Sample:
        self.sample_indices_ = sample_rows(X.shape[0], self.max_samples, rng)
        rows = take_rows(X, self.sample_indices_)
        self._envelope = Envelope.of_numbers(rows)
        first, copies = distinct_rows(rows)
        wanted = self.max_clusters if self.n_clusters == "auto" else self.n_clusters
        check_enough_rows(1 if self.n_clusters == "auto" else wanted, len(copies), len(first))
        rows = rows[first] if len(first) < len(copies) else rows
        return Sample(rows, copies, _independent(X, self.sample_indices_[first]), wanted, rng)

    def _cluster(self, sample: Sample) -> tuple[Clustering, float]:
        progress("Testing for structure")
        rows = sample.rows if sample.independent.all() else sample.rows[sample.independent]
        p_value = gaussian_p_value(rows, self.significance, sample.rng)
        if self.n_clusters == "auto" and rows.shape[0] >= MIN_TESTABLE_ROWS:
            return find_clusters(sample, self.significance, p_value > self.significance), p_value
        progress("Clustering")
        count = 1 if self.n_clusters == "auto" else self.n_clusters
        return Clustering.of(sample, count, self.significance), p_value

    def _cluster_in_fair_units(self, sample: Sample) -> tuple[Clustering, float]:
        """Cluster the rows; if a few columns dwarf the rest, also try with those scaled down."""
        found, p_value = self._cluster(sample)
        self._outsized = np.zeros(0, dtype=int)
        outsized = Outsized.among(sample.rows, found.test.threshold, sample.rng)
        if outsized is None or outsized.are_explained_by(sample.rows, found.groups):
            return found, p_value
        progress("Trying again with the widest columns scaled down")
        units = Chain.of(Rescale(scale=outsized.shrinking(self.n_features_in_)))
        other, other_p_value = self._cluster(replace(sample, units=units))
        is_better = other.n_separated >= found.n_separated
        caution(outsized.warning(were_shrunk=is_better))
        self._outsized = outsized.columns
        return (other, other_p_value) if is_better else (found, p_value)

    def _describe(self, found: Clustering) -> None:
        route, principal = found.route, found.route.principal
        self.n_clusters_, self.candidates_ = found.n_clusters, found.candidates
        self.n_separated_, self.separated_groups_ = found.n_separated, found.group_of_cluster
        self.gaps_, self.gap_positions_ = np.full((found.n_clusters,) * 2, np.nan), {}
        for pair, gap in sorted(found.gaps.items(), key=lambda item: item[1].strength()):
            self.gap_positions_[pair] = gap.by_side()
            self.gaps_[pair] = self.gaps_[pair[::-1]] = gap.strength()
        self.stability_ = found.cut.stability
        self.signals_ = route.signals if self.n_clusters_ > 1 else ()
        self.embedding_ = found.cut.picture[route.sample.copies]
        self.eigenvalues_ = principal.eigenvalues / principal.total
        self.noise_edge_ = principal.noise_edge / principal.total
        self._spreads, self.feature_effects_ = profile(route.sample.rows, found.cut.labels)
        self.markers_ = markers(self.feature_effects_, self.signals_)

    def _grow_tree(self, found: Clustering) -> Array:
        """Keep the tree and what `predict` needs, and return the leaves of the sampled rows."""
        route, sample = found.route, found.route.sample
        most = min(max(self.max_clusters, 2 * found.n_clusters), len(route.points) // MIN_MEAN_SIZE)
        leaves, self.tree_ = grow_tree(
            route.points, route.graph, found.cut.labels, most, sample.rng, sample.copies
        )
        clusters = self.tree_[self.n_clusters_ - 1]
        prototypes = Prototypes.of(route.points, leaves, sample.rng, clusters)
        self._predictor = Chain.of(sample.form, route.place, prototypes)
        return leaves[sample.copies]

    def _label_all(self, X: Matrix, sample_leaves: Array) -> Array:
        if len(sample_leaves) == X.shape[0]:
            return sample_leaves
        progress("Labeling the rows outside the sample")
        leaves = gather(self._map(X))
        leaves[self.sample_indices_] = sample_leaves
        return leaves

    def _map(self, X: Matrix, *then: RowMap) -> Matrix:
        """Give each row its leaf, and apply `then` to those."""
        return map_rows(Chain.of(self._predictor, *then), X, width=len(self.sample_indices_))

    def _voice_doubts(self, sample: Sample) -> None:
        n, p = sample.rows.shape
        if n < MIN_TESTABLE_ROWS:
            caution(f"{n} distinct rows are too few to test for clusters; add more rows.")
        elif self.n_clusters_ > self.n_separated_ == 1 and self.p_value_ > self.significance:
            caution(
                f"There is no evidence of clusters ({format_p_value(self.p_value_)}); check the "
                "labels against something that you know before you use them."
            )
        elif self.stability_ < UNSTABLE:
            caution("Other starts give quite different clusters; try another number of clusters.")
        if self.n_clusters == "auto" and self.n_clusters_ == self.max_clusters > 2:
            caution(
                f"{self.max_clusters} clusters are the most that were considered, and there may be "
                "more; raise max_clusters."
            )
        if p < FEW_FEATURES:
            spreads = sample.rows.std(axis=0)
            if spreads.max() > _UNIT_MISMATCH * spreads[spreads > 0].min():
                caution(
                    "Some columns vary over 100 times more than others, and decide the clusters; "
                    "standardize the columns if they are in different units."
                )
                return
        if self.n_separated_ == 1 and not len(self._outsized):
            caution_if_two_scales(sample.rows, np.zeros(n, int))


def _independent(X: Matrix, rows: Array) -> Array:
    """Mark those of the ascending `rows` that lie far enough apart in X to be independent."""
    dependence = find_dependence(X)
    if dependence is None:
        return np.ones(len(rows), dtype=bool)
    is_marked = np.diff(rows // dependence.reach, prepend=-1) > 0
    caution(
        f"{dependence} So the tests for clusters and gaps counted only one row in "
        f"{dependence.reach:,}, and the clusters may be stretches of the series."
    )
    return is_marked
