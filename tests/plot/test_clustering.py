import numpy as np
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from rmtlearn import plot


def test_a_gap_is_drawn_as_stacked_roots_of_counts():
    positions = {(0, 3): (np.zeros(16), np.ones(3), np.ones(1))}
    ax = plot.cluster_gaps(positions, ax=Figure().subplots())
    tops = [patch.get_data().values for patch in ax.patches]
    assert_allclose([top[top > 0].min() for top in tops], [0.45, 0.45 * 3 / 4, 0.9])
    assert ax.get_yticklabels()[0].get_text() == "0 and 3"


def test_the_tree_parts_leaves_at_the_level_of_their_split():
    tree, leaves = [[0, 0, 0], [0, 1, 0], [0, 1, 2]], np.repeat([0, 1, 2], [5, 4, 3])
    ax = plot.cluster_tree(tree, leaves, 2, ax=Figure().subplots())
    assert [bar.get_width() for bar in ax.containers[0]] == [5, 3, 4]
    assert_allclose([line[0] for line in ax.collections[0].get_segments()], [[5, 2.5], [8, 1.5]])
