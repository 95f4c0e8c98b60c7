"""Fit the degree-corrected block model by belief propagation, from a first guess at the groups."""

import numpy as np
from scipy import sparse

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.linalg.compiled import compiled
from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.models.graph import group_totals
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array

# The first guess is believed this much, so that the first sweep can overturn it.
_TRUST_IN_START = 0.9
_MAX_SWEEPS = 30
# Sweeps end when the mean node moves less probability than this. A small graph is held to less,
# since its sweeps cost nothing and a single undecided node matters more.
_TOLERANCE, _TOLERANCE_PER_EDGE = 1e-2, 1e-8
# An edge that the degrees make certain must still carry some message.
_MAX_EDGE_PROBABILITY = 0.9
# A product of edge factors with this total weight stays within the range of a double.
_WEIGHT_PER_PRODUCT = 24.0


def propagate_beliefs(weights: sparse.csr_array, start: Array, *, assortative: bool) -> Array:
    """Return each node's probability of being in each group.

    If `assortative`, all pairs of distinct groups share one affinity. That has fewer parameters
    to overfit, and costs k operations an edge in place of k².
    """
    n, n_groups = len(start), int(start.max()) + 1
    if n_groups == 1:
        return np.ones((n, 1))
    require_memory(4 * n_groups * (weights.nnz + n), f"Refining {n_groups:,} communities")
    beliefs = _TRUST_IN_START * one_hot(start, n_groups, np.float32)
    beliefs += (1 - _TRUST_IN_START) / n_groups
    messages = beliefs.repeat(np.diff(weights.indptr), axis=0)
    links = group_totals(weights, start).toarray()
    degrees = weights.sum(axis=1, dtype=float)
    graph = (weights.indptr, weights.data, *_edge_tables(weights.indptr, weights.indices), degrees)
    sizes, volumes = beliefs.sum(axis=0, dtype=float), degrees.astype(np.float32) @ beliefs
    volumes = volumes.astype(float)
    for sweep in range(_MAX_SWEEPS):
        progress(f"Refining {n_groups} communities: sweep {sweep + 1}")
        model = (_affinity(links, assortative), np.log(sizes + 1), assortative)
        links, sizes, moved = _sweep(graph, model, beliefs, messages, volumes)
        if assortative:  # only the diagonal was counted, and only each row's total is needed
            across = np.maximum(volumes - np.diag(links), 0) / (n_groups - 1)
            links += across[:, None] * (1 - np.eye(n_groups))
        else:
            links = (links + links.T) / 2
        if moved < n * min(_TOLERANCE, _TOLERANCE_PER_EDGE * weights.nnz):
            break
    return beliefs


def _affinity(links: Array, assortative: bool) -> Array:
    """The links between each pair of groups, over the number that the degrees would give."""
    links = links + 1 / len(links)  # no pair is ruled out for good
    volumes = links.sum(axis=1)
    expected = np.outer(volumes, volumes) / volumes.sum()
    affinity = links / expected
    if assortative:
        across = ~np.eye(len(links), dtype=bool)
        affinity[across] = links[across].sum() / expected[across].sum()
    return affinity


@compiled
def _edge_tables(indptr: Array, indices: Array) -> tuple[Array, Array]:
    """For each stored edge, the place of its reverse, and its probability from the degrees."""
    reverse, chance = np.empty_like(indices), np.empty(len(indices), np.float32)
    cursor = indptr[:-1].copy()
    for i in range(len(cursor)):
        share = (indptr[i + 1] - indptr[i]) / len(indices)
        for edge in range(indptr[i], indptr[i + 1]):
            j = indices[edge]
            reverse[edge] = cursor[j]
            cursor[j] += 1
            chance[edge] = min(share * (indptr[j + 1] - indptr[j]), _MAX_EDGE_PROBABILITY)
    return reverse, chance


@compiled
def _sweep(  # noqa: C901
    graph: tuple, model: tuple, beliefs: Array, messages: Array, volumes: Array
) -> tuple[Array, Array, float]:
    """Update each node in turn, in place. Return the expected links and sizes, and the change.

    `messages[edge]` is what the near end of the edge believes of itself, were the edge not there.
    It is one function with plain loops because calls and array views would double its time.
    """
    indptr, weights, reverse, chance, degrees = graph
    affinity, log_sizes, assortative = model
    n, k = beliefs.shape
    across, total_volume = affinity[0, 1], degrees.sum()
    excess = np.diag(affinity) - across
    incoming = np.empty((np.diff(indptr).max(), k), np.float32)
    factors = np.empty(incoming.shape)
    logs, belief, cavity, ends = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    links, inside, sizes, moved = np.zeros((k, k)), np.zeros(k), np.zeros(k), 0.0
    for i in range(n):
        # The links that a node lacks hold it back from groups that it would link to.
        for a in range(k):
            crowding = excess[a] * volumes[a]
            if not assortative:
                crowding = 0.0
                for b in range(k):
                    crowding += affinity[a, b] * volumes[b]
            logs[a] = log_sizes[a] - degrees[i] * crowding / total_volume
            belief[a] = 1.0
        # Fetched in a loop of their own, the messages' cache misses overlap.
        first, n_links = indptr[i], indptr[i + 1] - indptr[i]
        for slot in range(n_links):
            incoming[slot, 0] = messages[reverse[first + slot], 0]
        for slot in range(n_links):
            back = reverse[first + slot]
            for a in range(1, k):
                incoming[slot, a] = messages[back, a]
        # Each link that it has multiplies its belief by a factor.
        held = 0.0
        for slot in range(n_links):
            weight = weights[first + slot]
            if assortative:
                for a in range(k):
                    factors[slot, a] = across + excess[a] * incoming[slot, a]
            else:
                for a in range(k):
                    factor = 0.0
                    for b in range(k):
                        factor += affinity[a, b] * incoming[slot, b]
                    factors[slot, a] = factor
            held += weight
            if weight != 1 or held > _WEIGHT_PER_PRODUCT:
                held = 0.0
                for a in range(k):
                    logs[a] += np.log(belief[a] * factors[slot, a] ** weight)
                    belief[a] = 1.0
            else:
                for a in range(k):
                    belief[a] *= factors[slot, a]
        highest, total = logs.max(), 0.0
        for a in range(k):
            belief[a] *= np.exp(logs[a] - highest)
            total += belief[a]
        for a in range(k):
            belief[a] /= total
            change = belief[a] - beliefs[i, a]
            moved += abs(change)
            volumes[a] += degrees[i] * change
            sizes[a] += belief[a]
            beliefs[i, a] = belief[a]
        # A neighbor is told the belief without its own factor. It keeps the share that the
        # degrees made likely anyway, since the missing links echo that much with the other sign.
        for slot in range(n_links):
            edge, weight = first + slot, weights[first + slot]
            likely = chance[edge]
            for a in range(k):
                ratio = belief[a] / factors[slot, a]
                cavity[a] = ratio * (1 - likely) + belief[a] * likely
                ends[a] = weight * ratio
            if assortative:
                for a in range(k):
                    inside[a] += ends[a] * incoming[slot, a]
            else:
                for a in range(k):
                    for b in range(k):
                        links[a, b] += ends[a] * incoming[slot, b]
            if weight != 1:
                for a in range(k):
                    cavity[a] *= factors[slot, a] ** ((1 - weight) * (1 - likely))
            total = 1 / cavity.sum()
            for a in range(k):
                messages[edge, a] = cavity[a] * total + 1e-30  # subnormal numbers are slow
    return (links + np.diag(inside)) * affinity, sizes, moved
