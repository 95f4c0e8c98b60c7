import numpy as np

from rmtlearn import plot


def test_correlations_put_related_columns_together_and_skip_constant_ones():
    covariance = np.pad(np.kron(np.eye(2) + 3, np.eye(2)), (0, 1))
    ax = plot.correlations(covariance, names=["a1", "b1", "a2", "b2", "constant"])
    assert "".join(label.get_text()[0] for label in ax.get_yticklabels()) in ("aabb", "bbaa")
    assert np.allclose(ax.images[0].get_array()[0], [1, 0.75, 0, 0])


def test_outlier_distances_name_only_the_flagged_rows():
    ax = plot.outlier_distances([1, 0.9, 70, 1.1], 1.5, ids=list("abcd"))
    assert [text.get_text() for text in ax.texts] == ["c"]
    assert list(ax.lines[1].get_xdata()) == [3]
    assert ax.get_yscale() == "log"
