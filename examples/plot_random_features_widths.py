"""The error at every width, from one fit

The test error of Louart, Liao and Couillet (see Liao 2019), applied to each training image left
out, needs no test set. With almost no ridge it peaks where the neurons are as many as the images:
double descent. A tuned ridge removes the peak.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn.neural_network import RandomFeatureClassifier, RandomFeatures

example = Example()
X, y = example.mnist()
n = example.size(500, quick=64)
rows = example.rng.permutation(len(y))[: 7 * n]
X, y, targets = X[rows], y[rows], np.eye(10)[y[rows]]
settings = {"activation": "fourier", "scale": 1.0, "power": 0.5, "standardize": False}
model = RandomFeatureClassifier(n, random_state=0, **settings).fit(X[:n], y[:n])


def measured_errors(width, alpha):
    features = RandomFeatures(width, random_state=example.rng, **settings).fit(X[:n]).transform(X)
    features -= features[:n].mean(axis=0)
    gram, mean = features @ features[:n].T, targets[:n].mean(axis=0)
    scores = gram[n:] @ np.linalg.solve(gram[:n] + alpha * np.eye(n), targets[:n] - mean) + mean
    return np.square(scores - targets[n:]).mean(), np.mean(scores.argmax(axis=1) != y[n:])


figure, axes = plt.subplots(1, 2, figsize=(8.5, 4))
widths = np.round(n * 2 ** np.linspace(-2, 2, 33)).astype(int)
for alpha, label, color in [(5e-7 * n, "tiny ridge", "C1"), ("auto", "tuned ridge", "C0")]:
    curve = model.learning_curve(widths, alpha=alpha)
    measured = np.array(list(map(measured_errors, widths[::4], curve.alpha[::4])))
    for ax, predicted, dots in zip(
        axes, [curve.squared_error, curve.error], measured.T, strict=True
    ):
        ax.plot(widths, predicted, color, label=label)
        ax.plot(widths[::4], dots, "o", color=color, markersize=4, label="measured")
for ax, name in zip(axes, ["mean squared error of the ten outputs", "error rate"], strict=True):
    ax.set(xscale="log", xlabel="neurons", ylabel=name, ylim=(0, None))
    ax.set_xticks(widths[::8], widths[::8])
    ax.minorticks_off()
axes[1].legend(fontsize="small", loc="lower left", ncols=2)
figure.suptitle(f"Ten digits, {n} training images")
example.finish(figure)
