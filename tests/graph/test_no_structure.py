import numpy as np
import pytest

from rmtlearn.datasets import make_block_model, make_rewired_graph
from rmtlearn.graph import CommunityDetection

N = 200


def linked(chance, rng):
    return np.triu(rng.random((N, N)) < chance, 1)


def products(values):
    return np.outer(values, values)


# In each of these, links depend on nothing but how well linked their two ends are.
NULL_MODELS = {
    "sparse": lambda rng: linked(4 / N, rng),
    "half full": lambda rng: linked(0.5, rng),
    "heavy tail": lambda rng: linked(products(1 + rng.pareto(1.2, N)) / N, rng),
    "its complement": lambda rng: linked(1 - products(1 + rng.pareto(1.5, N)) / N, rng),
    "clipped": lambda rng: linked(products(1.2 * rng.random(N)), rng),
    "nearly full": lambda rng: linked(products(4 * rng.random(N)), rng),
    "maximum entropy": lambda rng: linked(1 / (1 + products(rng.lognormal(0, 3, N))), rng),
    "counts": lambda rng: np.triu(rng.poisson(products(rng.lognormal(0, 1, N)))),
    "all weights": lambda rng: np.triu(
        products(rng.lognormal(0, 1, N)) * rng.lognormal(0, 1, (N, N))
    ),
    "wild weights": lambda rng: linked(6 / N, rng) * rng.lognormal(0, 2, (N, N)),
}


@pytest.mark.parametrize("name", NULL_MODELS)
def test_degrees_alone_make_no_communities(name):
    rng = np.random.default_rng(0)
    models = [CommunityDetection(random_state=0).fit(NULL_MODELS[name](rng)) for _ in range(6)]
    assert [model.n_communities_ for model in models] == [1] * 6
    # An edge set far too high would pass the line above, and miss real communities.
    assert np.mean([abs(model.spectrum_[0]) for model in models]) > 0.8


@pytest.mark.parametrize("scale", [0.6, 0.9, 1.2, 2])
def test_rewired_dense_graphs_with_uneven_degrees_have_none(scale):
    rng = np.random.default_rng(0)
    for _ in range(3):
        adjacency, _ = make_block_model([N], [[1]], scale * rng.random(N), random_state=rng)
        rewired = make_rewired_graph(adjacency, n_rounds=30, random_state=rng)
        assert CommunityDetection(random_state=0).fit(rewired).n_communities_ == 1


def test_the_p_value_is_about_right_and_agrees_with_the_verdict():
    rng = np.random.default_rng(0)
    graphs = [make_block_model([100], [[0.3]], random_state=rng)[0] for _ in range(60)]
    models = [CommunityDetection(method="bethe_hessian", significance=0.2).fit(g) for g in graphs]
    alarms = [model.n_detectable_ > 1 for model in models]
    assert alarms == [model.p_value_ < 0.2 for model in models]
    assert 0.03 < np.mean(alarms) < 0.25
