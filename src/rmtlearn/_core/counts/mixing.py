"""Whether batches mix in the space of the scores, and shifts that make them mix better.

Centering each batch is right only if all hold the same kinds of cell in the same shares. If they do
not, it pulls the kinds that they share apart.
"""

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.neighbors import nearest_neighbors
from rmtlearn._core.typing import Array

_NEIGHBORS = 15
# Kinds of cell that two protocols see a little differently stay within this margin.
_ISOLATION = 1.5
_SAMPLED_CELLS, _FEWEST_SAMPLED = 2000, 60
# Isolation that is this common is more than the edges of well-mixed batches give.
_NOTABLE_SHARE = 0.05
_ALIGNING_STEPS = 6


def align(scores: Array, codes: Array, means: Array) -> tuple[Array, Array, float]:
    """Return a shift for each batch, and two measures of how far the batches stay apart.

    The first is the share of each batch that is far from all others. The second sums the shares
    that merely have no neighbor from another.

    `scores` are centered by batch, and `means` is what that took from each. The shifts are 0 if
    the batches mix as they are. Otherwise the means are put back, and mutual nearest neighbors
    (Haghverdi et al., 2018) tell which part of them is a batch effect.
    """
    sample, shifts = balanced_sample(codes), np.zeros(means.shape)
    scores, codes = scores[sample], codes[sample]
    if len(scores) <= 2 * _NEIGHBORS:
        return shifts, np.zeros(len(means)), 0.0
    if not (unmixed := _apart(scores, codes, 1).sum()):
        return shifts, np.zeros(len(means)), 0.0
    matched = means.copy()
    for _ in range(_ALIGNING_STEPS):
        for batch in range(len(means)):
            points = scores + matched[codes]
            matched[batch] += _step(points[codes == batch], points[codes != batch])
    matched -= matched.mean(axis=0)
    if (after := _apart(scores + matched[codes], codes, 1).sum()) < unmixed:
        shifts, unmixed = matched, after
    return shifts, _apart(scores + shifts[codes], codes, _ISOLATION), unmixed


def matched_to(reference: Array, scores: Array) -> Array:
    """The shift that brings a batch's scores onto the kinds of cell that it shares with these."""
    shift = np.zeros(scores.shape[1])
    for _ in range(_ALIGNING_STEPS):
        shift += _step(scores + shift, reference)
    return shift


def share_of_strangers(reference: Array, scores: Array) -> float:
    """The share of the cells that lie beyond the reach of any reference cell; 0 unless notable."""
    count = min(_NEIGHBORS, len(reference) - 1)
    reach = nearest_neighbors(reference, count)[1][:, -1]
    nearest, distances = nearest_neighbors(reference, 1, scores)
    share = float(np.mean(distances[:, 0] > _ISOLATION**2 * reach[nearest[:, 0]]))
    return share * (share > max(_NOTABLE_SHARE, _NEIGHBORS / len(scores) / 2))


def balanced_sample(codes: Array) -> Array:
    """Equally many cells from each batch, where they have as many."""
    n_batches = codes.max() + 1
    rng, each = np.random.default_rng(0), max(_SAMPLED_CELLS // n_batches, _FEWEST_SAMPLED)
    members = (np.flatnonzero(codes == batch) for batch in range(n_batches))
    return np.concatenate([rng.permutation(rows)[:each] for rows in members])


def _apart(points: Array, codes: Array, margin: float) -> Array:
    """The share of each batch that lies apart from the others, less chance; 0 unless notable.

    That is, the nearest cell of another batch is over `margin` times as far as a cell's neighbors.
    """
    reach, foreign = nearest_neighbors(points, _NEIGHBORS)[1][:, -1], np.empty(len(codes))
    for batch in np.unique(codes):
        own = codes == batch
        foreign[own] = nearest_neighbors(points[~own], 1, points[own])[1][:, 0]
    alone = foreign > (margin**2 + 1e-6) * reach
    sizes = np.bincount(codes)
    excess = np.bincount(codes, alone) / sizes - (sizes / len(codes)) ** _NEIGHBORS
    return excess * (excess > np.maximum(_NOTABLE_SHARE, _NEIGHBORS / sizes / 2))


def _step(own: Array, others: Array) -> Array:
    """The median difference between cells that count each other among their nearest."""
    pairs = _chosen(own, others).multiply(_chosen(others, own).T).tocoo()
    return np.median(others[pairs.col] - own[pairs.row], axis=0)


def _chosen(queries: Array, reference: Array) -> sparse.csr_array:
    nearest = nearest_neighbors(reference, min(_NEIGHBORS, len(reference)), queries)[0]
    starts = np.arange(0, nearest.size + 1, nearest.shape[1])
    shape = (len(queries), len(reference))
    return sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), shape=shape)
