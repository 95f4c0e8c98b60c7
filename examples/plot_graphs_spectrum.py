"""The spectrum of a graph with three communities

The eigenvalues of the normalized modularity matrix fill a bulk that the degrees alone fix, and
the communities push two beyond it (Couillet 2016). The outliers fall about 5% short of their
limits, since M/√n is not yet small. The factor in front of L_α is n^(2α − 1/2), not n^(2α − 1).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn.datasets import make_block_model
from rmtlearn.graph import normalized_modularity
from rmtlearn.theory import graphs

example = Example()
n = example.size(2000, quick=300)
sizes, contrast = n // 10 * np.array([3, 3, 4]), 16 * np.eye(3) - 4
q = example.rng.choice([0.4, 0.9], n)
adjacency, _ = make_block_model(sizes, 1 + contrast / np.sqrt(n), q, random_state=example.rng)
eigenvalues = np.linalg.eigvalsh(normalized_modularity(adjacency, degree_exponent=1) @ np.eye(n))

points = np.linspace(-4, 4, 400)
density = graphs.spectral_density(points, q, degree_exponent=1)
outliers = graphs.outliers(sizes, contrast, propensities=q, degree_exponent=1)

figure, ax = plt.subplots(figsize=(7, 4))
ax.hist(eigenvalues, 80, density=True, color="0.75", label="eigenvalues")
ax.plot(points, density, "C3", label="limit")
ax.plot(eigenvalues[-2:], [0.008] * 2, "ko", label="the two largest")
ax.vlines(outliers, 0, 0.05, "C3", "dashed", label="their limits")
ax.set(xlabel="eigenvalue, for α = 1", ylabel="density")
ax.legend()
example.finish(figure)
