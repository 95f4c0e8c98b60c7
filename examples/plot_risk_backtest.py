"""A risk forecast that checks itself

`RiskForecaster` walks forward through the returns that it is given. Left: the volatility that it
forecast for the portfolio of least variance, and what followed. Right: the losses beyond its 99%
value at risk, which should be one day in a hundred.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import signal

from rmtlearn import plot
from rmtlearn.covariance import RiskForecaster

example = Example()
n_days, n_stocks = example.size((1439, 200), quick=(200, 10))
path = example.path(
    "returns.npz",
    credit="daily returns of large US stocks, 2015 to 2020 (compiler unknown)",
    stand_in="simulated returns with a market factor and moving volatility",
)
if path:
    returns = np.load(path)["X"][-n_days:, :n_stocks]
else:
    rng = example.rng
    market = rng.standard_t(5, (n_days, 1)) * rng.uniform(0.5, 1.5, n_stocks)
    level = np.exp(signal.lfilter([0.07], [1, -0.985], rng.standard_normal(n_days)))
    returns = level[:, None] * (market + 1.5 * rng.standard_t(5, (n_days, n_stocks))) / 150

model = RiskForecaster().fit(returns)
print(model.summary())

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6))
plot.volatility_backtest(model, ax=left)
plot.value_at_risk_backtest(model, ax=right)
example.finish(figure)
