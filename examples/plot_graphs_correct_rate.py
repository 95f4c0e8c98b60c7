"""The share of nodes labeled correctly, predicted and simulated

Two classes of 60% and 40%. Below the threshold nothing beats naming the larger class; above it,
the rate follows from the eigenvector's mean and variance (Couillet 2016, under the conjecture that
its entries are Gaussian). The prediction is a ceiling for L_α, which k-means nears once it is
well past the threshold; it does not know the classes' sizes.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from _common import Example

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import CommunityDetection
from rmtlearn.theory import graphs

example = Example()
n, n_points = example.size((2000, 41), quick=(150, 2))
sizes, q = [n * 3 // 5, n * 2 // 5], example.rng.uniform(0.2, 0.8, n)
deltas, simulated = (
    np.linspace(0, 20, n_points),
    example.size([2, 4, 5, 6, 8, 10, 15, 20], quick=[20]),
)
drawn = [
    make_block_model(sizes, 1 + delta * np.eye(2) / n**0.5, q, random_state=example.rng)
    for delta in simulated
]

figure, ax = plt.subplots(figsize=(6.5, 4))
for exponent in (0, 0.5):
    rates = [
        graphs.correct_rate(sizes, delta * np.eye(2), propensities=q, degree_exponent=exponent)
        for delta in deltas
    ]
    (line,) = ax.plot(deltas, rates, label=f"α = {exponent}, predicted")
    model = CommunityDetection(2, "l_alpha", degree_exponent=exponent, random_state=0)
    with warnings.catch_warnings(action="ignore", category=TrustWarning):
        agreement = np.array([np.mean(model.fit_predict(A) == y) for A, y in drawn])
    found = np.maximum(agreement, 1 - agreement)
    ax.plot(simulated, found, "o", color=line.get_color(), label=f"α = {exponent}, k-means")
ax.set(xlabel="Δ, for M = Δ·I", ylabel="share labeled correctly")
ax.legend()
example.finish(figure)
