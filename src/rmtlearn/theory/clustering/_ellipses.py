"""Where each class falls in the leading eigenvectors, for any means and covariances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.data.validation import as_generator, check_count
from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.models.kernel_functions import KernelFunction, gaussian
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.typing import Array, Seed
from rmtlearn.theory.clustering._laplacian import laplacian

# Eigenvalues closer than this share of their size swap and mix from one draw to the next.
_CLOSE = 0.1


class ClassEllipses(NamedTuple):
    """The Gaussian that each class follows in the leading unit eigenvectors of the Laplacian.

    Attributes
    ----------
    eigenvalues : array of shape (n_vectors,)
    centers : array of shape (n_classes, n_vectors)
    covariances : array of shape (n_classes, n_vectors, n_vectors)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import ClassEllipses
    >>> circle = ClassEllipses(np.ones(2), np.zeros((1, 2)), np.eye(2)[None])
    >>> circle.outline(0, deviations=2)[:, 0]
    array([2., 0.])
    """

    eigenvalues: Array
    centers: Array
    covariances: Array

    def outline(self, group: int, pair: tuple[int, int] = (0, 1), deviations: float = 1) -> Array:
        """The x and y of a class's ellipse in a pair of eigenvectors, ready to plot."""
        angles = np.linspace(0, 2 * np.pi, 100)
        root = linalg.cholesky(self.covariances[group][np.ix_(pair, pair)], lower=True)
        circle = deviations * np.array([np.cos(angles), np.sin(angles)])
        return self.centers[group, list(pair), None] + root @ circle


def class_ellipses(
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    kernel: KernelFunction = gaussian,
    n_vectors: int = 2,
    n_draws: int = 20,
    like: ArrayLike | None = None,
    random_state: Seed = None,
) -> ClassEllipses:
    """Each class's center and covariance in the leading eigenvectors of `laplacian(X)`.

    They are averaged over draws of the mixture, so they also hold where the covariances of real
    data are too uneven for the limits in `isolated_eigenvalues`.

    Parameters
    ----------
    sizes, means, covariances, kernel
        The mixture and the kernel.
    n_vectors, n_draws : int
        How many eigenvectors, and how many draws.
    like : array of shape (n_samples, n_vectors), optional
        Eigenvectors to line up with, such as those of the data to be drawn over. Signs are
        arbitrary, and so is a rotation among eigenvalues that are nearly equal.
    random_state : int, Generator or RandomState, optional
        The seed.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import class_ellipses
    >>> ellipses = class_ellipses([30, 30, 30], 6 * np.eye(3, 100), random_state=0)
    >>> ellipses.centers.shape, ellipses.outline(0, deviations=2).shape
    ((3, 2), (2, 100))
    """
    check_count("n_vectors", n_vectors)
    check_count("n_draws", n_draws)
    mixture, rng = Mixture.of(sizes, means, covariances), as_generator(random_state)
    draws = [
        top_eigenpairs(laplacian(mixture.sample(rng)[0], kernel), n_vectors) for _ in range(n_draws)
    ]
    eigenvalues, vectors = map(np.array, zip(*draws, strict=True))
    members = [mixture.labels == group for group in range(len(mixture.sizes))]
    guide = vectors[0] if like is None else np.asarray(like)
    steps = np.array([guide[rows].mean(axis=0) for rows in members])[mixture.labels]
    _turn_towards(steps, vectors, eigenvalues.mean(axis=0))
    pooled = [vectors[:, rows].reshape(-1, n_vectors) for rows in members]
    return ClassEllipses(
        eigenvalues.mean(axis=0),
        np.array([points.mean(axis=0) for points in pooled]),
        np.array([np.atleast_2d(np.cov(points.T)) for points in pooled]),
    )


def matching_mixture(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array]:
    """The sizes, means and covariances of the classes in X: the Gaussian mixture most like it.

    Concentrated vectors, such as images from a GAN, give the same spectra as this mixture (Seddik,
    Tamaazousti and Couillet, 2019). Data with heavy tails do not.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import matching_mixture
    >>> sizes, means, covariances = matching_mixture([[0], [2], [7], [9]], [0, 0, 1, 1])
    >>> means.ravel(), covariances.ravel()
    (array([1., 8.]), array([2., 2.]))
    """
    rows, (classes, sizes) = np.asarray(X, dtype=float), np.unique(y, return_counts=True)
    if sizes.min() < 2:
        raise ValueError("Every class needs at least two rows to have a covariance.")
    groups = [rows[np.asarray(y) == name] for name in classes]
    covariances = np.array([np.atleast_2d(np.cov(group.T)) for group in groups])
    return sizes, np.array([group.mean(axis=0) for group in groups]), covariances


def _turn_towards(guide: Array, draws: Array, eigenvalues: Array) -> None:
    """Flip or rotate each draw's eigenvectors, in place, within each run of close eigenvalues."""
    breaks = np.flatnonzero(-np.diff(eigenvalues) > _CLOSE * np.abs(eigenvalues[:-1])) + 1
    for run in np.split(np.arange(len(eigenvalues)), breaks):
        for draw in draws:
            turn = linalg.orthogonal_procrustes(draw[:, run], guide[:, run])[0]
            draw[:, run] = draw[:, run] @ turn
