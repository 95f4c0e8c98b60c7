"""Real images behave like a Gaussian mixture

Digits 0, 1 and 2, after Couillet (2016), and images from three random generator networks, after
Liao (2019). Their spectra and eigenvectors are those of the Gaussian mixture with the same means
and covariances: the ellipses are that mixture's, at one and two standard deviations.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn.datasets import make_concentrated_mixture
from rmtlearn.theory import clustering

example = Example()
images, digits = example.mnist()
size, n_features = example.size(64, quick=20), example.size(784, quick=50)
sets = {
    "digits": (images[digits < 3], digits[digits < 3]),
    "generator networks": make_concentrated_mixture([1500] * 3, n_features, random_state=0),
}
figure, axes = plt.subplots(2, 4, figsize=(13, 6.4))
for (name, (X, y)), (spectrum, traces, *pairs) in zip(sets.items(), axes, strict=True):
    X = (X - X.mean(axis=0)) / (X - X.mean(axis=0)).std()
    rows = np.concatenate([np.flatnonzero(y == group)[:size] for group in range(3)])
    values, vectors = np.linalg.eigh(clustering.laplacian(X[rows]))
    values, vectors = values[::-1], vectors[:, :-5:-1]
    moments = clustering.matching_mixture(X, y)[1:]
    ellipses = clustering.class_ellipses(
        [size] * 3, *moments, n_vectors=4, n_draws=10, like=vectors, random_state=0
    )
    spectrum.plot(range(1, 16), values[:15], "o", color="0.6", label="data")
    spectrum.plot(range(1, 5), ellipses.eigenvalues, "k+", markersize=10, label="Gaussian mixture")
    spectrum.set(title=name, xlabel="rank", ylabel="eigenvalue")
    spectrum.legend()
    traces.plot(vectors - 0.45 * np.arange(4), color="0.4", linewidth=0.7)
    traces.set(xlabel="row", ylabel="eigenvectors 1 to 4", yticks=[])
    for ax, pair in zip(pairs, [(0, 1), (1, 2)], strict=True):
        for group in range(3):
            ax.plot(*vectors[y[rows] == group][:, pair].T, ".", color=f"C{group}", alpha=0.6)
            for deviations in (1, 2):
                ax.plot(*ellipses.outline(group, pair, deviations), f"C{group}", linewidth=1)
        ax.set(xlabel=f"eigenvector {pair[0] + 1}", ylabel=f"eigenvector {pair[1] + 1}")
example.finish(figure)
