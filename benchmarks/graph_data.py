"""Graphs with known groups, for the benchmarks and the tests."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rmtlearn._core.linalg.neighbors import nearest_neighbors
from rmtlearn._core.models.graph import undirected
from rmtlearn.datasets import make_block_model


def largest_component(adjacency, y):
    components = connected_components(adjacency)[1]
    kept = components == np.bincount(components).argmax()
    return adjacency[kept][:, kept], y[kept]


def labeled_graph(folder, name):
    """The largest component of graphs/NAME. "karate_factions" has the labels of the lectures."""
    stem = folder / "graphs" / name.removesuffix("_factions")
    y = np.loadtxt(stem.with_suffix(".labels"), dtype=int)
    if name == "karate_factions":
        y[8] = 1 - y[8]  # this member sided with one faction and joined the other's club
    edges = np.loadtxt(stem.with_suffix(".edges"), dtype=int)
    return largest_component(_from_pairs(*edges.T, len(y)), y)


def neighbor_graph(X, count=10):
    X = (X - X.mean(axis=0)).astype(np.float32)
    neighbors = nearest_neighbors(X, count)[0]
    return _from_pairs(np.repeat(np.arange(len(X)), count), neighbors.ravel(), len(X))


def planted_graph(n, k, degree, snr, seed):
    """k equal classes and uneven degrees, at `snr` times the sparse detection threshold."""
    rng = np.random.default_rng(seed)
    theta = rng.uniform(3, 10, n) ** 3
    theta /= theta.mean()
    contrast = snr / np.sqrt(degree * np.mean(theta**2))
    affinity = 1 - contrast + k * contrast * np.eye(k)
    return make_block_model([n // k] * k, affinity, theta * np.sqrt(degree / n), random_state=rng)


def _from_pairs(first, second, n):
    return undirected(sparse.coo_array((np.ones(len(first)), (first, second)), shape=(n, n)))
