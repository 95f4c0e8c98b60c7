import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from rmtlearn import plot
from rmtlearn.ensemble import AutoRegressor


def test_bars_show_the_importances_and_weights_under_their_names():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["a", "$b_$", "c"])
    model = AutoRegressor(random_state=0).fit(X, 3 * X["$b_$"] + X["c"])
    figure = Figure()
    columns, members, path = figure.subplots(3)
    plot.feature_importances(model, max_features=2, ax=columns)
    plot.member_weights(model, ax=members)
    plot.tuning_path(model, ax=path)
    figure.draw_without_rendering()
    assert [label.get_text() for label in columns.get_yticklabels()] == ["$b_$", "c"]
    assert [bar.get_width() for bar in columns.patches] == list(model.feature_importances_[1:])
    assert sum(bar.get_width() for bar in members.patches) == pytest.approx(1)
