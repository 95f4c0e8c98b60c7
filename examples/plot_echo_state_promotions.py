"""Forecast sales with the promotions that are planned.

The sales are simulated: a weekly season, and 30 more on the day of a promotion. From the past
alone, the model can only widen its intervals. Given the plan as `exogenous`, it places each peak.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _common import Example

from rmtlearn import plot
from rmtlearn.neural_network import EchoStateForecaster

example = Example()
days, horizon = np.arange(example.size(400, quick=120)), 10
promotion = example.rng.random(len(days)) < 0.1
promotion[-horizon:] = np.isin(np.arange(horizon), [2, 7])
sales = example.rng.normal(100 + 6 * np.sin(2 * np.pi * days / 7) + 30 * promotion, 1.5)
past = pd.DataFrame({"sales": sales[:-horizon]})

figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
model = EchoStateForecaster(horizon, activation="linear")
plot.forecast(model.fit(past), ax=axes[0]).set_title("From the past alone")
model.fit(past, exogenous=promotion[:-horizon])
plot.forecast(model, exogenous=promotion[-horizon:], ax=axes[1]).set_title("With the promotions")
for ax in axes:
    ax.plot(np.arange(1, horizon + 1), sales[-horizon:], "k.", label="what happened")
    ax.set(xlim=(-25, horizon + 1), ylim=(85, 155))
    ax.legend(ncols=3, loc="upper left", fontsize="small")
example.finish(figure)
