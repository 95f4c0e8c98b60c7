"""Spikes and their phase transition

A spike shows only past a threshold; under it, its eigenvalue stays at the edge of the noise and
its eigenvector is unrelated to the truth. Couillet (2016) gives one formula for three models: it
holds for the first two, and the additive model has its own, with a higher threshold.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import datasets, plot, theory

example = Example()
p, draws = example.size((300, 10), quick=(30, 1))
n = 2 * p


def draw(strengths, model):
    """The matrix whose eigenvalues are studied, and the true directions."""
    settings = {"strengths": strengths, "random_state": example.rng}
    if model == "additive":
        return datasets.make_spiked_wishart(n, p, **settings)
    X, _, truth = datasets.make_spiked(n, p, model=model, **settings)
    return X.T @ X / n, truth


def top_spike(strength, model):
    matrix, truth = draw([strength], model)
    values, vectors = np.linalg.eigh(matrix)
    return values[-1], (truth[0] @ vectors[:, -1]) ** 2


figure, (bulk, position, alignment) = plt.subplots(1, 3, figsize=(13, 3.9))
eigenvalues = np.linalg.eigvalsh(draw([0.4, 2, 3], "covariance")[0])
edge = theory.spectra.largest_eigenvalue(n, p).isf(0.01)
plot.spectrum(eigenvalues, theory.marchenko_pastur(p / n), edge=edge, ax=bulk)
bulk.set_title("Of spikes 0.4, 2 and 3, two show")

fine, coarse = np.linspace(0, 4, 400), np.linspace(0, 4, 11)
for model, color in [("covariance", "C0"), ("information", "C2"), ("additive", "C1")]:
    limit = theory.spectra.spike_limit(fine, p / n, model=model)
    seen = np.mean([[top_spike(omega, model) for omega in coarse] for _ in range(draws)], axis=0)
    for ax, predicted, simulated in zip((position, alignment), limit[:2], seen.T, strict=True):
        ax.plot(fine, predicted, "--" if model == "information" else "-", color=color, label=model)
        ax.plot(coarse, simulated, "o", color=color, markersize=4)
position.set(xlabel="spike ω", ylabel="top eigenvalue", title=f"p = {p}, n = {n}")
alignment.set(xlabel="spike ω", ylabel="squared cosine", title="Lines are theory, dots simulation")
position.legend()
example.finish(figure)
