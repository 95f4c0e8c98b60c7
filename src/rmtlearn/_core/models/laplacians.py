"""The normalized Laplacian of a dense kernel matrix."""

import numpy as np

from rmtlearn._core.typing import Array


def degrees_of(kernel: Array) -> Array:
    """The row sums, which a Laplacian needs to be positive."""
    degrees = kernel.sum(axis=1)
    if degrees.min() <= 0:
        raise ValueError(
            "A Laplacian needs a kernel whose rows have positive sums; use the centered kernel."
        )
    return degrees


def without_trivial_vector(kernel: Array) -> tuple[Array, Array]:
    """D^(−½)·K·D^(−½) less its eigenvalue 1, whose vector is √d; and the degrees d."""
    degrees = degrees_of(kernel)
    roots = np.outer(np.sqrt(degrees), np.sqrt(degrees))
    return kernel / roots - roots / degrees.sum(), degrees
