"""The cases in which only one channel carries the classes, and the spikes have formulas."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rmtlearn._core.models.kernel_functions import KernelFunction, gaussian
from rmtlearn._core.models.mixture import Mixture
from rmtlearn._core.typing import Array
from rmtlearn.theory.clustering._model import mean_offsets, shape_products, trace_offsets
from rmtlearn.theory.clustering._spikes import Spike, make_spike, noisy_channel_weights


class ShapeSpike(NamedTuple):
    """The top eigenpair of a kernel with f′(τ) = 0.

    Attributes
    ----------
    strength : float
        The signal θ; the eigenvalue leaves the bulk when this passes 1.
    eigenvalue : float
        In units of σ = ‖K‖_F/√n. The noise is a semicircle that ends at 2.
    overlap : float
        The squared cosine between the eigenvector and the vector of ±1 labels.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import shape_spike
    >>> shape_spike(128, [0.5, 1.5] * 100, [1.5, 0.5] * 100).strength > 1
    True
    """

    strength: float
    eigenvalue: float
    overlap: float


def mean_spikes(
    sizes: ArrayLike, means: ArrayLike, *, kernel: KernelFunction = gaussian
) -> list[Spike]:
    """The informative eigenvalues for classes N(μₐ, I), strongest first.

    Each eigenvalue ω of the means' covariance gives one, if it exceeds √(p/n). The kernel moves
    the eigenvalues, but has no effect on the eigenvectors.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import mean_spikes
    >>> (spike,) = mean_spikes([400, 400], np.outer([-2, 2], np.eye(1, 1600)))
    >>> round(spike.position, 2), round(float(spike.alignment[0, 0]), 3)
    (3.75, 0.175)
    """
    mixture = Mixture.of(sizes, means)
    weights = noisy_channel_weights(kernel, mixture.typical_distance)
    ratio, roots = mixture.n_features / mixture.n_samples, np.sqrt(mixture.shares)
    vectors, singular_values, _ = np.linalg.svd(roots[:, None] * mean_offsets(mixture), False)
    spikes = []
    for strength, vector in zip(singular_values**2, vectors.T, strict=False):
        if strength > np.sqrt(ratio):
            position, escape = _escape(strength, ratio)
            alignment = (
                escape * strength / (1 + strength) * np.outer(roots * vector, roots * vector)
            )
            spikes.append(make_spike(position, alignment, mixture.shares, weights))
    return spikes


def trace_spike(
    sizes: ArrayLike, variances: ArrayLike, n_features: int, *, kernel: KernelFunction = gaussian
) -> Spike | None:
    """The one isolated eigenvalue for classes N(0, vₐI), or None if it stays within the noise.

    The variances must differ by amounts of order 1/√p.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import trace_spike
    >>> spike = trace_spike([400, 400], [0.95, 1.05], 1600, kernel=(4, -1, 3))
    >>> round(spike.position, 2), round(float(spike.alignment[0, 0]), 2)
    (5.17, 0.16)
    """
    listed = np.asarray(variances, dtype=float)
    mixture = Mixture.of(sizes, np.zeros((len(listed), n_features)), listed)
    weights = noisy_channel_weights(kernel, mixture.typical_distance)
    ratio, variance = n_features / mixture.n_samples, mixture.typical_distance / 2
    offsets = trace_offsets(mixture) / variance
    energy = 2 + mixture.shares @ offsets**2
    strength = weights.trace / weights.mean * variance * energy - 1
    if abs(strength) <= np.sqrt(ratio):
        return None
    position, escape = _escape(strength, ratio)
    alignment = escape * np.outer(mixture.shares * offsets, mixture.shares * offsets) / energy
    return make_spike(variance * position, alignment, mixture.shares, weights)


def predicted_accuracy(sizes: ArrayLike, means: ArrayLike) -> float:
    """The accuracy of the best threshold on the informative eigenvector, for two classes N(μₐ, I).

    It holds under that model only, for any kernel with f′(τ) ≠ 0. With no isolated eigenvalue it
    is the share of the larger class.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import predicted_accuracy
    >>> round(predicted_accuracy([256, 256], np.outer([-1.56, 1.56], np.eye(1, 256))), 2)
    0.91
    """
    shares = Mixture.of(sizes, means).shares
    if len(shares) != 2:
        raise ValueError(f"The accuracy is known for two classes; got {len(shares)}.")
    spikes = mean_spikes(sizes, means)
    if not spikes:
        return float(shares.max())
    noise = spikes[0].noise_energy
    separation = np.sqrt((1 - noise) / (noise * shares.prod()))
    log_odds = np.log(shares / shares[::-1])
    return float(shares @ special.ndtr(separation / 2 + log_odds / separation))


def shape_spike(n_samples: int, first: ArrayLike, second: ArrayLike) -> ShapeSpike:
    """The top eigenpair of the squared cosines, for two equal classes that differ only in shape.

    This is the regime f′(τ) = 0: on unit rows, the kernel cos², centered and without its diagonal.
    The noise of the means' channel is gone, which lets far smaller differences show.

    Parameters
    ----------
    n_samples : int
        The number of rows in all.
    first, second : array
        The two covariances, as matrices or diagonals. Their mean must be the identity.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import shape_spike
    >>> tilt = np.repeat([-0.5, 0.5], 100)
    >>> shape_spike(128, 1 + tilt, 1 - tilt)
    ShapeSpike(strength=2.0, eigenvalue=2.5, overlap=0.75)
    """
    mixture = Mixture.of([1, 1], np.zeros((2, len(np.asarray(first)))), [first, second])
    average = mixture.covariances.mean(axis=0)
    if not np.allclose(average, 1 if mixture.is_diagonal else np.eye(len(average)), atol=1e-6):
        raise ValueError("The mean of the two covariances must be the identity; whiten them.")
    strength = float(np.sqrt(n_samples / 2) * shape_products(mixture)[0, 0])
    if strength <= 1:
        return ShapeSpike(strength, 2.0, 0.0)
    return ShapeSpike(strength, strength + 1 / strength, 1 - 1 / strength**2)


def _escape(strength: float | Array, ratio: float) -> tuple[float, float]:
    """Where a spike of this strength lands, and the share of its eigenvector that is not lost."""
    return float((1 + strength) * (1 / ratio + 1 / strength)), float(1 - ratio / strength**2)
