"""A first look at a table

A simulated table with two components and rows of uneven size. `inspect` evens out the noise, finds
two eigenvalues beyond the Marchenko–Pastur law, and shows the rows that would dominate a fit.
"""

import matplotlib.pyplot as plt
from _common import Example

from rmtlearn import plot
from rmtlearn.datasets import make_spiked
from rmtlearn.diagnostics import inspect

example = Example()
n = example.size(300, quick=80)
found = inspect(make_spiked(n, 2 * n, strengths=[12, 7], row_spread=0.4, random_state=0)[0])

figure, (spectrum, rows) = plt.subplots(1, 2, figsize=(9, 3.2))
plot.spectrum(found.pca.eigenvalues_, found.pca.noise_law_, edge=found.pca.noise_edge_, ax=spectrum)
spectrum.set_title(f"{found.n_components} components above the noise")
plot.row_distances(found.row_distances, ax=rows).set_title("Distances from the mean")
example.finish(figure)
