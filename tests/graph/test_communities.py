import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.neighbors import KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.graph_data import largest_component, planted_graph
from rmtlearn import TrustWarning
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import CommunityDetection, overlap_score

METHODS = ["auto", "l_alpha", "bethe_hessian"]
quiet = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def fit(graph, *arguments, **settings):
    return CommunityDetection(*arguments, random_state=0, **settings).fit(graph)


def cliques(*sizes):
    return nx.disjoint_union_all(map(nx.complete_graph, sizes))


@parametrize_with_checks(
    [CommunityDetection()],
    expected_failed_checks=lambda _: {"check_clustering": "it passes points, not a square matrix"},
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_clone_and_pickle():
    X, y = load_digits(n_class=4, return_X_y=True)
    neighbors = KNeighborsTransformer(n_neighbors=10, mode="connectivity")
    pipeline = make_pipeline(neighbors, CommunityDetection(4, random_state=0))
    labels = pipeline.fit_predict(X)
    assert overlap_score(y, labels) > 0.85
    np.testing.assert_array_equal(clone(pipeline).fit_predict(X), labels)
    summary = pickle.loads(pickle.dumps(pipeline))[-1].summary()
    assert "720 loops" in str(summary) and "Directions are ignored" in str(summary)


def test_every_container_gives_the_same_answer_and_keeps_its_names():
    graph = nx.les_miserables_graph()
    names, matrix = list(graph), nx.to_scipy_sparse_array(graph)
    frame = nx.to_pandas_adjacency(graph)
    expected = fit(graph)
    assert list(expected.nodes_) == list(fit(frame).nodes_) == names
    assert expected.summary().to_dict()["least_certain"][0]["node"] in names
    before = matrix.copy()
    shapes = [matrix, sparse.coo_matrix(matrix), sparse.triu(matrix), matrix.toarray() * 1e-30]
    for other in [*shapes, frame[names[::-1]], nx.DiGraph(graph), nx.MultiGraph(graph)]:
        np.testing.assert_array_equal(fit(other).labels_, expected.labels_)
    assert (matrix != before).nnz == 0


def test_node_ids_may_have_gaps_or_be_tuples():
    for rename in [lambda node: 1000 * node + 7, lambda node: (node, "x")]:
        graph = nx.relabel_nodes(cliques(6, 5), rename)
        model = fit(graph)
        assert list(model.nodes_) == list(graph)
        assert list(model.labels_) == [0] * 6 + [1] * 5


@pytest.mark.parametrize(
    ("k", "degree", "snr", "least"), [(2, 5, 1.25, 0.4), (2, 10, -1.5, 0.57), (5, 10, 1.5, 0.63)]
)
def test_near_the_threshold_the_count_is_right_and_the_overlap_predicted(k, degree, snr, least):
    adjacency, y = largest_component(*planted_graph(10_000, k, degree, snr, seed=0))
    model = fit(adjacency)
    assert model.n_communities_ == k and (np.sign(model.snr_) == np.sign(snr)).all()
    assert overlap_score(y, model.labels_) > least
    assert model.predicted_overlap_ == pytest.approx(overlap_score(y, model.labels_), abs=0.04)


def test_below_the_threshold_there_are_none():
    model = fit(planted_graph(10_000, 2, 5, 0.9, seed=0)[0])
    assert (model.n_communities_, model.predicted_overlap_) == (1, 0)
    assert model.p_value_ > model.significance
    assert model.summary().verdict.startswith("No communities")


@pytest.mark.parametrize(
    ("low", "high", "delta"), [(0.6, 0.9, 5), (0, 1.2, 10), (0, 1.2, -8), (0, 1.2, 60)]
)
def test_dense_graphs_even_with_saturated_hubs(low, high, delta):
    q = np.random.default_rng(0).uniform(low, high, 600)
    adjacency, y = make_block_model([200] * 3, 1 + delta * np.eye(3) / 600**0.5, q, random_state=0)
    model = fit(adjacency)
    assert model.n_communities_ == 3 and overlap_score(y, model.labels_) > 0.75
    assert model.predicted_overlap_ == pytest.approx(overlap_score(y, model.labels_), abs=0.07)


@pytest.mark.parametrize("density", [0.05, 1])
def test_weights_alone_can_hold_the_communities(density):
    rng = np.random.default_rng(0)
    adjacency, y = make_block_model([200, 200], np.full((2, 2), density), random_state=rng)
    weights = np.triu(rng.lognormal(2 * (y[:, None] == y), 1)) * adjacency.toarray()
    assert fit(adjacency).n_communities_ == 1
    assert overlap_score(y, fit(weights).labels_) > 0.95


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("affinity", [[[0.1, 0.02], [0.02, 0.1]], [[0.02, 0.1], [0.1, 0.02]]])
def test_each_method_finds_groups_that_attract_or_repel(method, affinity):
    q = np.random.default_rng(0).uniform(0.5, 1.5, 400)
    adjacency, y = make_block_model([240, 160], affinity, q, random_state=0)
    model = fit(adjacency, method=method)
    assert model.n_communities_ == 2 and np.mean(model.labels_ == y) > 0.95
    np.testing.assert_allclose(model.membership_.sum(axis=1), 1)
    np.testing.assert_array_equal(model.membership_.argmax(axis=1), model.labels_)
    assert (model.degree_exponent_ is None) == (method != "l_alpha")
    assert ("avoid themselves" in model.summary().details[1]) == (affinity[0][0] < affinity[0][1])


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_method_may_be_spelled_with_a_hyphen(method):
    spelled, usual = (fit(nx.karate_club_graph(), 2, m) for m in (method.replace("_", "-"), method))
    np.testing.assert_array_equal(spelled.membership_, usual.membership_)


def test_l_alpha_survives_two_kinds_of_degree_that_mislead_the_bethe_hessian():
    q = np.resize([0.1, 0.1, 0.1, 0.5], 2000)
    affinity = 1 + 100 * np.eye(3) / 2000**0.5
    adjacency, y = make_block_model([500, 500, 1000], affinity, q, random_state=0)
    assert overlap_score(y, fit(adjacency, 3, "l_alpha").labels_) > 0.98
    assert overlap_score(y, fit(adjacency, 3, "bethe_hessian").labels_) < 0.7


def test_a_neighbor_graph_gets_its_large_groups_and_not_its_clumps():
    X, y = load_digits(return_X_y=True)
    graph = KNeighborsTransformer(n_neighbors=10, mode="connectivity").fit_transform(X)
    with pytest.warns(TrustWarning, match="more structure"):
        model = fit(graph)
    assert model.n_communities_ < 16 and adjusted_mutual_info_score(y, model.labels_) > 0.87
    assert fit(graph, 20).n_communities_ == 20


def test_many_planted_groups_need_a_higher_limit():
    adjacency, y = make_block_model([30] * 50, 0.002 + 0.5 * np.eye(50), random_state=0)
    with pytest.warns(TrustWarning, match="Raise"):
        limited = fit(adjacency)
    assert limited.n_communities_ == 32 and np.bincount(limited.labels_).max() <= 120
    assert overlap_score(y, fit(adjacency, max_communities=64).labels_) == 1


@pytest.mark.parametrize(
    ("graph", "count"),
    [
        (nx.empty_graph(1), 1),
        (nx.empty_graph(9), 1),
        (nx.path_graph(2), 1),
        (nx.path_graph(50), 1),
        (nx.path_graph(400), 1),
        (nx.star_graph(30), 1),
        (nx.star_graph(400), 1),
        (cliques(50), 1),
        (cliques(*[2] * 200), 1),
        (nx.random_labeled_tree(500, seed=0), 1),
        (nx.barabasi_albert_graph(1000, 3, seed=0), 1),
        (cliques(4, 4), 2),
        (cliques(10, 20, 40), 3),
        (cliques(*[30] * 20), 20),
        (nx.ring_of_cliques(20, 30), 20),
        (nx.complete_bipartite_graph(10, 30), 2),
        (nx.complete_multipartite_graph(10, 20, 30), 3),
    ],
    ids=str,
)
def test_odd_graphs_get_the_right_count(graph, count):
    model = fit(graph)
    assert model.n_communities_ == count == model.membership_.shape[1]
    assert (model.predicted_overlap_ == 0) == (count == 1)
    assert model.summary().to_dict()["n_edges"] == graph.number_of_edges()


@quiet
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("k", [1, 2, 6])
@pytest.mark.parametrize("graph", [nx.star_graph(5), cliques(6), cliques(2, 2, 2, 1)], ids=str)
def test_any_possible_count_gets_an_answer(graph, k, method):
    model = fit(graph, k, method)
    assert 1 <= model.n_communities_ <= k and np.isfinite(model.membership_).all()


def test_isolated_nodes_get_the_mean_membership():
    model = fit(cliques(1, 12, 1, 8, 1))
    assert list(model.labels_) == [0] * 14 + [1] * 8 + [0]
    np.testing.assert_allclose(model.membership_[[0, 13, 22]], [[0.6, 0.4]] * 3, atol=1e-3)
    assert "3 nodes with no edge" in str(model.summary())


def test_hundreds_of_components_are_kept_whole():
    sizes = [12, 12] + [8] * 350
    with pytest.warns(TrustWarning) as caught:
        model = fit(cliques(*sizes))
    assert "about 352 groups" in str(caught[0].message)
    components = np.repeat(np.arange(len(sizes)), sizes)
    assert pd.Series(model.labels_).groupby(components).nunique().max() == 1
    assert model.labels_[0] != model.labels_[12]
    assert "in 352 pieces" in model.summary().details[-1]


def test_a_split_that_chance_explains_comes_with_a_caution():
    with pytest.warns(TrustWarning, match="2 communities were asked for"):
        model = fit(nx.gnm_random_graph(100, 400, seed=0), 2)
    assert "none stand out" in model.summary().cautions[0]


def test_progress_is_shown_on_request(capsys):
    fit(planted_graph(500, 2, 10, 3, seed=0)[0], verbose=True)
    assert {"Searching", "Refining"} <= set(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("graph", "settings", "cause"),
    [
        ([[0, -1], [-1, 0]], {}, "Negative"),
        ([[0, np.nan], [1, 0]], {}, "NaN"),
        (sparse.csr_array([[0, np.inf], [1, 0]]), {}, "infinity"),
        (np.ones((3, 2)), {}, "must be square"),
        (nx.Graph(), {}, "no nodes"),
        (cliques(3), {"n_communities": 4}, "only 3 nodes"),
        (cliques(3, 1), {"n_communities": 4}, "only 3 nodes with an edge"),
        (cliques(3), {"n_communities": 0}, "n_communities"),
        (cliques(3), {"method": "leiden"}, "method"),
        (cliques(3), {"method": "l_alpha", "degree_exponent": 2}, "from 0 to 1"),
        (cliques(3), {"degree_exponent": 0.5}, "is for the method 'l_alpha'"),
    ],
)
def test_bad_input_names_the_cause(graph, settings, cause):
    with pytest.raises(ValueError, match=cause):
        fit(graph, **settings)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize("method", ["auto", "l_alpha", "bethe_hessian"])
def test_a_forced_split_of_noise_claims_no_accuracy(method):
    noise = nx.gnp_random_graph(400, 0.02, seed=0)
    model = CommunityDetection(2, method, random_state=0).fit(noise)
    assert model.predicted_overlap_ == 0
    assert "right community" not in " ".join(model.summary().details)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize(("count", "size"), [(5, 4), (10, 4), (10, 5)])
def test_small_cliques_are_found_when_their_number_is_given(count, size):
    model = CommunityDetection(count, random_state=0).fit(nx.connected_caveman_graph(count, size))
    assert overlap_score(np.repeat(range(count), size), model.labels_) == 1


def test_groups_that_span_the_sides_of_a_bipartite_graph_are_kept_whole():
    affinity = np.kron([[0, 1], [1, 0]], 0.005 + 0.055 * np.eye(3))
    adjacency, y = make_block_model([130] * 6, affinity, random_state=0)
    assert overlap_score(y % 3, CommunityDetection(3, random_state=0).fit_predict(adjacency)) > 0.95
    assert CommunityDetection(random_state=0).fit(adjacency).n_communities_ == 6


def test_a_mixed_pattern_is_not_called_avoidance():
    affinity = [[0.2, 0.01, 0.01], [0.01, 0.005, 0.2], [0.01, 0.2, 0.005]]
    adjacency, _ = make_block_model([100] * 3, affinity, random_state=0)
    details = CommunityDetection(random_state=0).fit(adjacency).summary().details
    assert "pattern is mixed" in " ".join(details)
