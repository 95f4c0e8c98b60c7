"""The circular law

Without symmetry the eigenvalues are complex, and spread evenly. Couillet (2016) says over the unit
circle: it is the disc, and the entries must have variance 1/n.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import datasets, theory

example = Example()
n = example.size(500, quick=60)
matrix = datasets.make_square_noise(n, symmetric=False, random_state=example.rng)
eigenvalues = np.linalg.eigvals(matrix)

figure, (plane, radial) = plt.subplots(1, 2, figsize=(9, 4.2))
plane.plot(eigenvalues.real, eigenvalues.imag, ".", markersize=4)
plane.add_patch(plt.Circle((0, 0), 1, fill=False, color="C1", linewidth=1.5))
plane.set(aspect="equal", xlabel="real part", ylabel="imaginary part", title=f"n = {n}")
radii = np.linspace(0, 1.1, 100)
radial.ecdf(np.abs(eigenvalues), label="eigenvalues")
radial.plot(radii, theory.circular_law().cdf(radii), "--", label="law")
radial.set(xlabel="radius", ylabel="share within it")
radial.legend()
example.finish(figure)
