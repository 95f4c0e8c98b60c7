import numpy as np
from sklearn.datasets import load_digits

from rmtlearn import plot
from rmtlearn.neural_network import RandomFeatureClassifier


def test_curve_limit_and_model_are_drawn():
    X, y = load_digits(return_X_y=True)
    model = RandomFeatureClassifier(32, random_state=0).fit(X[::19], y[::19])
    ax = plot.learning_curve(model)
    curve, limit, point = ax.lines[:3]
    expected = model.learning_curve()
    np.testing.assert_array_equal(curve.get_xdata(), 2 ** np.arange(1, 10))
    np.testing.assert_array_equal(curve.get_ydata(), expected.error[:-1])
    assert limit.get_ydata()[0] == expected.error[-1]
    assert point.get_xydata().tolist() == [[32, model.predicted_error_]]
    assert ax.get_ylabel() == "error rate"
