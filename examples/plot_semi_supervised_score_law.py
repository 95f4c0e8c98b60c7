"""The law of the semi-supervised scores

Histograms of the gap between an unlabeled row's two scores, under the predicted Gaussians.
Classes that differ only in spread are invisible to the Gaussian kernel, and plain to a parabola.
Couillet (2016) gives the orders of magnitude; the constants need √p where it prints √n.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import linalg, stats

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.semi_supervised import laplacian_scores
from rmtlearn.theory.semi_supervised import score_law

example = Example()
p, n_unlabeled, n_draws = example.size((784, 256, 20), quick=(64, 32, 1))
toeplitz = (1 + 3 / np.sqrt(p)) * linalg.toeplitz(0.4 ** np.arange(p))
spreads = np.zeros((2, p)), [1, 1 + 5 / np.sqrt(p)]
settings = {
    "Means differ": ((3 * np.eye(2, p), [1, toeplitz]), [48, 16], {}),
    "Spreads differ, Gaussian kernel": (spreads, [32, 32], {}),
    "Spreads differ, parabola": (spreads, [32, 32], {"kernel": (1, -0.5, 1)}),
}

figure, axes = plt.subplots(1, 3, figsize=(12, 3.8))
for ax, (title, (classes, n_labeled, options)) in zip(axes, settings.items(), strict=True):
    sizes, gaps = np.add(n_labeled, n_unlabeled), []
    for _ in range(n_draws):
        X, y = make_gaussian_mixture(sizes, *classes, random_state=example.rng)
        y[n_labeled[0] : -n_labeled[1]] = -1
        gaps.append(p * np.diff(laplacian_scores(X, y, **options)[y == -1]).reshape(2, -1))
    gaps, law = np.hstack(gaps), score_law(sizes, *classes, n_labeled=n_labeled, **options)
    grid, lead = np.linspace(gaps.min(), gaps.max(), 200), np.array([-1, 1])
    for group in (0, 1):
        gaussian = stats.norm(
            law.means[group] @ lead, np.sqrt(lead @ law.covariances[group] @ lead)
        )
        ax.hist(gaps[group], 40, density=True, alpha=0.4, color=f"C{group}")
        ax.plot(grid, gaussian.pdf(grid), f"C{group}", label=f"class {group + 1}, theory")
    simulated = np.mean([gaps[0] < 0, gaps[1] > 0])
    ax.set_title(f"{title}\naccuracy {simulated:.3f}, predicted {law.accuracy:.3f}")
    ax.set(xlabel="p × (score 2 − score 1)", yticks=[])
axes[0].legend(loc="upper left", fontsize="small")
example.finish(figure)
