"""Uneven degrees split the Bethe Hessian's eigenvectors, but not those of L_α

A quarter of the nodes have five times the degree of the rest. The eigenvectors of the Bethe
Hessian sort nodes by degree as much as by class. Those of L_α show the classes alone, once they
are multiplied by D^(α − 1) (Couillet 2016, where that factor is printed as D⁻¹).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import sparse
from scipy.sparse.linalg import eigsh

from rmtlearn import plot
from rmtlearn.datasets import make_block_model
from rmtlearn.graph import normalized_modularity
from rmtlearn.theory import graphs

example = Example()
n = example.size(2000, quick=400)
q = example.rng.choice([0.1, 0.1, 0.1, 0.5], n)
affinity = 1 + 100 * np.eye(3) / np.sqrt(n)
adjacency, y = make_block_model([n // 4, n // 4, n // 2], affinity, q, random_state=example.rng)
degrees, start = adjacency.sum(axis=1), example.rng.standard_normal(n)

exponent = graphs.optimal_degree_exponent(q)
vectors = eigsh(normalized_modularity(adjacency, degree_exponent=exponent), 2, v0=start)[1]
r = 1 / graphs.sparse_threshold(degrees)
hessian = sparse.diags_array(r**2 - 1 + degrees) - r * adjacency

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
plot.embedding(eigsh(hessian, 3, which="SA", v0=start)[1][:, 1:], y, ax=left)
plot.embedding(vectors * degrees[:, None] ** (exponent - 1), y, ax=right)
left.set(title="Bethe Hessian", xticks=[], yticks=[])
right.set(title=f"L_α, with α = {exponent:.2f}", xticks=[], yticks=[])
example.finish(figure)
