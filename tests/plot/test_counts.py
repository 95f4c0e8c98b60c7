import numpy as np

from rmtlearn import plot


def test_marker_genes_puts_a_dot_on_each_marker():
    changes = np.array([[3, -2, 0], [-3, 2, 1]])
    ax = plot.marker_genes(changes, changes > 1, ["CD79A", "CD3E", "ACTB"])
    assert (ax.images[0].get_array() == changes.T).all()
    assert ax.collections[0].get_offsets().tolist() == [[0, 0], [1, 1]]
    assert ax.get_yticklabels()[1].get_text() == "CD3E"
