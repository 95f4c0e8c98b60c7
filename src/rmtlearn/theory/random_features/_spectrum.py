"""The resolvent and the spectrum of the features' Gram matrix SSᵀ."""

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import check_count, check_positive
from rmtlearn._core.linalg.solvers import find_root, fixed_point
from rmtlearn._core.typing import Array
from rmtlearn.theory.random_features._kernels import checked_kernel

# Newton's method follows the root from far above the real axis down to it, in this many stages.
_STAGES = 40


def effective_ridge(eigenvalues: ArrayLike, *, n_components: int, alpha: float) -> float:
    """The ridge κ of the kernel regression that N random neurons imitate.

    It is the root of κ·(1 − Σᵢ kᵢ/(kᵢ + κ)/N) = alpha. A finite network acts like an infinite
    one with this larger ridge, plus noise.

    Parameters
    ----------
    eigenvalues : array
        The eigenvalues kᵢ of the expected kernel of the training rows.
    n_components : int
        The number of neurons, N.
    alpha : float
        The ridge of the readout.

    Returns
    -------
    float

    Examples
    --------
    With half as many neurons as rows, the effective ridge stays when the true one goes:

    >>> from rmtlearn.theory.random_features import effective_ridge
    >>> round(effective_ridge([1.0] * 200, n_components=100, alpha=1e-9), 6)
    1.0
    """
    check_count("n_components", n_components)
    check_positive("alpha", alpha)
    values = np.maximum(eigenvalues, 0.0)

    def excess(log_ridge: float) -> float:
        effective = np.exp(log_ridge)
        return 1 - np.sum(values / (values + effective)) / n_components - alpha / effective

    low, high = np.log([alpha / 2, 2 * (alpha + values.sum() / n_components)])
    return float(np.exp(find_root(excess, low, high, name="The effective ridge")))


def resolvent(kernel: ArrayLike, z: complex, *, n_components: int) -> Array:
    """The deterministic equivalent Q = (K/(1 + δ) − zI)⁻¹ of (SSᵀ − zI)⁻¹, with δ = tr(KQ)/N.

    Parameters
    ----------
    kernel : array of shape (n, n)
        The expected kernel K.
    z : complex
        A negative number, or one off the real axis.
    n_components : int
        The number of neurons, N.

    Returns
    -------
    array of shape (n, n)
        Real if z is.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.random_features import resolvent
    >>> resolvent(np.eye(2), -1.0, n_components=2).round(3)
    array([[0.618, 0.   ],
           [0.   , 0.618]])
    """
    values, vectors = np.linalg.eigh(checked_kernel(kernel))
    values = np.maximum(values, 0)
    if z.imag:
        effective = _complex_ridge(values, np.array(z), n_components)
    elif z.real < 0:
        z = z.real
        effective = np.array(effective_ridge(values, n_components=n_components, alpha=-z))
    else:
        raise ValueError(f"z must be negative, or off the real axis; got {z}.")
    return (vectors * (-effective / z / (values + effective))) @ vectors.T


def spectral_density(x: ArrayLike, eigenvalues: ArrayLike, *, n_components: int) -> Array:
    """The density of the n eigenvalues of SSᵀ at the positive points x.

    With N < n, the share 1 − N/n of them is 0, and the density holds only the rest.

    Parameters
    ----------
    x : array
        Where to evaluate it.
    eigenvalues : array of shape (n,)
        The eigenvalues of the expected kernel.
    n_components : int
        The number of neurons, N.

    Returns
    -------
    array of the shape of x

    Examples
    --------
    For K = I it is the Marchenko–Pastur law:

    >>> from rmtlearn.theory.random_features import spectral_density
    >>> spectral_density([0.2, 1, 2.5], [1.0] * 100, n_components=400).round(3)
    array([0.   , 0.616, 0.   ])
    """
    points, values = np.asarray(x, dtype=float), np.maximum(eigenvalues, 0.0)
    if not (points > 0).all():
        raise ValueError("x must be positive.")
    z = points * (1 + 1e-6j)
    effective = _complex_ridge(values, z, n_components)
    stieltjes = -effective / z * np.mean(1 / (values + effective[..., None]), axis=-1)
    return np.maximum(stieltjes.imag, 0) / np.pi


def _complex_ridge(values: Array, z: Array, n_components: int) -> Array:
    """The effective ridge κ = −z·(1 + δ) at each z off the real axis."""
    check_count("n_components", n_components)

    def newton_step(effective: Array) -> Array:
        fitted = values / (values + effective[..., None])
        excess = effective * (1 - fitted.sum(axis=-1) / n_components) + stage
        return effective - excess / (1 - np.square(fitted).sum(axis=-1) / n_components)

    far = np.sign(z.imag) * (np.abs(z) + values.max() + values.sum() / n_components)
    effective = -(z.real + 1j * far)
    for height in np.geomspace(far, z.imag, _STAGES):
        stage = z.real + 1j * height
        effective = newton_step(newton_step(effective))
    return fixed_point(newton_step, effective, name="The resolvent", max_steps=100)
