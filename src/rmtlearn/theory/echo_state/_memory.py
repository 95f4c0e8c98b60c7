"""How much a network remembers of each past input."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, special

from rmtlearn._core.data.validation import check_count, check_fraction
from rmtlearn._core.typing import Array
from rmtlearn.theory.echo_state._noisy_network import impulse_response, stable


def memory_matrix(weights: ArrayLike, input_weights: ArrayLike, n_lags: int) -> Array:
    """Return D = MᵀS⁻¹M, with M = [m, Wm, W²m, …] and S = W S Wᵀ + I.

    D is how clearly the states show each past input against their noise.

    Parameters
    ----------
    weights : array of shape (n_units, n_units)
        W.
    input_weights : array of shape (n_units,)
        m.
    n_lags : int
        The size of D.

    Returns
    -------
    array of shape (n_lags, n_lags)

    Examples
    --------
    >>> from rmtlearn.theory.echo_state import memory_matrix
    >>> memory_matrix([[0.5]], [1.0], 2)
    array([[0.75  , 0.375 ],
           [0.375 , 0.1875]])
    """
    check_count("n_lags", n_lags)
    weights = stable(weights)
    response = impulse_response(weights, input_weights, n_lags)
    covariance = linalg.solve_discrete_lyapunov(weights, np.eye(len(weights)))
    return response.T @ np.linalg.solve(covariance, response)


def memory_curve(weights: ArrayLike, input_weights: ArrayLike, n_lags: int) -> Array:
    """Return the memory of a given network at each lag: the diagonal of `memory_matrix`.

    Examples
    --------
    >>> from rmtlearn.theory.echo_state import memory_curve
    >>> memory_curve([[0.5]], [1.0], 2)
    array([0.75  , 0.1875])
    """
    return np.diag(memory_matrix(weights, input_weights, n_lags)).copy()


def haar_memory_curve(radius: ArrayLike, n_lags: int, *, shares: ArrayLike | None = None) -> Array:
    """Return the limit Σⱼ cⱼ (1 − σⱼ²) σⱼ²ᵏ of the memory of scaled orthogonal blocks.

    The input weights are isotropic. The rest of the memory matrix tends to zero.

    Parameters
    ----------
    radius : float or array
        The spectral radius σ. Several give a multi-memory network.
    n_lags : int
        The number of lags k, from 0.
    shares : array, optional
        The share c of the units in each block; equal by default.

    Returns
    -------
    array of shape (n_lags,)

    Examples
    --------
    >>> from rmtlearn.theory.echo_state import haar_memory_curve
    >>> haar_memory_curve(0.9, 3).round(4)
    array([0.19  , 0.1539, 0.1247])
    """
    check_count("n_lags", n_lags)
    radii = np.atleast_1d(radius)
    for value in radii:
        check_fraction("radius", value)
    curves = (1 - radii**2) * radii ** (2 * np.arange(n_lags)[:, None])
    return np.average(curves, axis=1, weights=None if shares is None else np.atleast_1d(shares))


def wigner_memory_curve(radius: float, n_lags: int) -> Array:
    """Return the limit of the memory of a symmetric Gaussian network, at lags 0 to `n_lags` − 1.

    It is the mean of (1 − t²) t²ᵏ over the semicircle law on (−radius, radius), whose moments are
    Catalan numbers. The memory matrix is not diagonal here: lags of equal parity are confused.

    Examples
    --------
    >>> from rmtlearn.theory.echo_state import wigner_memory_curve
    >>> wigner_memory_curve(0.9, 3).round(4)
    array([0.7975, 0.1205, 0.0405])
    """
    check_fraction("radius", radius)
    check_count("n_lags", n_lags)
    k = np.arange(n_lags + 1)
    log_catalan = special.gammaln(2 * k + 1) - special.gammaln(k + 1) - special.gammaln(k + 2)
    return -np.diff(np.exp(log_catalan + 2 * k * np.log(radius / 2)))
