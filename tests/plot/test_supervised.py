import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from rmtlearn import plot
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor


def classifier(names):
    X, y = make_gaussian_mixture([15] * len(names), 2 * np.eye(len(names), 8), random_state=0)
    return LSSVMClassifier().fit(X, np.array(names)[y])


@pytest.fixture
def ax():
    return Figure().subplots()


def test_confusion_shows_the_left_out_counts(ax):
    model = classifier(["b", "a", "c"])
    counts = confusion_matrix(model.loo_targets_, model.loo_predictions_)
    shown = [int(text.get_text()) for text in plot.confusion(model, ax=ax).texts]
    assert shown == counts[counts > 0].tolist()


@pytest.mark.parametrize("draw", [plot.confusion, plot.score_histograms])
def test_class_names_stay_text(draw, ax):
    draw(classifier(["_hidden", r"$\oops$"]), ax=ax).figure.draw_without_rendering()
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()
    assert [text.get_text() for text in texts] == [r"$\oops$", "_hidden"]


def test_a_regressor_is_drawn_in_the_units_of_its_target():
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = 50 * X[:, 0] + 10 * np.sin(np.arange(40) ** 2)
    model, axes = LSSVMRegressor().fit(X, y), Figure().subplots(3)
    bars = plot.predicted_error(model, ax=axes[0]).patches
    assert bars[0].get_height() ** 2 == pytest.approx(model.predicted_error_)
    points = plot.residuals(model, ax=axes[1]).collections[-1].get_offsets()
    np.testing.assert_allclose(points.sum(axis=1), y)
    dot = plot.tuning_path(model, ax=axes[2]).lines[-1]
    assert dot.get_ydata() == model.path_["loss"].min()
