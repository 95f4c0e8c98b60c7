"""The `AdaptiveSpectralClustering` estimator."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import gather, map_rows, sample_rows, take_rows
from rmtlearn._core.data.validation import as_generator, check_count, check_fraction, check_matrix
from rmtlearn._core.linalg.partitions import number_by_size
from rmtlearn._core.prepare.maps import Chain
from rmtlearn._core.prepare.rows import distinct_rows
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary, format_p_value
from rmtlearn._core.sizes import FEW_FEATURES
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.cluster._adaptive.null_test import MIN_TESTABLE_ROWS, gaussian_p_value
from rmtlearn.cluster._adaptive.profiles import markers, profile
from rmtlearn.cluster._adaptive.routes import DistanceRoute, Route, Sample, choose_route
from rmtlearn.cluster._adaptive.wording import summarize
from rmtlearn.cluster._checks import check_enough_rows
from rmtlearn.cluster._cut import UNSTABLE, Cut, flattened
from rmtlearn.cluster._prototypes import Prototypes

# "auto" considers no number of clusters that would leave them smaller than this on average.
_MIN_MEAN_CLUSTER_SIZE = 8
_MAX_CANDIDATES = 5
# Among a few columns, a spread this many times another's suggests different units.
_UNIT_MISMATCH = 100


class AdaptiveSpectralClustering(ClusterMixin, BaseEstimator):
    """Spectral clustering that tunes itself, and says when there are no clusters.

    It finds classes that differ in their means, in their spread or in the shape of their
    covariance: the three things that a kernel can see in high dimension (Couillet, 2016).

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" answers 1 unless the test of "one Gaussian cloud" rejects, and otherwise takes the
        number with most evidence.
    max_clusters : int
        The most that "auto" considers.
    max_samples : int
        Beyond this many rows, a random sample is clustered and the rest join the nearest cluster.
    significance : float
        The level of the test.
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
    candidates_ : dict
        Under "auto", the most plausible numbers of clusters and their evidence, best first.
    p_value_ : float
        The test of "one Gaussian cloud, of any covariance". Other non-Gaussian shapes fail it too.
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
        rng = as_generator(self.random_state)
        sample, copies = self._draw_sample(X, rng)
        progress("Testing for structure")
        self.p_value_ = gaussian_p_value(sample.rows, self.significance, rng)
        self.candidates_ = self._weigh_numbers(sample)
        n_clusters = (
            next(iter(self.candidates_), 1) if self.n_clusters == "auto" else self.n_clusters
        )
        progress("Clustering")
        route, cut = _cluster(sample, n_clusters)
        sample_labels = number_by_size(cut.labels[copies])
        self._keep(route, cut, copies, sample_labels)
        self.labels_ = self._label_all(X, sample_labels)
        self._voice_doubts(sample)
        return self

    def predict(self, X: Matrix) -> Matrix:
        """Give each row the nearest cluster; lazily, if X is a Dask array."""
        return self._assign(check_matrix(self, X, fitting=False, sparse=True, lazy=True))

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

    def _draw_sample(self, X: Matrix, rng: np.random.Generator) -> tuple[Sample, Array]:
        """Return the distinct sampled rows, and which of them each sampled row is a copy of."""
        self.sample_indices_ = sample_rows(X.shape[0], self.max_samples, rng)
        rows = take_rows(X, self.sample_indices_)
        first, copies = distinct_rows(rows)
        wanted = self.max_clusters if self.n_clusters == "auto" else self.n_clusters
        check_enough_rows(1 if self.n_clusters == "auto" else wanted, len(copies), len(first))
        return Sample(rows[first] if len(first) < len(copies) else rows, wanted, rng), copies

    def _weigh_numbers(self, sample: Sample) -> dict[int, float]:
        if self.n_clusters != "auto" or self.p_value_ > self.significance:
            return {}
        progress("Weighing the numbers of clusters")
        most = max(2, min(self.max_clusters, sample.rows.shape[0] // _MIN_MEAN_CLUSTER_SIZE))
        evidence = choose_route(sample, most, exact=False).evidence(most)
        ranked = np.argsort(-evidence, kind="stable")[:_MAX_CANDIDATES]
        return {int(i) + 1: float(evidence[i]) for i in ranked if evidence[i] > 0}

    def _keep(self, route: Route, cut: Cut, copies: Array, sample_labels: Array) -> None:
        """Store the result, and only as much of the sample as `predict` needs."""
        sample, principal = route.sample, route.principal
        labels = sample_labels[np.unique(copies, return_index=True)[1]]
        self.n_clusters_ = int(labels.max()) + 1
        self.stability_ = cut.stability
        self.signals_ = route.signals if self.n_clusters_ > 1 else ()
        self.embedding_ = cut.picture[copies]
        self.eigenvalues_ = principal.eigenvalues / principal.total
        self.noise_edge_ = principal.noise_edge / principal.total
        self._spreads, self.feature_effects_ = profile(sample.rows, labels)
        self.markers_ = markers(self.feature_effects_, self.signals_)
        prototypes = Prototypes.of(route.points, labels, sample.rng)
        self._predictor = Chain.of(sample.form, route.place, prototypes)

    def _label_all(self, X: Matrix, sample_labels: Array) -> Array:
        if len(sample_labels) == X.shape[0]:
            return sample_labels
        progress("Labeling the rows outside the sample")
        labels = gather(self._assign(X))
        labels[self.sample_indices_] = sample_labels
        return labels

    def _assign(self, X: Matrix) -> Matrix:
        return map_rows(self._predictor, X, width=len(self.sample_indices_))

    def _voice_doubts(self, sample: Sample) -> None:
        n, p = sample.rows.shape
        if n < MIN_TESTABLE_ROWS:
            caution(f"{n} distinct rows are too few to test for clusters; add more rows.")
        elif self.n_clusters_ > 1 and self.p_value_ > self.significance:
            caution(
                f"There is no evidence of clusters ({format_p_value(self.p_value_)}); check the "
                "labels against something that you know before you use them."
            )
        elif self.stability_ < UNSTABLE:
            caution("Other starts give quite different clusters; try another number of clusters.")
        if p < FEW_FEATURES:
            spreads = sample.rows.std(axis=0)
            if spreads.max() > _UNIT_MISMATCH * spreads[spreads > 0].min():
                caution(
                    "Some columns vary over 100 times more than others, and decide the clusters; "
                    "standardize the columns if they are in different units."
                )


def _cluster(sample: Sample, n_clusters: int) -> tuple[Route, Cut]:
    if n_clusters > 1:
        route = choose_route(sample, n_clusters)
        return route, route.cut()
    route = DistanceRoute(sample, 1)
    return route, Cut(np.zeros(len(route.points), dtype=int), 1.0, flattened(route.points))
