"""Random graphs: the degree-corrected block model, and rewirings that keep the degrees."""

from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rmtlearn._core.data.validation import as_generator, check_count
from rmtlearn._core.models.graph import undirected
from rmtlearn._core.typing import Array, Matrix, Seed


def make_block_model(
    sizes: ArrayLike,
    affinity: ArrayLike,
    propensities: ArrayLike = 1.0,
    *,
    random_state: Seed = None,
) -> tuple[sparse.csr_array, Array]:
    """Draw a degree-corrected block model, in time and memory proportional to its edges.

    Nodes i and j, of classes a and b, are linked with probability min(1, qᵢ·qⱼ·Cₐᵦ).

    Parameters
    ----------
    sizes : array of int, of shape (n_classes,)
        The number of nodes of each class. Classes come one after the other.
    affinity : array of shape (n_classes, n_classes)
        The symmetric matrix C. The dense regime of `rmtlearn.theory.graphs` has C = 1 + M/√n.
    propensities : float or array of shape (n_nodes,)
        Each node's tendency q to make links. With the default, C holds plain probabilities.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    adjacency : sparse array of shape (n_nodes, n_nodes)
    y : array of int, of shape (n_nodes,)

    Examples
    --------
    >>> from rmtlearn.datasets import make_block_model
    >>> adjacency, y = make_block_model([500, 500], [[0.03, 0.01], [0.01, 0.03]], random_state=0)
    >>> adjacency.shape, round(adjacency.sum() / 1000)
    ((1000, 1000), 20)
    """
    y, affinity, propensities = _checked_model(sizes, affinity, propensities)
    rng = as_generator(random_state)
    edges = []
    for first, second in combinations_with_replacement(_cells(y, propensities), 2):
        factor = affinity[y[first[0]], y[second[0]]]
        ceiling = min(1.0, factor * propensities[first].max() * propensities[second].max())
        n_pairs = len(first) * len(second)
        drawn = rng.choice(n_pairs, rng.binomial(n_pairs, ceiling), replace=False, shuffle=False)
        i, j = first[drawn // len(second)], second[drawn % len(second)]
        kept = ceiling * rng.random(len(drawn)) < factor * propensities[i] * propensities[j]
        if first is second:
            kept &= i < j
        edges.append((i[kept], j[kept]))
    return _from_edges(np.hstack(edges), len(y)), y


def make_rewired_graph(
    adjacency: Matrix, *, n_rounds: int = 100, random_state: Seed = None
) -> sparse.csr_array:
    """Shuffle a graph's edges and keep every node's degree, so that no community is left.

    Each round pairs up all the edges at random, and turns a–b and c–d into a–d and c–b wherever
    that makes no loop and no repeated edge. Weights and directions are dropped.

    Parameters
    ----------
    adjacency : array or sparse array of shape (n_nodes, n_nodes)
        The graph.
    n_rounds : int
        The number of rounds. Dense graphs refuse most swaps, and need more than sparse ones.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    sparse array of shape (n_nodes, n_nodes)

    Examples
    --------
    >>> from rmtlearn.datasets import make_block_model, make_rewired_graph
    >>> adjacency, y = make_block_model([50, 50], [[0.3, 0], [0, 0.3]], random_state=0)
    >>> rewired = make_rewired_graph(adjacency, random_state=0)
    >>> bool((rewired.sum(axis=0) == adjacency.sum(axis=0)).all()), rewired[:50, 50:].nnz > 0
    (True, True)
    """
    check_count("n_rounds", n_rounds)
    rng = as_generator(random_state)
    upper = sparse.triu(undirected(adjacency))
    n, half = upper.shape[0], upper.nnz // 2
    edges = np.array(upper.coords, dtype=np.int64)
    for _ in range(n_rounds):
        edges = edges[:, rng.permutation(upper.nnz)]
        edges = np.where(rng.random(upper.nnz) < 0.5, edges, edges[::-1])
        starts, ends = edges[:, : 2 * half]
        swapped = np.roll(ends, half)
        pairs = np.hstack([[starts, swapped], edges])
        keys = pairs.min(axis=0) * n + pairs.max(axis=0)
        _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        fresh = (counts[places[: 2 * half]] == 1) & (starts != swapped)
        edges[1, : 2 * half] = np.where(fresh & np.roll(fresh, half), swapped, ends)
    return _from_edges(edges, n)


def _checked_model(
    sizes: ArrayLike, affinity: ArrayLike, propensities: ArrayLike
) -> tuple[Array, Array, Array]:
    sizes = np.atleast_1d(sizes)
    for size in sizes:
        check_count("Each of sizes", size)
    y = np.repeat(np.arange(len(sizes)), sizes)
    affinity, propensities = np.atleast_2d(affinity).astype(float), np.asarray(propensities, float)
    for name, values in [("affinity", affinity), ("propensities", propensities)]:
        if not (np.isfinite(values) & (values >= 0)).all():
            raise ValueError(f"{name} must be finite and not negative.")
    if affinity.shape != (len(sizes),) * 2 or not np.allclose(affinity, affinity.T):
        raise ValueError(f"affinity must be a symmetric {len(sizes)} × {len(sizes)} matrix.")
    if propensities.shape not in [(), y.shape]:
        raise ValueError(f"propensities must be one number, or one for each of {len(y)} nodes.")
    return y, affinity, np.broadcast_to(propensities, y.shape)


def _cells(y: Array, propensities: Array) -> list[Array]:
    """Group the nodes by class and by octave of propensity.

    Between two cells, pairs are drawn at the highest probability and then thinned to their own,
    which wastes at most three draws in four.
    """
    octaves = np.frexp(propensities)[1]
    keys = y * (np.ptp(octaves) + 1) + octaves
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _from_edges(edges: Array, n_nodes: int) -> sparse.csr_array:
    entries = (np.ones(edges.shape[1]), tuple(edges.astype(np.int32)))
    return undirected(sparse.coo_array(entries, shape=(n_nodes, n_nodes)))
