"""How strong communities must be to show, for each exponent α

The top eigenvalue leaves the edge of the noise at a threshold that depends on α and on the law of
the degrees (Couillet 2016). Lines are limits, and dots single graphs. For the power law we find
the best α to be 0.27, where 0.28 is printed; the threshold is flat there. The limit needs high
degrees: at α = 1, nodes with a handful of edges make outliers of their own.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy.sparse.linalg import eigsh

from rmtlearn.datasets import make_block_model
from rmtlearn.graph import normalized_modularity
from rmtlearn.theory import graphs

example = Example()
n, rng = example.size(3000, quick=150), example.rng
laws = {
    "two values": (np.resize([0.1, 0.1, 0.1, 0.5], n), 12),
    "power law": (rng.permutation(np.linspace(0.05**-2, 0.3**-2, n) ** -0.5), 24),
}

figure, axes = plt.subplots(1, 2, figsize=(9, 4))
for ax, (name, (q, strongest)) in zip(axes, laws.items(), strict=True):
    strengths = np.linspace(0, strongest, example.size(25, quick=3))
    # Three equal classes, with a contrast that leaves the mean degree as it is.
    contrasts = [strength * (3 * np.eye(3) - 1) for strength in strengths]
    drawn = [
        make_block_model([n // 3] * 3, np.maximum(1 + M / n**0.5, 0), q, random_state=rng)[0]
        for M in contrasts[::6]
    ]
    best = graphs.optimal_degree_exponent(q)
    for exponent in example.size([0, 0.25, 0.5, 0.75, 1, best], quick=[best]):
        edge = graphs.spectrum_edge(q, degree_exponent=exponent)
        limits = [
            max([edge, *graphs.outliers([1] * 3, M, propensities=q, degree_exponent=exponent)])
            for M in contrasts
        ]
        style = {"color": "k", "ls": "--"} if exponent == best else {}
        (line,) = ax.plot(strengths, np.divide(limits, edge), label=f"α = {exponent:.2f}", **style)
        matrices = [normalized_modularity(A, degree_exponent=exponent) for A in drawn]
        tops = [eigsh(S, 1, which="LA", v0=q**2, tol=1e-3)[0][0] for S in matrices]
        ax.plot(strengths[::6], np.divide(tops, edge), "o", color=line.get_color(), markersize=4)
    ax.set(title=name, xlabel="strength of the classes", ylabel="top eigenvalue / edge")
    ax.legend()
example.finish(figure)
