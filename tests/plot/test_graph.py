import networkx as nx
import numpy as np
import pytest

from rmtlearn import plot
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import CommunityDetection


def test_the_spectrum_marks_the_outliers():
    model = CommunityDetection(random_state=0).fit(nx.complete_bipartite_graph(8, 8))
    beyond = plot.graph_spectrum(model).lines[0]
    np.testing.assert_array_equal(beyond.get_ydata(), model.snr_)


def test_a_large_matrix_is_sorted_and_summed_by_blocks():
    adjacency, y = make_block_model([1000, 1000], 0.01 * np.eye(2), random_state=0)
    shuffled = np.random.default_rng(0).permutation(2000)
    image = plot.adjacency(adjacency[shuffled][:, shuffled], y[shuffled]).images[0].get_array()
    assert image.shape == (250, 250) and image.sum() == adjacency.sum()
    assert not image[:125, 125:].any()


def test_a_drawing_names_the_hubs_as_plain_text():
    graph = nx.Graph([("$a^$", "b"), ("$a^$", "c"), ("d", "e"), ("f", "e")])
    ax = plot.network(graph, [0, 0, 0, 1, 1, 1])
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == ["$a^$", "e"]
    with pytest.raises(ValueError, match="each of the 6 nodes"):
        plot.network(graph, [0, 1])
