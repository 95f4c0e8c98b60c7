"""The Marchenko–Pastur law at several ratios

The more columns there are to a row, the wider the eigenvalues of pure noise spread around their
true value of 1 (Couillet 2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import theory

example = Example()
p = example.size(800, quick=50)

figure, ax = plt.subplots(figsize=(7, 4))
x = np.linspace(0, 3, 600)
for ratio in (0.1, 0.2, 0.5):
    X = example.rng.standard_normal((round(p / ratio), p))
    (line,) = ax.plot(x, theory.marchenko_pastur(ratio).pdf(x), label=f"p/n = {ratio}")
    ax.hist(
        np.linalg.eigvalsh(X.T @ X / len(X)), 40, density=True, color=line.get_color(), alpha=0.2
    )
ax.set(xlabel="eigenvalue", ylabel="density", title=f"The law, over one draw with p = {p}")
ax.legend()
example.finish(figure)
