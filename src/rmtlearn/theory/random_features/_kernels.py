"""The mean over the weights of the product of two rows' features."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.models.activations import ActivationLike, get_activation, quadratic
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.typing import Array


def expected_kernel(
    X: ArrayLike,
    Z: ArrayLike | None = None,
    *,
    activation: ActivationLike = "relu",
    bias: float = 0.0,
) -> Array:
    """E σ(wᵀx + b)·σ(wᵀz + b) for each row x of X and z of Z, with w ~ N(0, I) and b Gaussian.

    For weights N(0, Σ), pass the rows multiplied by the square root of Σ.

    Parameters
    ----------
    X : array of shape (n, p)
        The rows.
    Z : array of shape (m, p), optional
        Other rows; by default, X.
    activation : str, tuple or callable
        "linear", "relu", "leaky_relu", "abs", "sign", "step", "quadratic" (t²), "cos", "sin",
        "erf", "gaussian" (exp(−t²/2)), "fourier" (a cosine of uniform phase), ("leaky_relu",
        slope) or ("quadratic", a, b, c) for at² + bt + c. Any other vectorized function is
        expanded in 60 Hermite polynomials, which is exact to 1e-7 for erf and 5e-4 for ReLU, but
        only to 0.07 on the diagonal for a function that jumps.
    bias : float
        The standard deviation of b.

    Returns
    -------
    array of shape (n, m)

    Examples
    --------
    >>> from rmtlearn.theory.random_features import expected_kernel
    >>> expected_kernel([[0.9, -0.3, 0.5]], [[0.4, 0.8, 1.1]], activation="relu").round(4)
    array([[0.4334]])
    """
    rows, others = _checked_pair(X, Z)
    inner = rows @ others.T + bias**2
    if Z is None:
        return get_activation(activation).gram(inner)
    squares = squared_norms(rows)[:, None] + bias**2, squared_norms(others) + bias**2
    return get_activation(activation).kernel(inner, *squares)


def quadratic_kernel(
    X: ArrayLike,
    Z: ArrayLike | None = None,
    *,
    coefficients: tuple[float, float, float] = (1.0, 0.0, 0.0),
    moments: tuple[float, float, float] = (1.0, 0.0, 3.0),
) -> Array:
    """The expected kernel of σ(t) = at² + bt + c, for independent centered weights of any law.

    The law matters only where a few coordinates carry the norm of a row.

    Parameters
    ----------
    X : array of shape (n, p)
        The rows.
    Z : array of shape (m, p), optional
        Other rows; by default, X.
    coefficients : tuple of float
        (a, b, c).
    moments : tuple of float
        The second, third and fourth moments of a weight; by default, those of N(0, 1).

    Returns
    -------
    array of shape (n, m)

    Examples
    --------
    Gaussian weights, then weights of ±1:

    >>> from rmtlearn.theory.random_features import quadratic_kernel
    >>> x, z = [[0.9, -0.3, 0.5]], [[0.4, 0.8, 1.1]]
    >>> quadratic_kernel(x, z).round(2), quadratic_kernel(x, z, moments=(1, 0, 1)).round(2)
    (array([[3.21]]), array([[2.23]]))
    """
    rows, others = _checked_pair(X, Z)
    (square, linear, _), (second, third, fourth) = coefficients, moments
    if second <= 0 or fourth * (1 + 1e-9) < second**2 + third**2 / second:
        raise ValueError(f"No centered law has the moments {moments}.")
    spread = np.sqrt(second)
    gaussian = expected_kernel(spread * rows, spread * others, activation=quadratic(*coefficients))
    skew = square * linear * third * (rows**2 @ others.T + rows @ others.T**2)
    kurtosis = square**2 * (fourth - 3 * second**2) * (rows**2 @ others.T**2)
    return gaussian + skew + kurtosis


def checked_kernel(kernel: ArrayLike) -> Array:
    """Return a kernel matrix as float64, or refuse what is not one."""
    matrix = np.asarray(kernel, dtype=float)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not np.isfinite(matrix).all():
        raise ValueError(f"kernel must be a finite square matrix; got shape {matrix.shape}.")
    return matrix


def _checked_pair(X: ArrayLike, Z: ArrayLike | None) -> tuple[Array, Array]:
    rows = check_array(X, dtype=np.float64, input_name="X")
    others = rows if Z is None else check_array(Z, dtype=np.float64, input_name="Z")
    if rows.shape[1] != others.shape[1]:
        raise ValueError(f"X has {rows.shape[1]} columns, but Z has {others.shape[1]}.")
    require_memory(8 * 4 * len(rows) * len(others), "The expected kernel", "Pass fewer rows.")
    return rows, others
