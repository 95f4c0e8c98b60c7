"""From the spectrum to each node's membership: a first guess at the groups, then refinement."""

from functools import partial

import numpy as np
from scipy import sparse, special

from rmtlearn._core.models.graph import group_totals
from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Array
from rmtlearn.graph._belief import propagate_beliefs
from rmtlearn.graph._embedded import k_means_labels, mixture_membership
from rmtlearn.graph._multilevel import modularity, modularity_of, multilevel_groups
from rmtlearn.graph._spectrum import Spectrum

# Groups are assortative if negative outliers hold less than this share of the outliers' energy.
_NEGATIVE_SHARE = 0.1
# An outlier this many times the next one closes a level of a hierarchy.
_GAP = 1.5
# This many outliers, the last of them this near the edge, are a continuum and not a count. With a
# modularity this high as well, they come from tight clumps of every size.
_MANY_OUTLIERS, _NEAR_EDGE, _TIGHT = 16, 1.05, 0.5
# Past this density and mean degree, a node's links are many and far from independent counts.
_DENSE, _DENSE_DEGREE = 0.2, 30
_MIXTURE_STEPS = 5
# Small components may fall on either side, so two sides may hold this share of the links.
_STRAY_LINKS = 0.02
# Beliefs that keep less than this share of what the start says of the links have washed out.
_WASHED_OUT = 0.5


def find_membership(
    weights: sparse.csr_array,
    spectrum: Spectrum,
    n_groups: int | None,
    max_groups: int,
    rng: np.random.Generator,
) -> Array:
    """Each node's probabilities over `n_groups` groups, or over as many as there seem to be."""
    if n_groups and n_groups <= 1 + np.sum(spectrum.snr > 1) and _is_bipartite(weights, spectrum):
        spectrum = spectrum.positive_side()
    outliers = spectrum.outliers
    if len(outliers) >= max(max_groups, _MANY_OUTLIERS) and _are_assortative(outliers):
        return _from_clumps(weights, n_groups, max_groups, rng)
    counts = [n_groups] if n_groups else [min(k, max_groups) for k in _plausible_counts(outliers)]
    starts = [k_means_labels(unit_rows(spectrum.embedding(count)), count, rng) for count in counts]
    start = max(starts, key=partial(modularity, weights)) if len(starts) > 1 else starts[0]
    if _are_a_continuum(outliers) and modularity(weights, start) > _TIGHT:
        return _from_clumps(weights, n_groups, max_groups, rng)
    return _refined(weights, spectrum, start)


def _is_bipartite(weights: sparse.csr_array, spectrum: Spectrum) -> bool:
    """If so, the negative eigenvalues mirror the positive ones, and split each group by side."""
    if spectrum.snr[0] > 0:
        return False
    links = group_totals(weights, spectrum.vectors[:, 1] > 0).toarray()
    return bool(links.trace() < _STRAY_LINKS * links.sum())


def _plausible_counts(outliers: Array) -> list[int]:
    """One group more than there are outliers; also, if a few stand far out, one more than those."""
    ratios = np.abs(outliers[:-1] / outliers[1:])
    if len(ratios) and ratios.max() > _GAP and (outliers[: ratios.argmax() + 1] > 0).all():
        return [len(outliers) + 1, int(ratios.argmax()) + 2]
    return [len(outliers) + 1]


def _from_clumps(
    weights: sparse.csr_array, n_groups: int | None, max_groups: int, rng: np.random.Generator
) -> Array:
    start, n_free = multilevel_groups(weights, n_groups or 2, n_groups or max_groups, rng)
    if n_groups is None and n_free > max_groups:
        caution(
            f"The graph falls into about {n_free:,} groups, which were joined into {max_groups}. "
            "Raise max_communities to keep them apart."
        )
    return propagate_beliefs(weights, start, assortative=True)


def _refined(weights: sparse.csr_array, spectrum: Spectrum, start: Array) -> Array:
    """Refine with the simplest model that suits the graph and keeps the groups that it shows."""
    n, n_groups = len(start), start.max() + 1
    if weights.nnz > n * max(_DENSE * n, _DENSE_DEGREE):
        return _by_mixture(weights, spectrum, start)
    assortative = _are_assortative(spectrum.outliers[: n_groups - 1])
    beliefs = propagate_beliefs(weights, start, assortative=assortative)
    if n <= ENOUGH_ROWS and _washed_out(weights, start, beliefs.argmax(axis=1)):
        return _by_mixture(weights, spectrum, start)
    return beliefs


def _washed_out(weights: sparse.csr_array, start: Array, labels: Array) -> bool:
    """Whether refining lost a clear split, as it can where short loops abound: in small graphs."""
    before, after = (group_totals(weights, groups).toarray() for groups in (start, labels))
    if after.any(axis=0).sum() < len(before) and modularity_of(before) > max(
        modularity_of(after), _TIGHT
    ):
        return True
    return _information(after) < _WASHED_OUT * _information(before)


def _information(links: Array) -> float:
    """The mutual information of the groups at the two ends of an edge."""
    shares = links / links.sum()
    return float(2 * special.entr(shares.sum(axis=0)).sum() - special.entr(shares).sum())


def _by_mixture(weights: sparse.csr_array, spectrum: Spectrum, start: Array) -> Array:
    degrees = weights.sum(axis=1)
    neighbors = weights @ (spectrum.scale[:, None] * spectrum.embedding(start.max() + 1))
    return mixture_membership(neighbors / degrees[:, None], start, degrees, n_steps=_MIXTURE_STEPS)


def _are_assortative(outliers: Array) -> bool:
    return bool(np.sum(outliers[outliers < 0] ** 2) <= _NEGATIVE_SHARE * np.sum(outliers**2))


def _are_a_continuum(outliers: Array) -> bool:
    many = len(outliers) >= _MANY_OUTLIERS
    return many and abs(outliers[-1]) < _NEAR_EDGE and _are_assortative(outliers)
