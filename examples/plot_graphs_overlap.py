"""Which method labels the most nodes correctly

Three classes, with their number given. With uneven degrees, L_α at its best α finds weaker
communities than at α = 1/2 or 1, and the Bethe Hessian stalls on two kinds of degree (Couillet
2016). The default method, which refines the eigenvectors' answer, is added. Dashes mark the
threshold that theory gives for the best α.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import CommunityDetection, overlap_score
from rmtlearn.theory import graphs

example = Example()
n, n_points = example.size((3000, 6), quick=(120, 1))
two_values = np.resize([0.1, 0.1, 0.1, 0.5], n)
power_law = example.rng.permutation(np.linspace(0.05**-2, 0.3**-2, n) ** -0.5)
models = {f"α = {a}": CommunityDetection(3, "l_alpha", degree_exponent=a) for a in (0, 0.5, 1)}
models["best α"] = CommunityDetection(3, "l_alpha")
models["Bethe Hessian"] = CommunityDetection(3, "bethe_hessian")
models["default"] = CommunityDetection(3)


def overlaps(contrast, q):
    adjacency, y = make_block_model(
        [n // 3] * 3, 1 + contrast / n**0.5, q, random_state=example.rng
    )
    with warnings.catch_warnings(action="ignore", category=TrustWarning):
        found = [
            model.set_params(random_state=0).fit_predict(adjacency) for model in models.values()
        ]
    return [overlap_score(y, labels) for labels in found]


figure, axes = plt.subplots(1, 3, figsize=(11, 3.8), sharey=True)
for ax, name, q, ends in [
    (axes[0], "two values", two_values, (5, 50)),
    (axes[1], "power law", power_law, (10, 150)),
]:
    deltas = np.geomspace(*ends, n_points)
    ax.plot(deltas, [overlaps(delta * np.eye(3), q) for delta in deltas], "o-", markersize=4)
    threshold = graphs.detection_threshold(q, degree_exponent=graphs.optimal_degree_exponent(q))
    ax.axvline(3 * threshold, color="0.5", linestyle="--")
    ax.set(title=name, xlabel="Δ, for M = Δ·I")
hubs = np.linspace(0.1, 0.7, min(n_points, 4))
scores = [overlaps(20 * np.eye(3) - 10, np.resize([0.1, 0.1, 0.1, hub], n)) for hub in hubs]
axes[2].plot(hubs, scores, "o-", markersize=4, label=list(models))
axes[2].set(title="two values, M fixed", xlabel="the greater propensity")
axes[0].set(ylabel="overlap")
figure.legend(loc="outside right center")
example.finish(figure)
