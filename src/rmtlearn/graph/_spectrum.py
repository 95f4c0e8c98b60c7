"""Count the eigenvalues of a graph that chance would not produce."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.noise_edge import tracy_widom_cdf, tracy_widom_threshold
from rmtlearn._core.models.graph import scaled, with_entries
from rmtlearn._core.typing import Array
from rmtlearn.graph._lanczos import extreme_eigenpairs
from rmtlearn.graph._null import DegreeNull

# The Bethe Hessian is singular at a branching rate of 1, which paths and matchings reach.
_MIN_BRANCHING = 1.25
# Eigenvalues beyond those that can count, for the ones that turn out to mark hubs.
_SPARE_EIGENPAIRS = 3
# Random vectors with this many entries in all give the skew of the bulk to within 0.01.
_PROBE_ENTRIES = 40_000
# A shift under this, or under 1/√n, comes by chance or from groups too weak to be found.
_CHANCE_SHIFT = 0.1
# Cliques of uneven size move the edge further than the third cumulant alone says.
_SHIFT_MARGIN = 1.5
# An eigenvalue this near the leading one marks a group with hardly a link out, triangles or not.
_NEARLY_CUT_OFF = 0.95


@dataclass(frozen=True)
class Spectrum:
    """The extreme eigenpairs, strongest first.

    `snr` is each eigenvalue over the most that noise would reach. `vectors` has one more column,
    at its start: the leading eigenvector, which every graph has. `scale` is that of
    `bethe_operator`. `triangle_edge` is the `snr` that noise with the graph's triangles reaches.
    """

    snr: Array
    vectors: Array
    scale: Array
    p_value: float
    triangle_edge: float = 1.0

    @property
    def outliers(self) -> Array:
        return self.snr[np.abs(self.snr) > 1]

    def positive_side(self) -> "Spectrum":
        kept = self.snr > 0
        return replace(self, snr=self.snr[kept], vectors=self.vectors[:, np.append(True, kept)])

    def embedding(self, n_groups: int) -> Array:
        """One eigenvector a group: the outliers, then those that come nearest to the edge."""
        n_outliers = len(self.outliers)
        side = -1 if n_outliers and self.snr[0] < 0 else 1
        nearest = n_outliers + np.argsort(-side * self.snr[n_outliers:], kind="stable")
        chosen = np.append(np.arange(n_outliers), nearest)[: n_groups - 1]
        return self.vectors[:, np.append(0, chosen + 1)]


def graph_spectrum(
    weights: sparse.csr_array, fewest: int, most: int, significance: float, rng: np.random.Generator
) -> Spectrum:
    """Test the eigenvalues of a graph with no isolated node, for `fewest` to `most` groups."""
    if not weights.nnz:
        return Spectrum(np.empty(0), np.empty((0, 1)), np.empty(0), 1.0)
    matrix, scale = bethe_operator(weights)
    null = DegreeNull.of(matrix, weights, scale)
    # The extreme eigenvalue of noise is edge·(1 + fluctuation·TW), for a Tracy–Widom variable TW.
    fluctuation = null.n_noisy ** (-2 / 3) / 2
    limit = null.edge * (1 + fluctuation * max(tracy_widom_threshold(significance / 2), 0))
    values, vectors = extreme_eigenpairs(matrix, limit, most + _SPARE_EIGENPAIRS, fewest, rng)
    leading = values[0]
    values = null.unexplained(values[1:], vectors[:, 1:])
    order = np.argsort(-np.abs(values), kind="stable")
    tail = 1 - tracy_widom_cdf((np.abs(values).max() / null.edge - 1) / fluctuation)
    vectors = vectors[:, np.append(0, order + 1)]
    snr = values[order] / limit
    outside = vectors[:, : 1 + np.sum(np.abs(snr) > 1)]
    shift = bulk_shift(matrix, outside) / null.edge if snr.max() > 1 else 0.0
    reach = 1 + _SHIFT_MARGIN * shift * (shift > max(_CHANCE_SHIFT, len(scale) ** -0.5))
    triangle_edge = min(reach, _NEARLY_CUT_OFF * leading / limit)
    return Spectrum(snr, vectors, scale, min(1.0, 2 * tail), triangle_edge)


def bulk_shift(matrix: sparse.csr_array, outside: Array) -> float:
    """How far triangles move the edge of the eigenvalues that are not those of `outside`.

    Independent links give a semicircle, which ends at 2·√κ₂. Links that come in cliques give a
    Marchenko–Pastur law, which ends κ₃/κ₂ higher. The third cumulant κ₃ counts triangles.
    """
    n = matrix.shape[0]
    shape = (n, 1 + _PROBE_ENTRIES // n)
    probes = np.eye(n) if shape[1] >= n else np.random.default_rng(0).standard_normal(shape)
    probes = probes.astype(np.float32)
    probes -= outside @ (outside.T @ probes)
    images = matrix @ probes
    mean = np.vdot(probes, images) / (np.vdot(probes, probes) + 1e-6)
    images -= mean * probes
    # In a graph of cliques the bulk is a single point, and has only rounding error for a spread.
    return float(
        np.vdot(images, matrix @ images - mean * images) / (np.vdot(images, images) + 1e-6)
    )


def branching_rate(weights: sparse.csr_array) -> float:
    """The mean number of ways to go on from an edge without turning back: Σd²/Σd − 1.

    With weights, each way counts for its squared weight.
    """
    squares = with_entries(weights, weights.data**2)
    totals = squares.sum(axis=1, dtype=float)
    rate = (totals @ totals - np.sum(squares.data**2, dtype=float)) / totals.sum()
    return max(float(rate), _MIN_BRANCHING)


def bethe_operator(weights: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
    """Return the matrix N, and the scale e, for which the Bethe Hessian is (I ∓ N)/(e·eᵀ).

    The negative eigenvalues of the Hessians H(r) and H(−r) are those of N beyond +1 and −1, so
    one search finds the groups that link inside and those that link across.
    """
    rate = branching_rate(weights)
    capped = np.minimum(weights.data, max(1, rate**0.5 / 2))  # a weight of r would be a pole
    entries = capped / (rate - capped**2)
    scale = (1 + with_entries(weights, capped * entries).sum(axis=1)) ** -0.5
    return scaled(with_entries(weights, rate**0.5 * entries), scale), scale
