"""A robust estimator tames the spectrum of heavy-tailed rows

The true eigenvalues are 1, 3 and 10, and the rows' sizes follow a Gamma law. The sample covariance
blurs them into one long tail. Maronna's estimator shows all three, and behaves as a weighted sample
covariance whose spectrum is known (Couillet 2016). The printed equation for its scale lacks a
factor τ; with it, the theory fits.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn.covariance import RobustCovariance
from rmtlearn.datasets import make_elliptical
from rmtlearn.theory import robust

example = Example()
spectrum = np.repeat([1, 3, 10, 10], example.size(125, quick=10))
n, ratio = 5 * len(spectrum), 0.2
textures = example.rng.gamma(0.5, 2, n)
X, _ = make_elliptical(n, spectrum, textures=textures, random_state=example.rng)

weights = robust.equivalent(textures, ratio).weights
estimate = RobustCovariance("maronna", assume_centered=True).fit(X).covariance_
panels = [
    ("Sample covariance", X.T @ X / n, textures),
    ("Maronna's estimator", estimate, weights * textures),
    ("Its equivalent", X.T * weights @ X / n, weights * textures),
]

figure, axes = plt.subplots(1, 3, figsize=(12, 3.8))
for ax, (title, matrix, sizes) in zip(axes, panels, strict=True):
    eigenvalues = np.linalg.eigvalsh(matrix)
    x = np.geomspace(0.7 * eigenvalues[0], 1.1 * eigenvalues[-1], example.size(300, quick=12))
    density = robust.spectral_density(x, ratio, eigenvalues=spectrum, textures=sizes)
    ax.hist(eigenvalues, 70, density=True, color="#a3acb9", label="simulation")
    ax.plot(x, density, color="#d55e00", label="theory")
    ax.set(title=title, xlabel="eigenvalue")
axes[0].set_ylabel("density")
axes[0].legend()
example.finish(figure)
