"""When communities can be found in a random graph, and how well (Couillet 2016).

In the degree-corrected block model, nodes i and j of classes a and b are linked with probability
qᵢ·qⱼ·(1 + Mₐᵦ/√n). The *propensities* q lie between 0 and 1 and do not depend on the class, and M
is the *contrast*. The results are limits, for large n, of the matrix

    S = Q⁻ᵅ·(A − ddᵀ/Σd)·Q⁻ᵅ/√n,    Q = diag(d)/√Σd,

which `rmtlearn.graph.normalized_modularity` builds; α is the *degree exponent*. The lectures' L_α
is S/mean(q)²ᵅ. The law of q is given by any sample of it: [0.1, 0.1, 0.1, 0.5] puts a quarter of
the nodes at 0.5.
"""

from rmtlearn.theory.graphs._block_model import (
    correct_rate,
    detection_threshold,
    optimal_degree_exponent,
    outliers,
    sparse_threshold,
    spectral_density,
    spectrum_edge,
)

__all__ = [
    "correct_rate",
    "detection_threshold",
    "optimal_degree_exponent",
    "outliers",
    "sparse_threshold",
    "spectral_density",
    "spectrum_edge",
]
