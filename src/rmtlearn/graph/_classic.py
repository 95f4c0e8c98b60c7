"""The two spectral methods of the lectures, as they stand: L_α and the Bethe Hessian."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from rmtlearn._core.data.validation import check_unit_interval
from rmtlearn._core.typing import Array
from rmtlearn.graph._input import as_graph
from rmtlearn.graph._lanczos import MAX_DENSE_NODES
from rmtlearn.graph._spectrum import branching_rate
from rmtlearn.theory.graphs import optimal_degree_exponent

# The theory needs propensities below 1, which the hubs of a real graph exceed.
_MAX_PROPENSITY = 0.99
_ARPACK_TOLERANCE = 1e-3
# The noise spectrum of the Bethe Hessian is about this many branching rates wide.
_SHIFT_PER_RATE = 4


def normalized_modularity(graph: Any, *, degree_exponent: float) -> LinearOperator:
    """The matrix S = Q⁻ᵅ·(A − ddᵀ/Σd)·Q⁻ᵅ/√n with Q = diag(d)/√Σd, which is never formed.

    It is the lectures' L_α, in the scale that `rmtlearn.theory.graphs` describes.

    Parameters
    ----------
    graph : array, sparse array, DataFrame, NetworkX graph or Graph
        As for `CommunityDetection.fit`. Isolated nodes get rows of zeros.
    degree_exponent : float
        α, from 0 to 1. At 0, S is Newman's modularity matrix.

    Returns
    -------
    LinearOperator of shape (n_nodes, n_nodes)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_block_model
    >>> from rmtlearn.graph import normalized_modularity
    >>> adjacency, y = make_block_model([400], [[1]], 0.6, random_state=0)
    >>> matrix = normalized_modularity(adjacency, degree_exponent=0.5) @ np.eye(400)
    >>> round(float(np.linalg.eigvalsh(matrix).max()), 1)  # the edge is 2·√(1 − 0.6²)
    1.6
    """
    check_unit_interval("degree_exponent", degree_exponent)
    adjacency = as_graph(graph).adjacency
    degrees = adjacency.sum(axis=1)
    total = degrees.sum() or 1.0
    scale = np.where(degrees > 0, degrees / np.sqrt(total), 1)[:, None] ** -degree_exponent

    def times(vectors: Array) -> Array:
        scaled = scale * vectors.reshape(len(degrees), -1)
        centered = adjacency @ scaled - np.outer(degrees, degrees @ scaled / total)
        return scale * centered / np.sqrt(len(degrees))

    return LinearOperator(adjacency.shape, times, times, times, float)


def best_exponent(weights: sparse.csr_array) -> float:
    """The α with the lowest detection threshold, for the propensities that the degrees suggest."""
    degrees = weights.sum(axis=1, dtype=float)
    return optimal_degree_exponent(np.minimum(degrees / np.sqrt(degrees.sum()), _MAX_PROPENSITY))


def l_alpha_embedding(
    weights: sparse.csr_array, n_groups: int, degree_exponent: float, rng: np.random.Generator
) -> Array:
    """The eigenvectors of largest modulus, times Dᵅ⁻¹ to take the degrees out of them."""
    operator = normalized_modularity(weights, degree_exponent=degree_exponent)
    vectors = _eigenpairs(operator, n_groups - 1, "LM", rng)[1]
    return vectors * weights.sum(axis=1, dtype=float)[:, None] ** (degree_exponent - 1)


def bethe_embedding(weights: sparse.csr_array, n_groups: int, rng: np.random.Generator) -> Array:
    """The lowest eigenvectors of H(r) = (r² − 1)·I − r·A + D, for both roots r of the branching."""
    rate = branching_rate(weights)
    # ARPACK's tolerance is relative, so the eigenvalues that matter are moved well away from 0.
    shift = _SHIFT_PER_RATE * rate
    diagonal = sparse.diags_array(shift + rate - 1 + weights.power(2).sum(axis=1, dtype=float))
    hessians = [diagonal - sign * rate**0.5 * weights for sign in (1, -1)]
    values, vectors = zip(*(_eigenpairs(H, n_groups, "SA", rng) for H in hessians), strict=True)
    return np.hstack(vectors)[:, np.argsort(np.hstack(values), kind="stable")[:n_groups]]


def _eigenpairs(
    matrix: Any, count: int, which: str, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Those of largest modulus ("LM") or of lowest value ("SA"), in that order."""
    n = matrix.shape[0]
    if n <= max(MAX_DENSE_NODES, 2 * count):
        values, vectors = linalg.eigh(matrix @ np.eye(n), driver="evd")
    else:
        start = rng.standard_normal(n)
        values, vectors = eigsh(matrix, count, which=which, v0=start, tol=_ARPACK_TOLERANCE)
    order = np.argsort(-np.abs(values) if which == "LM" else values)[:count]
    return values[order], vectors[:, order]
