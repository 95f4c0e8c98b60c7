"""The largest eigenvalue of noise

It lands near the Marchenko–Pastur edge (Couillet 2016), and its fluctuations follow the
Tracy–Widom law. The upper tail of that law is the test by which `SpikedPCA` counts components.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import plot, theory

example = Example()
n, p = 100, 50
X = example.rng.standard_normal((example.size(4000, quick=100), n, p))
largest = np.linalg.eigvalsh(X.mT @ X / n)[:, -1]
law = theory.spectra.largest_eigenvalue(n, p)

figure, ax = plt.subplots(figsize=(7, 4))
plot.spectrum(largest, law, ax=ax)
ax.axvline(law.isf(0.05), color="0.3", linestyle=":", label="5% threshold")
ax.legend()
ax.set(
    xlim=law.ppf([1e-5, 1 - 1e-5]),
    xlabel="largest eigenvalue",
    title=f"n = {n}, p = {p}: {np.mean(largest > law.isf(0.05)):.1%} of {len(X):,} draws pass it",
)
example.finish(figure)
