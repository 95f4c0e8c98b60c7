"""Rows with heavy tails, and Gaussian rows with outliers among them. Real or complex."""

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import as_generator, check_count, check_fraction, check_positive
from rmtlearn._core.typing import Array, Seed

# Rounding may leave a covariance matrix this far from symmetric, or from semidefinite.
_ROUNDING = 1e-8


def make_elliptical(
    n_samples: int,
    covariance: ArrayLike,
    *,
    tail_dof: float | None = None,
    textures: ArrayLike | None = None,
    complex_valued: bool = False,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Draw rows √τ·C^½·z, for z uniform on the sphere |z|² = p and a random size τ, the texture.

    Parameters
    ----------
    n_samples : int
        The number of rows.
    covariance : array of shape (n_features, n_features) or (n_features,)
        C, or its diagonal. The rows' covariance is C times the mean texture.
    tail_dof : float, optional
        Draw Student rows with these degrees of freedom. By default, they are Gaussian.
    textures : array of shape (n_samples,), optional
        The textures themselves, in place of `tail_dof`.
    complex_valued : bool, default=False
        Draw circular complex rows.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    textures : array of shape (n_samples,)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_elliptical
    >>> X, textures = make_elliptical(200, np.ones(50), tail_dof=3, random_state=0)
    >>> np.allclose(np.mean(X**2, axis=1), textures)
    True
    """
    check_count("n_samples", n_samples)
    if tail_dof is not None and textures is not None:
        raise ValueError("Give tail_dof or textures, not both.")
    rng, root = as_generator(random_state), _square_root(covariance)
    noise = rng.standard_normal((n_samples, len(root)))
    if complex_valued:
        noise = (noise + 1j * rng.standard_normal(noise.shape)) / np.sqrt(2)
    lengths = np.mean(np.abs(noise) ** 2, axis=1)
    sizes = lengths if textures is None else np.asarray(textures, dtype=float)
    if tail_dof is not None:
        check_positive("tail_dof", tail_dof)
        sizes = lengths * tail_dof / rng.chisquare(tail_dof, n_samples)
    if sizes.shape != (n_samples,) or not np.all(sizes >= 0):
        raise ValueError(f"textures must be {n_samples} numbers, none negative.")
    noise *= np.sqrt(sizes / lengths)[:, None]
    return noise * root if root.ndim == 1 else noise @ root.T, sizes


def make_contaminated(
    n_samples: int,
    covariance: ArrayLike,
    *,
    outlier_covariance: ArrayLike,
    share: float = 0.05,
    complex_valued: bool = False,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Draw a share of outliers N(0, D), then Gaussian rows N(0, C).

    Parameters
    ----------
    n_samples : int
        The number of rows, outliers included.
    covariance, outlier_covariance : arrays of shape (n_features, n_features) or (n_features,)
        C and D, or their diagonals.
    share : float, default=0.05
        The share of outliers. There is at least one row of each kind.
    complex_valued : bool, default=False
        Draw circular complex rows.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    is_outlier : array of bool, of shape (n_samples,)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_contaminated
    >>> X, is_outlier = make_contaminated(200, np.ones(50), outlier_covariance=np.full(50, 25))
    >>> X.shape, int(is_outlier.sum())
    ((200, 50), 10)
    """
    check_count("n_samples", n_samples, minimum=2)
    check_fraction("share", share)
    rng, n_outliers = (
        as_generator(random_state),
        min(max(round(share * n_samples), 1), n_samples - 1),
    )
    parts = [
        make_elliptical(count, matrix, complex_valued=complex_valued, random_state=rng)[0]
        for count, matrix in [
            (n_outliers, outlier_covariance),
            (n_samples - n_outliers, covariance),
        ]
    ]
    return np.vstack(parts), np.arange(n_samples) < n_outliers


def _square_root(covariance: ArrayLike) -> Array:
    """The Hermitian root of a matrix, or the roots of a diagonal."""
    matrix = np.asarray(covariance)
    if matrix.ndim == 1 and matrix.size and np.all(matrix >= 0):
        return np.sqrt(matrix)
    if matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1]:
        values, vectors = np.linalg.eigh(matrix)
        flaw = max(-values[0], np.abs(matrix - matrix.conj().T).max())
        if flaw <= _ROUNDING * values[-1]:
            return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.conj().T
    raise ValueError("A covariance must be a list of variances or a positive semidefinite matrix.")
