"""Noise matrices, with and without a few directions of signal."""

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import as_generator, check_choice, check_count
from rmtlearn._core.typing import Array, Seed


def make_spiked(
    n_samples: int = 200,
    n_features: int = 100,
    *,
    strengths: ArrayLike = (9.0, 6.25, 4.0),
    model: str = "covariance",
    column_spread: float = 0.0,
    row_spread: float = 0.0,
    random_state: Seed = None,
) -> tuple[Array, Array, Array]:
    """Draw a signal of low rank, along random directions, in Gaussian noise of variance 1.

    Parameters
    ----------
    n_samples, n_features : int
        The shape of the data.
    strengths : array
        The signal's variance along each direction. With none, the data are pure noise.
    model : {"covariance", "information"}
        Whether the rows' scores are independent Gaussians, or orthogonal with exactly those mean
        squares. See `rmtlearn.theory.spectra.spike_limit`.
    column_spread, row_spread : float
        The standard deviation of the log of the noise's scale, over columns and over rows.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    signal : array of shape (n_samples, n_features)
        X without its noise.
    components : array of shape (n_spikes, n_features)
        The orthonormal directions.

    Examples
    --------
    >>> from rmtlearn.datasets import make_spiked
    >>> X, signal, components = make_spiked(200, 400, strengths=[12, 6], random_state=0)
    >>> X.shape, components.shape
    ((200, 400), (2, 400))
    """
    check_choice("model", model, ("covariance", "information"))
    rng = as_generator(random_state)
    noise = _white_noise(n_samples, n_features, rng)
    roots = _roots("strengths", strengths)
    components = _directions(len(roots), n_features, rng)
    if model == "covariance":
        scores = rng.standard_normal((n_samples, len(roots)))
    else:
        scores = np.sqrt(n_samples) * _directions(len(roots), n_samples, rng).T
    signal = scores * roots @ components
    noise *= _scales(n_features, column_spread, rng)
    noise *= _scales(n_samples, row_spread, rng)[:, None]
    return signal + noise, signal, components


def make_spiked_wishart(
    n_samples: int = 200,
    n_features: int = 100,
    *,
    strengths: ArrayLike = (9.0, 6.25, 4.0),
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Draw ZᵀZ/n + P: the sample covariance of white noise, plus a matrix of low rank.

    This is the additive model of `rmtlearn.theory.spectra.spike_limit`.

    Parameters
    ----------
    n_samples, n_features : int
        The shape of Z.
    strengths : array
        The eigenvalues of P.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    matrix : array of shape (n_features, n_features)
    components : array of shape (n_spikes, n_features)
        The eigenvectors of P.

    Examples
    --------
    >>> from rmtlearn.datasets import make_spiked_wishart
    >>> matrix, components = make_spiked_wishart(60, 30, strengths=[2], random_state=0)
    >>> matrix.shape
    (30, 30)
    """
    rng = as_generator(random_state)
    noise = _white_noise(n_samples, n_features, rng)
    roots = _roots("strengths", strengths)
    components = _directions(len(roots), n_features, rng)
    factor = roots[:, None] * components
    return noise.T @ noise / n_samples + factor.T @ factor, components


def make_correlated_noise(
    n_samples: int, eigenvalues: ArrayLike, *, random_state: Seed = None
) -> tuple[Array, Array]:
    """Draw Gaussian rows whose covariance has the given eigenvalues, and random eigenvectors.

    Their sample covariance follows `rmtlearn.theory.generalized_marchenko_pastur`.

    Parameters
    ----------
    n_samples : int
        The number of rows.
    eigenvalues : array of shape (n_features,)
        The eigenvalues of the covariance.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    covariance : array of shape (n_features, n_features)

    Examples
    --------
    >>> from rmtlearn.datasets import make_correlated_noise
    >>> X, covariance = make_correlated_noise(100, [1, 3, 7] * 10, random_state=0)
    >>> X.shape, round(covariance.trace())
    ((100, 30), 110)
    """
    rng = as_generator(random_state)
    roots = _roots("eigenvalues", eigenvalues)
    noise = _white_noise(n_samples, len(roots), rng)
    factor = roots[:, None] * _directions(len(roots), len(roots), rng)
    return noise @ factor, factor.T @ factor


def make_square_noise(size: int, *, symmetric: bool = True, random_state: Seed = None) -> Array:
    """Draw a square Gaussian matrix with entries of variance 1/size.

    Its eigenvalues follow `rmtlearn.theory.semicircle` if it is symmetric (the diagonal then has
    twice that variance), and `rmtlearn.theory.circular_law` if not.

    Parameters
    ----------
    size : int
        The number of rows and of columns.
    symmetric : bool
        Whether the matrix equals its transpose.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    array of shape (size, size)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_square_noise
    >>> round(np.linalg.eigvalsh(make_square_noise(200, random_state=0)).max())
    2
    """
    check_count("size", size)
    noise = _white_noise(size, size, as_generator(random_state)) / np.sqrt(size)
    return (noise + noise.T) / np.sqrt(2) if symmetric else noise


def _white_noise(n_samples: int, n_features: int, rng: np.random.Generator) -> Array:
    check_count("n_samples", n_samples)
    check_count("n_features", n_features)
    return rng.standard_normal((n_samples, n_features))


def _roots(name: str, variances: ArrayLike) -> Array:
    values = np.atleast_1d(np.asarray(variances, dtype=float))
    if values.ndim != 1 or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(f"{name} must be a flat list of finite numbers, none negative.")
    return np.sqrt(values)


def _directions(count: int, size: int, rng: np.random.Generator) -> Array:
    """Orthonormal rows. They are dense, since a spike on one column is only a noisier column."""
    if count > size:
        raise ValueError(f"{count} spikes do not fit in {size} dimensions.")
    return np.linalg.qr(rng.standard_normal((size, count)))[0].T


def _scales(size: int, spread: float, rng: np.random.Generator) -> Array:
    """Log-normal scales whose mean square is 1."""
    return np.exp(spread * rng.standard_normal(size) - spread**2)
