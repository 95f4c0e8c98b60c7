"""The normalized Laplacian of a distance kernel, and the spiked matrix that it tends to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.models.kernel_functions import KernelFunction, evaluate, expand, gaussian
from rmtlearn._core.models.laplacians import without_trivial_vector
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.typing import Array
from rmtlearn.theory.clustering._model import mean_offsets, noise_of, shape_products, trace_offsets


class ChannelWeights(NamedTuple):
    """What a kernel makes of differences in `mean`, `trace` and `shape`, and its `shift` of all.

    The weight of the means is also that of the noise.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import channel_weights
    >>> channel_weights((4, 0, 2)).mean == 0  # a flat kernel is blind to means
    True
    """

    mean: float
    trace: float
    shape: float
    shift: float


def typical_distance(sizes: ArrayLike, means: ArrayLike, covariances: Covariances = None) -> float:
    """The number τ = 2·tr(C°)/p to which every ‖x − y‖²/p tends, whatever the two classes.

    `rmtlearn.theory.spectra.distance_concentration` gives the spread around it.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import typical_distance
    >>> typical_distance([50, 50], [[0] * 100, [0] * 100], [1, 2])
    3.0
    """
    return Mixture.of(sizes, means, covariances).typical_distance


def channel_weights(kernel: KernelFunction = gaussian, distance: float = 2.0) -> ChannelWeights:
    """How much the normalized Laplacian shows of each way in which classes can differ.

    With f and its derivatives at τ = `distance`, the means weigh −2f′/f, the traces
    f″/f − 5f′²/(4f²) and the shapes 2f″/f. The spectrum is shifted by (f(0) − f + τf′)/f.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import channel_weights
    >>> channel_weights((4, -1, 0))  # a straight line is blind to shapes
    ChannelWeights(mean=0.5, trace=-0.078125, shape=0.0, shift=0.0)
    """
    value, slope, curvature = expand(kernel, distance)
    if value <= 0:
        raise ValueError(f"The kernel must be positive at the typical distance; it is {value:g}.")
    at_zero = float(evaluate(kernel, distance, np.zeros(1))[0])
    return ChannelWeights(
        mean=-2 * slope / value,
        trace=curvature / value - 1.25 * (slope / value) ** 2,
        shape=2 * curvature / value,
        shift=(at_zero - value + distance * slope) / value,
    )


def laplacian(X: ArrayLike, kernel: KernelFunction = gaussian) -> Array:
    """The exact matrix n·D^(−½)·K·D^(−½) of Kᵢⱼ = f(‖xᵢ − xⱼ‖²/p), less its trivial eigenvalue n.

    D holds the row sums of K. A kernel of three numbers is expanded at the mean distance.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import laplacian
    >>> laplacian(np.eye(5)).shape
    (5, 5)
    """
    rows = np.asarray(X, dtype=float)
    n, p = rows.shape
    distances = squared_distances(rows - rows.mean(axis=0)) / p
    return n * without_trivial_vector(evaluate(kernel, distances.sum() / (n * n - n), distances))[0]


def equivalent_laplacian(
    X: Array,
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    kernel: KernelFunction = gaussian,
) -> Array:
    """The matrix that `laplacian(X)` approaches in operator norm: noise plus a part of low rank.

    Up to a shift, it is the weighted sum (see `channel_weights`) of three Gram matrices: that of
    the centered rows, that of their energies, and that of their classes' covariances.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> from rmtlearn.theory.clustering import equivalent_laplacian, laplacian
    >>> mixture = [100, 100], 3 * np.eye(2, 800)
    >>> X, _ = make_gaussian_mixture(*mixture, random_state=0)
    >>> bool(np.linalg.norm(laplacian(X) - equivalent_laplacian(X, *mixture), 2) < 0.2)
    True
    """
    mixture = Mixture.of(sizes, means, covariances)
    n, p, labels = mixture.n_samples, mixture.n_features, mixture.labels
    weights = channel_weights(kernel, mixture.typical_distance)
    noise, energy_errors = noise_of(X, mixture)
    rows = noise - noise.mean(axis=0) + mean_offsets(mixture)[labels]
    energies = trace_offsets(mixture)[labels] / np.sqrt(p) + energy_errors
    return (
        weights.mean * rows @ rows.T / p
        + weights.trace * np.outer(energies, energies)
        + weights.shape * shape_products(mixture)[np.ix_(labels, labels)] / p
        + weights.shift * (np.eye(n) - 1 / n)
    )


def trivial_eigenvector(
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    kernel: KernelFunction = gaussian,
) -> tuple[Array, Array]:
    """The mean and the standard deviation, in each class, of the entries of √d/‖√d‖.

    d holds the row sums of the kernel matrix. This eigenvector is usually thrown away, yet it
    separates classes whose covariances differ in trace.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import trivial_eigenvector
    >>> centers, spreads = trivial_eigenvector([50, 50], np.zeros((2, 400)), [1, 1.2])
    >>> centers.round(4)
    array([0.1025, 0.0975])
    """
    mixture = Mixture.of(sizes, means, covariances)
    n, p = mixture.n_samples, mixture.n_features
    scale = -channel_weights(kernel, mixture.typical_distance).mean / (4 * np.sqrt(n * p))
    spreads = np.sqrt(2 * np.diag(mixture.trace_products) / p)
    return 1 / np.sqrt(n) + scale * trace_offsets(mixture), abs(scale) * spreads
