"""Forecast the sunspot cycle two years ahead.

One fit gives the forecast, its intervals and the memory curve that it learned. The backtest on the
last fifth of the series shows what that gains over simpler forecasts. The memory curve is the one
of Couillet (2016), fitted to the data and not drawn at random.
"""

import matplotlib.pyplot as plt
import pandas as pd
from _common import Example

from rmtlearn import plot
from rmtlearn.datasets import make_mackey_glass
from rmtlearn.neural_network import EchoStateForecaster

example = Example()
path = example.path(
    "sunspots_monthly.csv",
    credit="Zürich monthly sunspot numbers (Andrews and Herzberg 1985)",
    stand_in="the Mackey–Glass series with noise",
)
if path:
    series = pd.read_csv(path)[["sunspots"]]
else:
    clean = make_mackey_glass(example.size(2000, quick=250))
    series = pd.DataFrame({"value": example.rng.normal(clean, 0.03)})
earlier, later = series[: len(series) * 4 // 5], series[len(series) * 4 // 5 :]

model = EchoStateForecaster(24, n_units=example.size(500, quick=20), random_state=0).fit(earlier)
print(model.summary())

figure, axes = plt.subplots(2, 2, figsize=(10, 7))
plot.backtest(model, later, ax=axes[0, 1])
plot.backtest_errors(model.backtest_scores(later), ax=axes[1, 0])
plot.memory_curve(model, ax=axes[1, 1])
plot.forecast(model.update(later), ax=axes[0, 0])
example.finish(figure)
