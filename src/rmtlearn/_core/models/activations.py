"""Activation functions σ, each with its expected kernel E σ(wᵀx)σ(wᵀz) for w ~ N(0, I).

The kernel depends on x and z only through xᵀz and their squared norms. The closed forms are those
of Louart, Liao and Couillet (2018).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rmtlearn._core.typing import Array

# A name, a name with its parameters such as ("leaky_relu", 0.1), or a vectorized function.
ActivationLike: TypeAlias = "str | tuple[Any, ...] | Callable[[Array], Array] | Activation"

# Enough for an error of 1e-9 with a smooth σ, and 1e-4 with a kink.
_HERMITE_TERMS = 60
# Wide enough to hold the last Hermite function. No point is at 0, where σ may jump.
_HERMITE_GRID = np.linspace(-18, 18, 3600)


@dataclass(frozen=True)
class Activation:
    """σ and its expected kernel. With `random_phase`, a neuron adds u ~ U(0, 2π) to its input."""

    name: str
    function: Callable[[Array], Array]
    _kernel: Callable[[Array, Array, Array], Array]
    random_phase: bool = False

    def kernel(self, inner: ArrayLike, x_squares: ArrayLike, z_squares: ArrayLike) -> Array:
        """E σ(wᵀx)σ(wᵀz) from xᵀz, ‖x‖² and ‖z‖², which broadcast against each other."""
        return self._kernel(np.asarray(inner), np.asarray(x_squares), np.asarray(z_squares))

    def gram(self, inner: Array) -> Array:
        """The expected kernel matrix of some rows, from the matrix of their inner products."""
        squares = np.diag(inner)
        return self.kernel(inner, squares[:, None], squares)

    def phases(self, count: int, rng: np.random.Generator) -> Array:
        """What each of `count` neurons adds to its input."""
        return rng.uniform(0, 2 * np.pi, count) if self.random_phase else np.zeros(count)


def get_activation(activation: ActivationLike) -> Activation:
    """Look an activation up. Any other function gets its kernel from its Hermite series."""
    if isinstance(activation, Activation):
        return activation
    if callable(activation):
        name = getattr(activation, "__name__", "custom")
        return Activation(name, activation, partial(_hermite_kernel, activation))
    name, *parameters = activation if isinstance(activation, tuple | list) else (activation,)
    name = name.replace("-", "_") if isinstance(name, str) else name
    if isinstance(name, str) and name in ACTIVATIONS and not parameters:
        return ACTIVATIONS[name]
    if name == "leaky_relu" and len(parameters) == 1:
        return leaky_relu(*parameters)
    if name == "quadratic" and len(parameters) == 3:
        return quadratic(*parameters)
    raise ValueError(
        f"activation must be one of {', '.join(map(repr, ACTIVATIONS))}, ('leaky_relu', slope), "
        f"('quadratic', a, b, c) or a function; got {activation!r}."
    )


def leaky_relu(slope: float = 0.2, *, name: str = "leaky_relu") -> Activation:
    """σ(t) = t above 0, and slope · t below."""
    slope = float(slope)
    return Activation(name, partial(_leaky_relu, slope), partial(_leaky_relu_kernel, slope))


def quadratic(square: float = 1.0, linear: float = 0.0, constant: float = 0.0) -> Activation:
    """σ(t) = square · t² + linear · t + constant."""
    terms = float(square), float(linear), float(constant)
    return Activation("quadratic", partial(_quadratic, *terms), partial(_quadratic_kernel, *terms))


def _leaky_relu(slope: float, t: Array) -> Array:
    return np.maximum(t, slope * t) if slope <= 1 else np.minimum(t, slope * t)


def _quadratic(square: float, linear: float, constant: float, t: Array) -> Array:
    return (square * t + linear) * t + constant


def _step(t: Array) -> Array:
    return np.maximum(np.sign(t), 0)


def _gaussian(t: Array) -> Array:
    return np.exp(-t * t / 2)


def _cosine(inner: Array, x_squares: Array, z_squares: Array) -> tuple[Array, Array]:
    """The cosine of the angle, 0 if either row is zero, and the product of the norms."""
    norms = np.sqrt(x_squares * z_squares)
    return np.clip(inner / np.where(norms > 0, norms, 1), -1, 1), norms


def _linear_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    return inner


def _abs_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    cosine, norms = _cosine(inner, x_squares, z_squares)
    return 2 / np.pi * norms * (cosine * np.arcsin(cosine) + np.sqrt(1 - cosine**2))


def _leaky_relu_kernel(slope: float, inner: Array, x_squares: Array, z_squares: Array) -> Array:
    # σ is a multiple of t plus a multiple of |t|, and these two are uncorrelated.
    even = _abs_kernel(inner, x_squares, z_squares)
    return ((1 + slope) ** 2 * inner + (1 - slope) ** 2 * even) / 4


def _sign_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    return 2 / np.pi * np.arcsin(_cosine(inner, x_squares, z_squares)[0])


def _step_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    cosine, norms = _cosine(inner, x_squares, z_squares)
    return (norms > 0) * np.arccos(-cosine) / (2 * np.pi)


def _quadratic_kernel(
    square: float, linear: float, constant: float, inner: Array, x_squares: Array, z_squares: Array
) -> Array:
    product_of_means = (square * x_squares + constant) * (square * z_squares + constant)
    return product_of_means + linear**2 * inner + 2 * square**2 * inner**2


def _fourier_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    return np.exp(inner - (x_squares + z_squares) / 2) / 2


def _wave_kernel(parity: int, inner: Array, x_squares: Array, z_squares: Array) -> Array:
    # Two bounded terms, where cosh or sinh of the inner product would overflow.
    mirrored = _fourier_kernel(-inner, x_squares, z_squares)
    return _fourier_kernel(inner, x_squares, z_squares) + parity * mirrored


def _erf_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    return _sign_kernel(inner, x_squares + 0.5, z_squares + 0.5)


def _gaussian_kernel(inner: Array, x_squares: Array, z_squares: Array) -> Array:
    return 1 / np.sqrt(1 + x_squares + z_squares + np.maximum(x_squares * z_squares - inner**2, 0))


def _hermite_kernel(
    function: Callable[[Array], Array], inner: Array, x_squares: Array, z_squares: Array
) -> Array:
    """Mehler's series Σⱼ hⱼ(‖x‖)·hⱼ(‖z‖)·cosineʲ, by Horner's rule."""
    cosine = _cosine(inner, x_squares, z_squares)[0]
    x_terms, z_terms = (_hermite_coefficients(function, np.sqrt(s)) for s in (x_squares, z_squares))
    total = np.zeros_like(cosine)
    for x_term, z_term in zip(x_terms[::-1], z_terms[::-1], strict=True):
        total = total * cosine + x_term * z_term
    return total


def _hermite_coefficients(function: Callable[[Array], Array], norms: Array) -> Array:
    """hⱼ = E σ(norm·ξ)·Heⱼ(ξ)/√j!, with j on a new first axis."""
    weights = np.exp(-(_HERMITE_GRID**2) / 2)
    orders = np.arange(_HERMITE_TERMS + 1)[:, None]
    basis = special.eval_hermitenorm(orders, _HERMITE_GRID) / np.sqrt(special.factorial(orders))
    values = function(norms[..., None] * _HERMITE_GRID)
    return np.moveaxis(values @ (basis * weights / weights.sum()).T, -1, 0)


ACTIVATIONS = {
    activation.name: activation
    for activation in [
        Activation("linear", np.positive, _linear_kernel),
        leaky_relu(0, name="relu"),
        leaky_relu(),
        Activation("abs", np.abs, _abs_kernel),
        Activation("sign", np.sign, _sign_kernel),
        Activation("step", _step, _step_kernel),
        quadratic(),
        Activation("cos", np.cos, partial(_wave_kernel, 1)),
        Activation("sin", np.sin, partial(_wave_kernel, -1)),
        Activation("erf", special.erf, _erf_kernel),
        Activation("gaussian", _gaussian, _gaussian_kernel),
        Activation("fourier", np.cos, _fourier_kernel, random_phase=True),
    ]
}
