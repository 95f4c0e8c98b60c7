import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from rmtlearn import plot
from rmtlearn.neural_network import EchoStateForecaster

WAVES = np.column_stack([np.sin(np.arange(160)), 10 + np.cos(np.arange(160) / 2)])


@pytest.fixture(scope="module")
def model():
    return EchoStateForecaster(4, activation="linear").fit(WAVES[:120])


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_forecast_continues_the_series_at_its_dates(model, ax):
    dates = pd.date_range("2020-01-01", periods=124)
    observed, forecast = plot.forecast(model, series=1, times=dates, ax=ax).lines
    assert_allclose(forecast.get_ydata(), WAVES[119:124, 1], atol=1e-4)
    assert observed.get_xdata()[-1] == forecast.get_xdata()[0] == dates[119]
    assert len(ax.collections) == 2


def test_the_backtest_puts_each_forecast_over_its_outcome(model, ax):
    observed, forecast = plot.backtest(model, WAVES[120:], ax=ax).lines
    assert_allclose(forecast.get_ydata(), observed.get_ydata(), atol=1e-4)


def test_backtest_errors_are_lines_or_for_one_step_bars(model, ax):
    assert len(plot.backtest_errors(model.backtest_scores(WAVES[120:]), ax=ax).lines) == 4
    one_step = EchoStateForecaster(activation="linear").fit(np.arange(100.0))
    bars = plot.backtest_errors(one_step.backtest_scores([100.0, 101.0]), ax=ax).patches
    assert_allclose([bar.get_width() for bar in bars][1:], [1, 0, 0], atol=1e-4)


def test_each_series_has_a_memory_curve(model, ax):
    lines = plot.memory_curve(model, ax=ax).lines
    assert [len(line.get_ydata()) for line in lines] == [model.n_lags_] * 2
