"""Memory curves of orthogonal and multi-memory networks.

A network made of blocks with different radii remembers at all their time scales at once (Couillet,
2016). The printed multi-memory curve holds only for input weights drawn like the states; for
isotropic ones it is 4 times too large at lag 10, and the limit is Σ cⱼ (1 − σⱼ²) σⱼ²ᵏ.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _noisy_network import MULTI_MEMORY, NETWORKS

from rmtlearn.datasets import make_reservoir
from rmtlearn.theory.echo_state import haar_memory_curve, memory_curve

example = Example()
n_units, lags = example.size(400, quick=100), np.arange(61)

figure, ax = plt.subplots(figsize=(7, 4.5))
for name, design in NETWORKS.items():
    draws = example.size(12, quick=1) if design is MULTI_MEMORY else 1
    networks = (make_reservoir(n_units, **design, random_state=example.rng) for _ in range(draws))
    drawn = np.mean([memory_curve(*network, len(lags)) for network in networks], axis=0)
    (line,) = ax.semilogy(haar_memory_curve(n_lags=len(lags), **design), label=name)
    ax.semilogy(lags[::2], drawn[::2], "o", markersize=4, color=line.get_color())

radii, shares = map(np.array, MULTI_MEMORY.values())
printed = radii ** (2 * lags[:, None]) @ shares / np.sum(shares / (1 - radii**2))
ax.semilogy(printed, ":", color="C0", label="multi-memory, as printed")
ax.set(xlabel="lag", ylabel="memory", ylim=(1e-6, 2))
ax.set_title(f"Limits (lines) and networks of {n_units} units (dots)")
ax.legend(ncols=2)
example.finish(figure)
