"""An analyst: from 250 days of 470 stocks to the portfolio of least risk

With fewer days than stocks the sample covariance cannot be inverted (Couillet 2016). Each quarter,
fit the last 250 days, hold the minimum-variance portfolio, and see what risk it really had.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from sklearn.covariance import ledoit_wolf

from rmtlearn import plot
from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance
from rmtlearn.datasets import make_elliptical

example = Example()
window, quarter, p = example.size((250, 63, 470), quick=(25, 20, 40))
path = example.path(
    "returns.npz",
    credit="daily returns of large US stocks, 2015 to 2020 (compiler unknown)",
    stand_in="heavy-tailed returns with a market and ten sectors",
)
if path:
    returns = np.load(path)["X"][:, :p].astype(float)
else:
    loadings = np.column_stack([example.rng.uniform(0.4, 1.2, p), np.eye(10)[np.arange(p) % 10]])
    covariance = (loadings @ loadings.T + np.diag(example.rng.uniform(0.5, 4, p))) / 2e4
    returns, _ = make_elliptical(5 * window, covariance, tail_dof=5, random_state=example.rng)

model = RobustCovariance().fit(returns[-window:])
portfolio = model.solve(np.ones(p))
portfolio /= portfolio.sum()
print(model.summary())
print(f"\nToday's positions run from {portfolio.min():.1%} to {portfolio.max():.1%}.")

solvers = {
    "equal shares": lambda past: np.ones(p),
    "Ledoit–Wolf": lambda past: np.linalg.solve(ledoit_wolf(past)[0], np.ones(p)),
    "NonlinearShrinkage": lambda past: NonlinearShrinkage().fit(past).solve(np.ones(p)),
    "RobustCovariance": lambda past: RobustCovariance().fit(past).solve(np.ones(p)),
}
days = range(window, len(returns) - quarter + 1, quarter)[: example.size(None, quick=3)]
risks = {}
for name, solve in solvers.items():
    mixes = {day: solve(returns[day - window : day]) for day in days}
    held = [returns[day : day + quarter] @ mix / mix.sum() for day, mix in mixes.items()]
    risks[name] = 100 * np.sqrt(252) * np.std(held)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4))
plot.eigenvalue_shrinkage(model.sample_eigenvalues_, model.eigenvalues_, ax=left)
left.set_title(f"The last {window} days of {p} stocks")
bars = right.barh(list(risks), list(risks.values()), color=2 * ["#a3acb9"] + 2 * ["#0072b2"])
right.bar_label(bars, fmt="%.1f%%", padding=3)
right.set(title=f"Risk over {len(days)} quarters", xlabel="annual standard deviation (%)")
right.invert_yaxis()
example.finish(figure)
