"""Graphs that the block model fits badly: tiny ones, ones in pieces, and ones made of cliques."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import CommunityDetection, overlap_score
from rmtlearn.graph._pieces import Pieces
from rmtlearn.graph._spectrum import bulk_shift


def fit(graph, *arguments):
    return CommunityDetection(*arguments, random_state=0).fit(graph)


def trusted(graph, *arguments):
    model = fit(graph, *arguments)
    assert not model.summary().cautions
    return model


def in_pieces(*pieces):
    graphs = [nx.gnp_random_graph(size, density, seed=1) for size, density in pieces]
    assert all(map(nx.is_connected, graphs))
    return nx.disjoint_union_all(graphs), np.repeat(range(len(graphs)), list(map(len, graphs)))


def projected(chances):
    members = sparse.csr_array(np.random.default_rng(0).random(chances.shape) < chances, dtype=int)
    return members @ members.T > 0


@pytest.mark.parametrize("k", ["auto", 2])
def test_two_triangles_are_two_communities(k):
    assert list(trusted(in_pieces((3, 1), (3, 1))[0], k).labels_) == [0, 0, 0, 1, 1, 1]


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize("affinity", [[[0.33, 0.08], [0.08, 0.33]], [[0.05, 0.4], [0.4, 0.05]]])
def test_refining_never_loses_the_split_of_a_small_graph(affinity):
    sign = np.sign(affinity[0][0] - affinity[0][1])
    for seed in range(25):
        model = fit(make_block_model([14, 14], affinity, random_state=seed)[0], 2)
        if model.n_detectable_ == 2:
            assert model.n_communities_ == 2 and sign * model.modularity_ > 0.2


@pytest.mark.parametrize("method", ["auto", "bethe_hessian"])
@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    "pieces", [[(100, 0.4), (30, 0.4), (15, 0.4), (12, 0.4)], [(400, 0.1), (20, 0.2)]]
)
def test_a_sparse_piece_beside_a_dense_one_is_a_community(pieces, given, method):
    graph, y = in_pieces(*pieces)
    model = trusted(graph, len(pieces) if given else "auto", method)
    np.testing.assert_array_equal(model.labels_, y)
    assert model.n_detectable_ == len(pieces) and model.p_value_ < 1e-6
    assert "too sparse to show" in model.summary().details[0]


def test_a_sparse_piece_leaves_the_communities_of_the_rest_alone():
    adjacency, y = make_block_model([200, 200], [[0.2, 0.03], [0.03, 0.2]], random_state=0)
    graph = sparse.block_diag([adjacency, nx.to_scipy_sparse_array(nx.petersen_graph())])
    assert overlap_score([*y, *[2] * 10], fit(graph).labels_) == 1
    assert overlap_score(y, fit(graph, 2).labels_[:400]) == 1


def test_the_chance_of_a_piece_is_that_of_random_wiring():
    # Two 4-cycles: 16 ends of edges, of which a set of four nodes must pair its own 8.
    rng, ends = np.random.default_rng(0), np.repeat([0, 1], 8)
    sides = rng.permuted(np.tile(ends, (200_000, 1)), axis=1).reshape(-1, 8, 2)
    closed = np.mean((sides[:, :, 0] == sides[:, :, 1]).all(axis=1))
    graph = nx.to_scipy_sparse_array(nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(4)))
    assert Pieces.of(graph, 32, 0.9).p_value == pytest.approx(70 * closed, rel=0.1)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_pieces_of_a_sparse_random_graph_do_not_stand_apart(degree):
    model = fit(nx.gnm_random_graph(1000, 500 * degree, seed=0))
    assert model.n_communities_ == 1


@pytest.mark.parametrize(("shape", "density"), [((600, 600), 0.005), ((300, 900), 0.015)])
def test_a_projected_random_graph_is_not_taken_at_its_word(shape, density):
    with pytest.warns(TrustWarning, match="test does not hold.*could make all these"):
        model = fit(projected(np.full(shape, density)))
    assert model.predicted_overlap_ == 0
    assert "triangles" in model.summary().verdict and "right community" not in str(model.summary())


def test_real_groups_in_a_projected_graph_stand_out_from_its_triangles():
    y = np.arange(600) % 3
    graph = projected(np.where(y[:, None] == y, 0.024, 0.003))
    with pytest.warns(TrustWarning, match="all but 3 of"):
        fit(graph)
    assert overlap_score(y, trusted(graph, 3).labels_) > 0.8


@pytest.mark.parametrize(
    "graph", [nx.karate_club_graph(), nx.les_miserables_graph(), nx.ring_of_cliques(8, 12)], ids=str
)
def test_triangles_inside_real_communities_raise_no_doubt(graph):
    assert trusted(graph).predicted_overlap_ > 0.8


@pytest.mark.parametrize("n", [100, 400])
def test_the_shift_is_that_of_the_marchenko_pastur_law(n):
    data = np.random.default_rng(0).standard_normal((n, 4 * n))
    matrix = sparse.csr_array(data @ data.T / (4 * n))
    # With ratio c the law ends at (1 + √c)², which is c beyond its mean plus twice its spread.
    assert bulk_shift(matrix, np.empty((n, 0))) == pytest.approx(1 / 4, abs=0.03)
