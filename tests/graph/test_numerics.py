import networkx as nx
import numpy as np
import pytest

from benchmarks.graph_data import largest_component, planted_graph
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import CommunityDetection, normalized_modularity
from rmtlearn.graph._input import working_weights
from rmtlearn.graph._lanczos import extreme_eigenpairs
from rmtlearn.graph._null import _profile_edge
from rmtlearn.graph._spectrum import bethe_operator, branching_rate


@pytest.fixture(scope="module")
def weights():
    return working_weights(largest_component(*planted_graph(600, 6, 12, 3, seed=0))[0])[0]


def test_the_operator_is_the_bethe_hessian_rescaled(weights):
    matrix, scale = bethe_operator(weights)
    A, r = weights.toarray(), branching_rate(weights) ** 0.5
    hessian = (r**2 - 1) * np.eye(len(A)) - r * A + np.diag(A.sum(axis=1))
    expected = np.outer(scale, scale) * hessian / (r**2 - 1)
    np.testing.assert_allclose(np.eye(len(A)) - matrix.toarray(), expected, atol=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_lanczos_finds_each_outlier_once(weights, sign):
    matrix = sign * bethe_operator(weights)[0]
    values, vectors = extreme_eigenpairs(matrix, 1.02, 35, 1, np.random.default_rng(0))
    exact = np.linalg.eigvalsh(matrix.toarray())[::-1]
    outside = np.abs(values) > 1.02
    np.testing.assert_allclose(values[outside], exact[np.abs(exact) > 1.02], atol=1e-4)
    assert np.abs(matrix @ vectors - values * vectors)[:, outside].max() < 1e-3
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=2e-3)


def test_the_edge_of_a_variance_profile_is_that_of_known_laws():
    assert _profile_edge(np.array([[100.0**2]]), np.array([100])) == pytest.approx(2 * 100**0.5)
    rectangle = 100.0 * 900 * (1 - np.eye(2))
    assert _profile_edge(rectangle, np.array([100, 900])) == pytest.approx(10 + 30, rel=1e-4)


def test_modularity_agrees_with_networkx():
    graph = nx.les_miserables_graph()
    model = CommunityDetection(random_state=0).fit(graph)
    groups = [model.nodes_[model.labels_ == group] for group in range(model.n_communities_)]
    assert model.modularity_ == pytest.approx(nx.community.modularity(graph, groups))


def test_the_modularity_operator_is_its_formula():
    A = make_block_model([30], [[0.4]], random_state=0)[0].toarray()
    d = A.sum(axis=1)
    q = d / np.sqrt(d.sum())
    expected = (A - np.outer(d, d) / d.sum()) / np.outer(q, q) ** 0.3 / np.sqrt(30)
    operator = normalized_modularity(A, degree_exponent=0.3)
    np.testing.assert_allclose(operator @ np.eye(30), expected, atol=1e-12)
    np.testing.assert_allclose(operator @ np.arange(30), expected @ np.arange(30), atol=1e-12)
