"""Where the eigenvalues of pure noise end, and how many eigenvalues stand above that edge."""

from functools import cache

import numpy as np
from scipy import special

from rmtlearn._core.linalg.solvers import find_root
from rmtlearn._core.typing import Array

_QUADRATURE = np.polynomial.legendre.leggauss(48)
# Outside this range the Tracy–Widom distribution function is 0 or 1 to double precision.
TRACY_WIDOM_RANGE = (-10.0, 14.0)


def tracy_widom_cdf(point: float) -> float:
    """The Tracy–Widom law for real matrices, as the determinant det(I − Ai(x + y + point)).

    The method is Bornemann's (2010): Gauss–Legendre quadrature of the operator on the half line.
    """
    point = float(np.clip(point, *TRACY_WIDOM_RANGE))
    half_length = (10 + max(-point, 0)) / 2
    nodes, roots = half_length * (_QUADRATURE[0] + 1), np.sqrt(half_length * _QUADRATURE[1])
    kernel = special.airy(nodes[:, None] + nodes + point)[0] * np.outer(roots, roots)
    return float(np.clip(np.linalg.det(np.eye(len(nodes)) - kernel), 0, 1))


@cache
def tracy_widom_threshold(significance: float) -> float:
    """The value that a Tracy–Widom variable exceeds with probability `significance`."""
    return find_root(
        lambda point: 1 - tracy_widom_cdf(point) - significance,
        *TRACY_WIDOM_RANGE,
        name="The Tracy–Widom quantile",
    )


def largest_eigenvalue_law(n: Array | float, p: Array | float) -> tuple[Array, Array]:
    """The center and scale that make the top eigenvalue of ZᵀZ a Tracy–Widom variable.

    Z is n × p white noise of variance 1. The halves are Ma's (2012) correction for small sizes.
    """
    root_n, root_p = np.sqrt(n - 0.5), np.sqrt(p - 0.5)
    return (root_n + root_p) ** 2, (root_n + root_p) * np.cbrt(1 / root_n + 1 / root_p)


def count_spikes(
    eigenvalues: Array, total: float, n: int, p: int, significance: float
) -> tuple[int, float]:
    """Count the leading eigenvalues of YᵀY that white noise cannot explain; also return the edge.

    Each is tested against noise that has the energy left after those before it. `eigenvalues`
    descend, and may be only the first few; `total` is the sum of all. Y has n degrees of freedom
    (one fewer than its rows, if centered) and p columns. If every one passes, the edge is the last.
    """
    tested = eigenvalues[: max(min(n, p) - 1, 0)].astype(np.float64)
    if not len(tested):
        return 0, float(total)
    before = np.arange(len(tested))
    variance = np.maximum(total - np.cumsum(tested) + tested, 0) / (n - before) / (p - before)
    center, scale = largest_eigenvalue_law(n - before, p - before)
    edges = variance * (center + scale * tracy_widom_threshold(significance))
    count = int(np.argmin(np.append(tested > edges, False)))
    return count, float(edges[min(count, len(edges) - 1)])
