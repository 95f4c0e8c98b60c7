"""The `CountClustering` estimator."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.counts.components import MAX_COMPONENTS, CountFit, fit_counts
from rmtlearn._core.counts.matrix import Counts
from rmtlearn._core.data.validation import (
    as_generator,
    check_count,
    check_fraction,
    feature_names,
)
from rmtlearn._core.linalg.partitions import number_by_size
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.cluster._checks import check_enough_rows
from rmtlearn.cluster._counts.assign import CountAssigner, Discriminant, SoftUnitRows
from rmtlearn.cluster._counts.groups import (
    coarser,
    cut_into_pieces,
    finer,
    nearest_gaps,
    separated_groups,
)
from rmtlearn.cluster._counts.markers import Markers, find_markers
from rmtlearn.cluster._counts.wording import (
    describe_clusters,
    describe_markers,
    list_clusters,
)
from rmtlearn.cluster._gaps import Gap

# Two groups of half this many cells are about the smallest that can show a gap.
_FEWEST_TESTABLE = 24
# Cells this many times shallower than the median are mostly noise, and would form clusters of it.
_SHALLOW = 20


class CountClustering(ClusterMixin, BaseEstimator):
    """Clusters of cells from raw counts, with their number and their marker genes.

    The cells are placed in the components of `CountPCA`, and cut into many small pieces. Pieces
    with no gap between them are joined, so that a gradient stays one cluster and a rare kind of
    cell stays apart. All cells take part, and none are sampled.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" gives the separated groups, or one cluster if there are none. A number joins the
        closest groups, or splits the widest.
    significance : float
        The level of the tests for components and for gaps.
    false_discovery_rate : float
        The share of each cluster's `markers_` that may be false.
    random_state : int, Generator or RandomState, optional
        The seed.
    verbose : bool
        Whether to name each step as it starts.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Each cell's cluster; 0 is the largest.
    n_clusters_ : int
        The number of clusters. 1 means that none were found.
    n_separated_ : int
        The number of groups that have a gap between every two.
    gaps_ : array of shape (n_clusters_, n_clusters_)
        The dip in density between each cluster and its nearest, in standard errors; NaN elsewhere.
    gap_positions_ : dict
        For those pairs, the weakest first, the cells' positions on the line across the gap, as
        `plot.cluster_gaps` draws them.
    n_components_ : int
        The number of components above the noise, up to 100.
    p_value_ : float
        The test of "no component": that genes are independent, given the depth and the batch.
    embedding_ : array of shape (n_samples, max(n_components_, 2))
        Each cell's scores, as `CountPCA` gives them.
    eigenvalues_ : array
        The leading eigenvalues of the scaled residuals, descending.
    noise_edge_ : float
        The eigenvalue that a component must pass.
    depth_ : array of shape (n_samples,)
        Each cell's total count, estimated with less weight on the genes that vary most.
    markers_ : list of arrays
        For each cluster, the columns whose q-value is at most `false_discovery_rate`, best first.
    p_values_, q_values_ : array of shape (n_clusters_, n_features)
        The test that a gene is at least a tenth higher in a cluster than in the other cells of
        their batches, and its Benjamini–Hochberg adjustment within the cluster. Each gene is tested
        on clusters that were redrawn without it, so they hold although the cells are the same.
    log2_fold_changes_ : array of shape (n_clusters_, n_features)
        Each gene's share of the counts in a cluster, over its share in the other cells. Beyond
        5,000 cells, these and the tests use a sample with equally many from each cluster.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : array of str
        Their names, if they had any.

    Notes
    -----
    X may be all that `CountPCA` takes, and is never made dense. The fit costs that of `CountPCA`,
    k-means on the scores, and two decompositions of half the genes of at most 5,000 cells.

    Examples
    --------
    >>> from rmtlearn.cluster import CountClustering
    >>> from rmtlearn.datasets import make_counts
    >>> X, kinds, batch = make_counts([200, 100, 30], 500, n_batches=2, random_state=0)
    >>> model = CountClustering(random_state=0).fit(X, batch=batch)
    >>> model.n_clusters_, bool((model.labels_ == kinds).all())
    (3, True)
    >>> bool(model.markers_[0].max() < 25)  # the first kind raises the first 25 genes
    True
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        significance: float = 0.01,
        false_discovery_rate: float = 0.05,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.significance = significance
        self.false_discovery_rate = false_discovery_rate
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any = None, *, batch: Any = None) -> Self:
        """Cluster the rows of X, which has a row for each cell and a column for each gene.

        `batch` has each cell's batch, whose effect on each gene is removed; for an AnnData it may
        name a column of `obs`. `y` is ignored.
        """
        self._check_settings()
        counts = Counts.checked(self, X, batch, fitting=True)
        rng = as_generator(self.random_state)
        fit = fit_counts(counts, self.significance, 2, MAX_COMPONENTS)
        self._record(fit)
        progress("Looking for gaps between the cells")
        deep = self.depth_ > np.median(self.depth_[self.depth_ > 0]) / _SHALLOW
        place = SoftUnitRows.of(fit.scores[deep], max(self.n_components_, 1))
        points = place(fit.scores)
        rule = self._label(points, self._cluster(points[deep], rng))
        self._predictor = CountAssigner(fit.projection, place, rule)
        self._keep_gaps(nearest_gaps(points[deep], self.labels_[deep]))
        progress("Testing for marker genes")
        self._keep_markers(find_markers(fit, self.labels_, deep, place.width, rng))
        self._voice_doubts(fit, int(np.sum(~deep)))
        return self

    def predict(self, X: Matrix, *, batch: Any = None) -> Matrix:
        """Give each cell its likeliest cluster; lazily for a Dask array.

        Give `batch` if `fit` had it. A batch that `fit` did not see is matched to the fitted
        cells by its own, so pass all of them at once.
        """
        counts = Counts.checked(self, X, batch, fitting=False)
        return self._predictor(counts)

    def summary(self) -> Summary:
        """Say what was found, why, and how far to trust it."""
        check_is_fitted(self)
        shared = ["n_clusters", "n_separated", "n_components", "p_value", "noise_edge"]
        facts = {"n_samples": len(self.labels_), "n_features": self.n_features_in_}
        facts |= {name: getattr(self, f"{name}_") for name in shared}
        sizes, names = np.bincount(self.labels_), feature_names(self)
        verdict, *details = describe_clusters(
            sizes, self.n_separated_, self.n_components_, self.p_value_
        )
        details += [self._preparation, *describe_markers(self.markers_, self.false_discovery_rate)]
        listings = [
            list_clusters(self.labels_, self.depth_, [names[best] for best in self.markers_])
        ]
        return Summary(verdict, details, self._cautions, facts | {"cluster_sizes": sizes}, listings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _check_settings(self) -> None:
        check_count("n_clusters", self.n_clusters, auto=True)
        check_fraction("significance", self.significance)
        check_fraction("false_discovery_rate", self.false_discovery_rate)

    def _record(self, fit: CountFit) -> None:
        self.n_components_, self.p_value_ = min(fit.rank, MAX_COMPONENTS), fit.p_value
        self.embedding_, self.eigenvalues_, self.noise_edge_ = fit.scores, fit.eigenvalues, fit.edge
        self.depth_, self._preparation = fit.whitened.depths, fit.describe_preparation()

    def _cluster(self, points: Array, rng: np.random.Generator) -> Discriminant:
        """Find the clusters, and return a rule that assigns points to them."""
        asked = 0 if self.n_clusters == "auto" else self.n_clusters
        check_enough_rows(asked, len(points), len(np.unique(points[:, 0])))
        pieces = groups = np.zeros(len(points), int)
        if self.n_components_:
            pieces = cut_into_pieces(points, rng)
            groups = separated_groups(points, pieces, self.significance)
        self.n_separated_ = int(groups.max()) + 1
        if asked > self.n_separated_:
            groups = finer(points, groups, asked, rng)
        elif asked:
            groups = coarser(points, groups, asked)
        return Discriminant.settled(points, pieces, groups)

    def _label(self, points: Array, rule: Discriminant) -> Discriminant:
        """Label the cells, and return the rule with its clusters numbered by size."""
        found = rule(points)
        self.labels_ = number_by_size(found)
        self.n_clusters_ = int(self.labels_.max()) + 1
        renamed = np.zeros(rule.labels.max() + 1, int)
        renamed[found] = self.labels_
        return replace(rule, labels=renamed[rule.labels])

    def _keep_gaps(self, gaps: dict[tuple[int, int], Gap]) -> None:
        self.gap_positions_ = {pair: gap.by_side() for pair, gap in gaps.items()}
        self.gaps_ = np.full((self.n_clusters_, self.n_clusters_), np.nan)
        for pair, gap in gaps.items():
            self.gaps_[pair] = self.gaps_[pair[::-1]] = gap.strength()

    def _keep_markers(self, markers: Markers) -> None:
        self.p_values_, self.q_values_ = markers.p_values, markers.q_values
        self.log2_fold_changes_ = markers.log2_fold_changes
        ranked = np.lexsort((-markers.log2_fold_changes, markers.p_values))
        passed = np.sum(markers.q_values <= self.false_discovery_rate, axis=1)
        self.markers_ = [columns[:count] for columns, count in zip(ranked, passed, strict=True)]

    def _voice_doubts(self, fit: CountFit, n_shallow: int) -> None:
        if n_shallow and self.n_clusters_ > 1:
            caution(
                f"{count_of(n_shallow, 'cell is', 'cells are')} over {_SHALLOW} times shallower "
                "than the median, as empty droplets are. They did not shape the clusters, and "
                "their labels are guesses; filter them out."
            )
        if len(self.labels_) < _FEWEST_TESTABLE:
            caution(
                f"{count_of(len(self.labels_), 'row')} are too few to show a gap, so groups may "
                "have been missed. Give the number of clusters, and check their markers."
            )
        elif self.n_clusters_ > self.n_separated_:
            caution(
                f"The cells form only {count_of(self.n_separated_, 'separated group')}, so some of "
                f"the {self.n_clusters_} clusters are parts of one cloud, cut with no gap."
            )
        fit.check_batch_differences(found_groups=self.n_separated_ > 1)
