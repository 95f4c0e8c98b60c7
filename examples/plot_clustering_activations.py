"""What each activation can see

Four classes, with two means and two spreads, after Liao (2019). Linear features see only the
means, absolute values only the spreads, and ReLU both. The adaptive method needs no choice.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example, accuracy

from rmtlearn.cluster import AdaptiveSpectralClustering, KernelSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory.clustering import activation_coefficients

example = Example()
means, spreads = 5 * np.eye(2, 512)[[0, 0, 1, 1]], [1, 1 + 15 / np.sqrt(512)] * 2
X, y = make_gaussian_mixture([64] * 4, means, spreads, random_state=0)
models = {
    f"{name}, {activation_coefficients(name).orientation}": KernelSpectralClustering(
        4, name, n_components=2, random_state=0
    )
    for name in ["linear", "abs", "relu"]
}
models["adaptive"] = AdaptiveSpectralClustering(4, random_state=0)

figure, axes = plt.subplots(1, 4, figsize=(12, 3.2))
for ax, (name, model) in zip(axes, models.items(), strict=True):
    labels = model.fit_predict(X)
    ax.scatter(*model.embedding_.T, 10, [f"C{group}" for group in y])
    ax.set(title=f"{name}: {accuracy(y, labels):.0%}", xticks=[], yticks=[])
example.finish(figure)
