import numpy as np
import pytest

from rmtlearn.datasets import make_block_model, make_rewired_graph


def test_each_pair_is_linked_with_its_own_probability():
    q = np.tile([0.1, 0.3, 0.4, 1.1], 300)
    affinity = np.array([[1.5, 0.4], [0.4, 0.9]])
    adjacency, y = make_block_model([400, 800], affinity, q, random_state=0)
    dense = adjacency.toarray()
    assert (dense == dense.T).all() and not dense.diagonal().any() and dense.max() == 1
    chance = np.minimum(np.outer(q, q) * affinity[y][:, y], 1)
    upper = np.triu(np.ones_like(dense, bool), 1)
    for p in np.unique(chance):
        drawn = dense[upper & (chance == p)]
        assert abs(drawn.mean() - p) <= 4 * np.sqrt(p * (1 - p) / len(drawn))


def test_a_large_sparse_graph_needs_no_table_of_pairs():
    adjacency, _ = make_block_model([300_000], [[1e-6]], random_state=0)
    assert adjacency.nnz / 2 == pytest.approx(45_000, rel=0.02)


def test_the_seed_fixes_the_draw():
    first, second = (make_block_model([30], [[0.2]], random_state=3)[0] for _ in range(2))
    assert (first != second).nnz == 0


def test_rewiring_keeps_degrees_and_mixes_the_classes():
    q = np.random.default_rng(0).uniform(0.1, 0.5, 200)
    adjacency, y = make_block_model([100, 100], np.eye(2), q, random_state=0)
    rewired = make_rewired_graph(adjacency, n_rounds=20, random_state=0).toarray()
    np.testing.assert_array_equal(rewired.sum(axis=0), adjacency.sum(axis=0))
    assert rewired.max() == 1
    assert rewired[y[:, None] != y].sum() / rewired.sum() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([5, 0], np.eye(2)), "sizes"),
        (([5, 5], [[1, 0], [1, 1]]), "symmetric"),
        (([5], [[-1]]), "not negative"),
        (([5], [[1]], [0.5, 0.5]), "each of 5 nodes"),
    ],
)
def test_bad_models_name_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make_block_model(*arguments)
