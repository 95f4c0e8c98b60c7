"""The Marchenko–Pastur law

Every true eigenvalue is 1, yet those of the sample covariance spread from 0.25 to 2.25 at four
rows to a column (Couillet 2016), and still by ±0.2 at a hundred rows to a column (Liao 2019).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import plot, theory

example = Example()
p = example.size(500, quick=40)

figure, axes = plt.subplots(1, 2, figsize=(10, 3.8))
for ax, n in zip(axes, (4 * p, 100 * p), strict=True):
    X = example.rng.standard_normal((n, p))
    eigenvalues, law = np.linalg.eigvalsh(X.T @ X / n), theory.marchenko_pastur(p / n)
    plot.spectrum(eigenvalues, law, ax=ax)
    ax.set_title(
        f"p = {p}, n = {n:,}\nedges {law.support()[0]:.2f} and {law.support()[1]:.2f}; "
        f"seen, {eigenvalues[0]:.3f} and {eigenvalues[-1]:.3f}"
    )
example.finish(figure)
