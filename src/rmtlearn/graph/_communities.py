"""The estimator."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.validation import (
    as_generator,
    check_count,
    check_fraction,
    check_unit_interval,
    pick_choice,
)
from rmtlearn._core.reporting.messages import narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of
from rmtlearn._core.typing import Array, Seed
from rmtlearn.graph import _classic
from rmtlearn.graph._embedded import k_means_labels, mixture_membership
from rmtlearn.graph._evidence import Evidence
from rmtlearn.graph._groups import find_membership
from rmtlearn.graph._input import as_graph, working_weights
from rmtlearn.graph._partition import Partition
from rmtlearn.graph._pieces import Pieces
from rmtlearn.graph._spectrum import Spectrum, graph_spectrum
from rmtlearn.graph._summary import describe, listings


class CommunityDetection(ClusterMixin, BaseEstimator):
    """Find a graph's communities and their number, or find that it has none.

    Eigenvalues that a random graph with the same degrees would not have give the number of
    groups, whether these link inside or avoid themselves. Their eigenvectors give a first guess,
    which belief propagation refines under the degree-corrected block model. A piece of the
    graph that chance would not have cut off is a community too, however sparse.

    For m edges, n nodes and k communities, a fit takes O((m + n·log n)·log n + m·k) time, or m·k²
    if some groups avoid themselves, and O(n·log n + m·k) memory.

    Parameters
    ----------
    n_communities : int or "auto"
        The number of communities.
    method : {"auto", "l_alpha", "bethe_hessian"}
        "auto" is the method above. The others are plain spectral methods, k-means on the
        eigenvectors of L_α (Couillet 2016) or of the Bethe Hessian, and are there for comparison.
    degree_exponent : float or "auto"
        The α of "l_alpha", from 0 to 1. "auto" takes the best one for the graph's degrees.
    max_communities : int
        The most that `n_communities="auto"` may find.
    significance : float
        How often a graph with no communities may be given some.
    random_state : int, Generator or RandomState, optional
        The seed.
    verbose : bool
        Whether to show progress.

    Attributes
    ----------
    labels_ : array of int, of shape (n_nodes,)
        Each node's community, numbered from the largest. Isolated nodes get the likeliest one.
    nodes_ : array of shape (n_nodes,)
        The nodes' names in the same order, or their numbers if they have none.
    n_communities_ : int
        The number of communities; 1 means none.
    membership_ : array of shape (n_nodes, n_communities_)
        Each node's probability of being in each community, under the block model.
    confidence_ : array of shape (n_nodes,)
        The greatest of those.
    predicted_overlap_ : float
        The agreement with the true groups that the block model expects: 0 is chance, 1 exact. Real
        labels are not the groups of a block model, and agree less. It is 0 if chance or the
        graph's triangles could explain the communities.
    p_value_ : float
        Roughly, how often a random graph with these degrees has so extreme an eigenvalue, or so
        large a piece cut off.
    spectrum_ : array
        The extreme eigenvalues, strongest first, scaled so that noise stays between −1 and 1.
    snr_ : array
        Those beyond that edge. A negative one marks groups that avoid themselves.
    n_detectable_ : int
        One more than their number, and one for each piece that stands apart without an eigenvalue.
        The count stops a little past `max_communities`.
    modularity_ : float
        Newman's modularity of `labels_`. Random graphs reach high values too, so it tests nothing.
    degree_exponent_ : float or None
        The α that "l_alpha" used.
    n_edges_ : int
        The number of linked pairs.

    Examples
    --------
    >>> import networkx as nx
    >>> from rmtlearn.graph import CommunityDetection
    >>> model = CommunityDetection(random_state=0).fit(nx.karate_club_graph())
    >>> model.n_communities_
    2
    >>> CommunityDetection(random_state=0).fit(nx.gnm_random_graph(200, 800, seed=0)).n_communities_
    1
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        n_communities: int | str = "auto",
        method: str = "auto",
        *,
        degree_exponent: float | str = "auto",
        max_communities: int = 32,
        significance: float = 0.005,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_communities = n_communities
        self.method = method
        self.degree_exponent = degree_exponent
        self.max_communities = max_communities
        self.significance = significance
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Any, y: None = None) -> Self:
        """Find the communities.

        Parameters
        ----------
        X : array, sparse array, DataFrame, NetworkX graph or Graph
            A square matrix of edge weights, a NetworkX graph with its attribute "weight" if any,
            or what `rmtlearn.io.read_graph` returns. Loops and directions are ignored.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self._check_settings()
        rng = as_generator(self.random_state)
        progress("Preparing the graph")
        graph = as_graph(X)
        self.nodes_, self.n_edges_, self._notes = graph.nodes, graph.n_edges, graph.notes
        weights, linked = working_weights(graph.adjacency)
        given = self._given_count(linked)
        most = max(given or 1, self.max_communities)
        spectrum = graph_spectrum(weights, given or 1, most, self.significance, rng)
        pieces = Pieces.of(weights, most, self.significance)
        evidence = Evidence.of(spectrum, pieces, most)
        # Groups beyond those of the eigenvalues go to the pieces before anything is split by force.
        count = given and max(min(given, 1 + len(evidence.snr)), given - evidence.n_missed)
        beliefs = pieces.separate(self._membership(weights, spectrum, count, rng), given or most)
        self._record(Partition.of(graph, linked, beliefs), spectrum, evidence)
        evidence.check(self.n_communities_, given, self.max_communities)
        return self

    def summary(self) -> Summary:
        """Say what was found, why, and how far to trust it."""
        check_is_fitted(self)
        facts = {
            "n_nodes": len(self.nodes_),
            "n_edges": self.n_edges_,
            "n_communities": self.n_communities_,
            "n_detectable": self.n_detectable_,
            "p_value": self.p_value_,
            "snr": self.snr_,
            "predicted_overlap": self.predicted_overlap_,
            "modularity": self.modularity_,
            "method": self._method,
            "degree_exponent": self.degree_exponent_,
        }
        verdict, details = describe(
            self._partition, self._evidence, self.n_edges_, self.get_params()
        )
        if self.degree_exponent_ is not None:
            details.append(f"The matrix L_α was used with α = {self.degree_exponent_:.2f}.")
        tables = listings(self._partition)
        return Summary(verdict, [*details, *self._notes], self._cautions, facts, tables)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def _check_settings(self) -> None:
        check_count("n_communities", self.n_communities, auto=True)
        self._method = pick_choice("method", self.method, ["auto", "l_alpha", "bethe_hessian"])
        check_unit_interval("degree_exponent", self.degree_exponent, auto=True)
        check_count("max_communities", self.max_communities, minimum=2)
        check_fraction("significance", self.significance)
        if self.degree_exponent != "auto" and self._method != "l_alpha":
            raise ValueError(f"degree_exponent is for the method 'l_alpha', not {self.method!r}.")

    def _given_count(self, linked: Array) -> int | None:
        if self.n_communities == "auto":
            return None
        if int(self.n_communities) > max(linked.sum(), 1):
            raise ValueError(
                f"{self.n_communities:,} communities were asked for, but the graph has only "
                f"{count_of(linked.sum(), 'node')} with an edge."
            )
        return int(self.n_communities)

    def _membership(
        self,
        weights: sparse.csr_array,
        spectrum: Spectrum,
        given: int | None,
        rng: np.random.Generator,
    ) -> Array:
        """The probabilities of the nodes that have an edge, by the chosen method."""
        self.degree_exponent_: float | None = None
        count = given or min(1 + len(spectrum.outliers), self.max_communities)
        if count == 1:
            return np.ones((weights.shape[0], 1))
        if self._method == "auto":
            return find_membership(weights, spectrum, given, max(count, self.max_communities), rng)
        progress("Finding the eigenvectors")
        if self._method == "bethe_hessian":
            points = _classic.bethe_embedding(weights, count, rng)
        else:
            chosen = self.degree_exponent
            exponent = _classic.best_exponent(weights) if chosen == "auto" else float(chosen)
            points = _classic.l_alpha_embedding(weights, count, exponent, rng)
            self.degree_exponent_ = exponent
        labels = k_means_labels(points, count, rng)
        return mixture_membership(points, labels, weights.sum(axis=1), n_steps=0)

    def _record(self, partition: Partition, spectrum: Spectrum, evidence: Evidence) -> None:
        self._partition, self._evidence = partition, evidence
        self.spectrum_, self.snr_ = spectrum.snr, evidence.snr
        self.p_value_, self.n_detectable_ = evidence.p_value, evidence.n_detectable
        self.labels_, self.membership_ = partition.labels, partition.membership
        self.confidence_, self.modularity_ = partition.confidence, partition.modularity
        self.n_features_in_, self.n_communities_ = self.membership_.shape
        k = self.n_communities_
        # A split of noise can look sure of itself.
        is_real = k > 1 and evidence.count_firm(k) > 1
        self.predicted_overlap_ = (
            float(k * self.confidence_.mean() - 1) / (k - 1) if is_real else 0.0
        )
