"""Only PageRank survives in high dimension

The accuracy of Laplacian learning on digits, against the exponent of the degrees. It peaks sharply
at 0, as Couillet (2016) predicts; label propagation, at 1, gives every row to one class. We add
the dashed curve: centering each class's scores removes that bias.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _few_labels import draw_digits

from rmtlearn.semi_supervised import laplacian_scores

example = Example()
digits = example.mnist()
exponents = [-1, -0.5, -0.25, -0.1, 0, 0.1, 0.25, 0.5, 1]
settings = example.size(
    [([0, 1, 2], 64, 50), ([0, 1], 784, 2)], [([0, 1, 2], 32, 1), ([0, 1], 32, 1)]
)

figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True)
for ax, (classes, n_each, n_draws) in zip(axes, settings, strict=True):
    right = np.zeros((len(exponents), 2))
    for _ in range(n_draws):
        X, y, truth = draw_digits(*digits, classes, n_each, example.rng)
        for totals, exponent in zip(right, exponents, strict=True):
            scores = laplacian_scores(X, y, degree_exponent=exponent)[y == -1]
            guesses = np.argmax([scores, scores - scores.mean(axis=0)], axis=2)
            totals += np.mean(guesses == truth[y == -1], axis=1) / n_draws
    ax.plot(exponents, right[:, 0], "o-", label="normalized scores")
    ax.plot(exponents, right[:, 1], "s--", label="each class centered")
    ax.axvline(0, color="0.8", zorder=0)
    ax.set(
        xlabel="degree exponent", title=f"Digits {', '.join(map(str, classes))}; {len(X):,} rows"
    )
axes[0].set(ylabel="accuracy", ylim=(0, 1.02))
axes[1].legend(loc="lower right")
example.finish(figure)
