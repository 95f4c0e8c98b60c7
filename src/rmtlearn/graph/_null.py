"""What the degrees alone explain: the edge of the noise, and eigenvalues that only mark hubs.

Nodes are binned by degree, and the matrix is averaged over each pair of bins. That fits any way in
which links depend on degrees, where the usual dᵢdⱼ/Σd fails as soon as it comes near 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.models.graph import group_totals, scaled, with_entries
from rmtlearn._core.typing import Array

# A graph gets √n bins, since more would fit its noise, and past this number they change nothing.
_MAX_BINS = 32
_EDGE_STEPS = 40
# A graph that its degrees determine has no noise; its edge is kept above rounding error.
_MIN_EDGE = 1e-2
# Hubs avoid each other if their links fall this many standard deviations short.
_SHORTFALL = 3.0


@dataclass(frozen=True)
class DegreeNull:
    """The expected matrix is factorsₐᵦ·profileᵢ·profileⱼ, for nodes i and j of bins a and b.

    `edge` is where the eigenvalues of the rest would end if it were noise, and `n_noisy` the
    effective number of nodes that carry that noise.
    """

    bins: Array
    profile: Array
    factors: Array
    hub_part: Array
    edge: float
    n_noisy: float

    @classmethod
    def of(cls, matrix: sparse.csr_array, weights: sparse.csr_array, scale: Array) -> "DegreeNull":
        """Fit `matrix`, which is about scaleᵢ·weightsᵢⱼ·scaleⱼ."""
        degrees = weights.sum(axis=1, dtype=float)
        bins = _degree_bins(degrees, (len(degrees) - 1) * degrees.sum() / weights.nnz)
        profile = degrees * scale
        profile /= np.sqrt(np.bincount(bins, profile**2))[bins]
        sums = group_totals(scaled(matrix, profile), bins).toarray()
        pairs = 1 - np.diag(np.bincount(bins, profile**4))  # no node is paired with itself
        factors = sums / np.maximum(pairs, 1e-9)
        squares = group_totals(with_entries(matrix, matrix.data**2), bins).toarray()
        variances = np.maximum(squares - factors * sums, 1e-9 * squares)
        sizes, by_bin = np.bincount(bins), variances.sum(axis=1)
        # The matrix is scaled for an edge of 1 if links are rare, when variances equal squares.
        edge = _profile_edge(variances, sizes) / _profile_edge(squares, sizes)
        n_noisy = by_bin.sum() ** 2 / np.sum(by_bin**2 / sizes)
        hub_part = _hub_part(factors, bins, weights)
        return cls(bins, profile, factors, hub_part, max(edge, _MIN_EDGE), n_noisy)

    def unexplained(self, values: Array, vectors: Array) -> Array:
        """What is left of each eigenvalue once the degrees have explained what they can.

        If the graph has nothing but its degrees, that is vᵀ·noise·v, which cannot pass the edge.
        """
        missing_diagonal = (np.diag(self.factors)[self.bins] * self.profile**2).astype(np.float32)
        values = values + np.einsum("i,ij,ij->j", missing_diagonal, vectors, vectors)
        in_bins = np.array([np.bincount(self.bins, self.profile * v) for v in vectors.T])
        rest = values - np.sum(in_bins @ self.hub_part * in_bins, axis=1)
        return np.clip(rest, np.minimum(values, 0), np.maximum(values, 0))


def _degree_bins(degrees: Array, full_degree: float) -> Array:
    """Number bins of equal width on the scale on which chance moves all degrees alike.

    That is arcsin √(d/`full_degree`), the latter being the degree of a node linked to all others.
    """
    n_bins = min(_MAX_BINS, int(np.sqrt(len(degrees))) + 1)
    angles = np.arcsin(np.sqrt(degrees / max(full_degree, degrees.max())))
    bins = ((angles - angles.min()) * (n_bins / (np.ptp(angles) + 1e-3 * angles.max()))).astype(int)
    return (np.cumsum(np.bincount(bins) > 0) - 1)[bins]


def _profile_edge(variances: Array, sizes: Array) -> float:
    """The norm of a noise matrix whose variances have these totals over each pair of bins.

    It is the maximum of 2·Σᵢ√(uᵢ·(Su)ᵢ) over probability vectors u, for the matrix of variances
    S. The function is concave, and u climbs it by multiplying each entry by its gradient.
    """
    spread = variances / sizes
    shares = sizes / sizes.sum()
    for _ in range(_EDGE_STEPS):
        ratios = np.sqrt(shares / (spread @ shares))
        gradient = 1 / ratios + ratios @ spread
        edge = float(shares @ gradient)
        shares = shares * gradient / edge
    return edge


def _hub_part(factors: Array, bins: Array, weights: sparse.csr_array) -> Array:
    """The part of the expected matrix that is due to hubs running out of partners.

    Two hubs cannot be linked more than once, so they look as if they avoided each other. That adds
    a negative eigenvalue, and weaker ones of both signs. Stronger ones are communities.
    """
    values, vectors = np.linalg.eigh(factors)
    if values[0] >= 0 or _sides_avoid_themselves(weights, vectors[bins, 0] > 0):
        return np.zeros_like(factors)
    saturation = np.append(values[:-1] <= -values[0], False)
    return (vectors * (values * saturation)) @ vectors.T


def _sides_avoid_themselves(weights: sparse.csr_array, side: Array) -> bool:
    """Whether both sides link less densely inside than across, as a core of hubs never does."""
    sizes = np.bincount(side, minlength=2)
    if not sizes.all():
        return False
    totals = group_totals(weights, side).toarray()
    expected = totals[0, 1] / sizes.prod() * sizes * (sizes - 1) / 2
    return bool((np.diag(totals) / 2 < expected - _SHORTFALL * np.sqrt(expected)).all())
