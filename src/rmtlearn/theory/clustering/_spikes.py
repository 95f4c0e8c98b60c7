"""The isolated eigenvalues of the Laplacian, and how their eigenvectors align with the classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.linalg.solvers import find_root
from rmtlearn._core.models.kernel_functions import KernelFunction, gaussian
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.typing import Array
from rmtlearn.theory.clustering._laplacian import ChannelWeights, channel_weights
from rmtlearn.theory.clustering._model import mean_offsets, shape_products, trace_offsets
from rmtlearn.theory.clustering._resolvent import Resolvent, solve, walk_to_bulk


class Spike(NamedTuple):
    """An isolated eigenvalue of the Laplacian, and what its unit eigenvector u says of the classes.

    Attributes
    ----------
    eigenvalue : float
        Where it lies in the spectrum of `laplacian(X)`.
    position : float
        The same, without the kernel's shift and scale: on the scale of the noise's Gram matrix.
    alignment : array of shape (n_classes, n_classes)
        Entry (a, b) is the sum of u over class a, times its sum over class b, over n.
    noise_energy : float
        The share of u's energy that is not constant within classes.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import mean_spikes
    >>> (spike,) = mean_spikes([400, 400], np.outer([-2, 2], np.eye(1, 1600)))
    >>> spike.alignment.round(2).tolist()
    [[0.18, -0.18], [-0.18, 0.18]]
    """

    eigenvalue: float
    position: float
    alignment: Array
    noise_energy: float


def make_spike(position: float, alignment: Array, shares: Array, weights: ChannelWeights) -> Spike:
    """Complete a spike from its position and alignment."""
    noise_energy = 1 - np.diag(alignment) @ (1 / shares)
    eigenvalue = weights.mean * position + weights.shift
    return Spike(float(eigenvalue), float(position), alignment, float(noise_energy))


def noisy_channel_weights(kernel: KernelFunction, distance: float) -> ChannelWeights:
    """The channel weights of a kernel whose noise has a bulk at this scale."""
    weights = channel_weights(kernel, distance)
    if abs(weights.mean) < 1e-6:
        raise ValueError("With f′(τ) = 0 the noise is of a smaller order: use shape_spike.")
    return weights


def isolated_eigenvalues(
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    kernel: KernelFunction = gaussian,
) -> list[Spike]:
    """The eigenvalues of `laplacian(X)` that lie beyond either end of the noise, largest first.

    One of them may come from the rows' energies alone; its alignment is then zero. An eigenvalue
    that repeats is listed once for each vector of an arbitrary basis of its eigenspace.

    Full covariance matrices cost a few hundred p × p inversions; diagonal ones cost nothing.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import isolated_eigenvalues
    >>> means = np.outer([-2, 2], np.eye(1, 1600))
    >>> (spike,) = isolated_eigenvalues([400, 400], means)
    >>> round(spike.position, 2), round(spike.noise_energy, 2)
    (3.75, 0.3)
    """
    mixture = Mixture.of(sizes, means, covariances)
    equation = _Equation(mixture, noisy_channel_weights(kernel, mixture.typical_distance))
    spikes = [
        spike
        for far in (equation.reach, -equation.reach)
        for outer, inner in pairwise(walk_to_bulk(mixture, far))
        for spike in equation.roots_between(outer, inner)
    ]
    return sorted(spikes, key=lambda spike: -spike.eigenvalue)


@dataclass(frozen=True)
class _Equation:
    """A symmetric k × k matrix that is singular exactly at the isolated eigenvalues.

    Its rows stand for the k − 1 contrasts between classes and for the rows' energies. Following
    its eigenvalues, and not its determinant, also finds roots that repeat.
    """

    mixture: Mixture
    weights: ChannelWeights

    @property
    def contrasts(self) -> Array:
        return linalg.null_space(np.ones((1, len(self.mixture.sizes))))

    @property
    def reach(self) -> float:
        """A bound on the size of any eigenvalue."""
        mixture, weights = self.mixture, self.weights
        n, p = mixture.n_samples, mixture.n_features
        rows = np.abs(mixture.covariances).reshape(len(mixture.sizes), p, -1)
        noise = rows.sum(axis=2).max() * (1 + np.sqrt(n / p)) ** 2
        energies = np.max(trace_offsets(mixture) ** 2 + 2 * np.diag(mixture.trace_products) / p)
        rest = abs(weights.trace) * energies + abs(weights.shape) * shape_products(mixture).max()
        signal = np.sum(mean_offsets(mixture) ** 2, axis=1).max() + rest / abs(weights.mean)
        return float(2 * (noise + signal * n / p))

    def matrix(self, resolvent: Resolvent) -> Array:
        mixture, contrasts = self.mixture, self.contrasts
        trace, shape = np.array([self.weights.trace, self.weights.shape]) / self.weights.mean
        weighted = mixture.shares * resolvent.transforms
        coupling = np.diag(weighted) - np.outer(weighted, weighted) / weighted.sum()
        signal = resolvent.mean_products + shape * shape_products(mixture)
        classes = linalg.inv(contrasts.T @ coupling @ contrasts) + contrasts.T @ signal @ contrasts
        energy = 1 + trace * weighted @ (2 * np.diag(mixture.trace_products) / mixture.n_features)
        cross = np.sqrt(abs(trace)) * contrasts.T @ trace_offsets(mixture)
        return np.block([[classes, cross[:, None]], [cross, -np.copysign(1, trace) * energy]])

    def roots_between(self, outer: Resolvent, inner: Resolvent) -> Iterator[Spike]:
        def matrix_at(point: float) -> Array:
            resolvent = solve(self.mixture, point, outer.transforms)
            if resolvent is None:
                raise ValueError("An isolated eigenvalue is too close to the bulk to be placed.")
            return self.matrix(resolvent)

        before, after = (linalg.eigvalsh(self.matrix(end)) for end in (outer, inner))
        position = np.inf
        for index in np.flatnonzero(before * after < 0):
            root = find_root(
                lambda point, index=index: linalg.eigvalsh(matrix_at(point))[index],  # type: ignore[misc]
                *sorted((outer.point, inner.point)),
                name="An isolated eigenvalue",
            )
            # A repeated root takes all its vectors from one matrix, so that they are orthogonal.
            position = position if np.isclose(root, position, rtol=1e-9) else root
            # The alignment is the residue of the matrix's inverse. The derivative is taken on the
            # side away from the bulk, where the matrix is sure to exist.
            step = 1e-6 * (outer.point - inner.point)
            at_root = matrix_at(position)
            null = linalg.eigh(at_root)[1][:, index]
            slope = null @ (matrix_at(position + step) - at_root) @ null / step
            sums = self.contrasts @ null[:-1]
            ratio = self.mixture.n_features / self.mixture.n_samples
            alignment = -ratio * np.outer(sums, sums) / slope
            yield make_spike(position, alignment, self.mixture.shares, self.weights)
