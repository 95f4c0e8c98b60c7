"""Which genes differ, when an unrecorded batch leans with the labels?

Real tumors get random labels, 5% of their genes a real shift, and most of one class a batch. Plain
tests take the batch for an effect. `FeatureTest` finds it among the hidden factors.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import stats

from rmtlearn import plot
from rmtlearn.feature_selection import FeatureTest

example = Example()
rng, n, p = example.rng, 60, example.size(3000, 500)
path = example.path(
    "golub_leukemia.npz",
    credit="leukemia samples (Golub and others 1999)",
    stand_in="noise with five factors",
)
if path:
    X = stats.zscore(rng.permutation(np.load(path)["X"])[:n, :p])
else:
    X = rng.standard_normal((n, 5)) @ rng.standard_normal((5, p)) / 4
    X += 0.7 * rng.standard_normal((n, p))

y, real = np.arange(n) % 2, np.arange(p) < p // 20
batch = np.where(np.arange(n) < 0.8 * n, y, 1 - y)
X = X + np.outer(y, real) + np.outer(batch, 0.7 * rng.standard_normal(p))

figure, axes = plt.subplots(2, 2, figsize=(10, 7))
for (above, below), n_factors in zip(axes.T, [0, "auto"], strict=True):
    test = FeatureTest(n_factors=n_factors).fit(X, y)
    found = test.get_support()
    title = f"{test.n_factors_} factors out: {found.sum()} genes, {(found & ~real).sum()} false"
    plot.volcano(test, ax=above).set_title(title, pad=28)
    plot.p_value_histogram(test, ax=below)
print(test.summary())
example.finish(figure)
