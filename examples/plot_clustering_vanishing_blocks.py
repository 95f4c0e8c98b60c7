"""The blocks vanish, and the eigenvector stays

Two classes N(±μ, I), after Liao (2019). In high dimension all distances are nearly equal, so the
kernel matrix shows no blocks. Its eigenvector still adds up the small differences.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy.spatial.distance import cdist

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory import clustering

example = Example()
sizes = [example.size(250, quick=40)] * 2
figure, axes = plt.subplots(2, 2, figsize=(8.5, 6.4))
for p, (matrix, entries) in zip([5, 250], axes, strict=True):
    means = np.outer([-2, 2], np.eye(1, p))
    X, y = make_gaussian_mixture(sizes, means, random_state=0)
    kernel = np.exp(-cdist(X, X, "sqeuclidean") / (2 * p))
    matrix.imshow(kernel, vmin=0, vmax=1, cmap="Blues")
    matrix.set(title=f"kernel matrix, p = {p}", xticks=[], yticks=[])
    vector = np.linalg.eigh(kernel)[1][:, -2]
    right = np.mean((vector > 0) == y)
    predicted = clustering.predicted_accuracy(sizes, means)
    entries.scatter(range(len(y)), vector, 6, [f"C{group}" for group in y])
    title = f"{max(right, 1 - right):.1%} right; the theory says {predicted:.1%}"
    entries.set(title=title, xlabel="row", ylabel="second eigenvector")
example.finish(figure)
