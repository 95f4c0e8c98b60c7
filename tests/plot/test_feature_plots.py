import numpy as np
import pytest

from rmtlearn import plot
from rmtlearn.feature_selection import FeatureTest


def fitted(n_classes):
    X, y = np.random.default_rng(0).standard_normal((30, 40)), np.arange(30) % n_classes
    X[y == 1, :3] += [3, -9, 6]
    X[:, -1] = 0
    return FeatureTest(0.001).fit(X, y)


def test_the_volcano_has_every_tested_feature_and_names_the_surest():
    test = fitted(2)
    ax = plot.volcano(test)
    rest, found, threshold = (line.get_xydata() for line in ax.lines)
    np.testing.assert_allclose(found.T, [test.effects_[:3], -np.log10(test.p_values_[:3])])
    assert len(rest) == 36 and rest[:, 1].max() < threshold[0, 1] <= found[:, 1].min()
    assert [text.get_text() for text in ax.texts] == ["x1", "x2", "x0"]


def test_the_histogram_leaves_out_untested_features():
    ax = plot.p_value_histogram(fitted(2))
    assert sum(bar.get_height() for bar in ax.patches) == 39
    assert ax.lines[0].get_ydata()[0] == pytest.approx(39 / 20)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_top_features_come_in_order_with_their_effects(n_classes):
    test = fitted(n_classes)
    ax = plot.top_features(test, count=2)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x1", "x2"]
    if n_classes == 2:
        np.testing.assert_allclose([bar.get_width() for bar in ax.patches], test.effects_[1:3])
    else:
        drawn = [line.get_xdata() for line in ax.lines[:3]]
        np.testing.assert_allclose(drawn, test.class_effects_[:, 1:3])
