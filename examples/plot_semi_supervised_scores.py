"""Laplacian scores all look alike

With many features, the three scores of an unlabeled digit lie on top of each other, near 1/3 and
far from 0 or 1 (Couillet 2016). The class is still there, ten times smaller: it appears once each
row's mean score is taken away. The lecture prints no kernel width; this is exp(−t/2) on rows of
mean variance 1.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _few_labels import draw_digits

from rmtlearn.semi_supervised import laplacian_scores

example = Example()
X, y, _ = draw_digits(*example.mnist(), [0, 1, 2], 64, example.rng)
scores = laplacian_scores(X, y, normalize=False)[y == -1]
centered = scores - scores.mean(axis=1, keepdims=True)

figure, axes = plt.subplots(2, 1, figsize=(9, 6), sharex=True)
for ax, values, title in zip(
    axes, [scores, centered], ["Scores", "Less each row's mean"], strict=True
):
    ax.plot(values, lw=1, label=[f"score for {digit}" for digit in range(3)])
    ax.set_title(f"{title}: standard deviation {values.std():.3f}")
    for boundary in np.array([1, 2]) * len(scores) / 3 - 0.5:
        ax.axvline(boundary, color="0.8")
axes[0].axhline(1 / 3, color="k", ls="--", label="theory: the share of the labels")
axes[0].legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, 0))
axes[1].set_xlabel("unlabeled rows: zeros, then ones, then twos")
example.finish(figure)
