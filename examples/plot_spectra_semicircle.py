"""The semicircle law

The eigenvalues of a symmetric matrix of noise, with entries of variance 1/n, fill a half circle
between −2 and 2 (Couillet 2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import datasets, plot, theory

example = Example()
n = example.size(500, quick=60)
eigenvalues = np.linalg.eigvalsh(datasets.make_square_noise(n, random_state=example.rng))

figure, ax = plt.subplots(figsize=(7, 4))
plot.spectrum(eigenvalues, theory.semicircle(), ax=ax)
ax.set_title(f"n = {n}: from {eigenvalues[0]:.3f} to {eigenvalues[-1]:.3f}")
example.finish(figure)
