"""Equivalents of inner-product kernels, and of the kernels of random features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import check_positive
from rmtlearn._core.models.activations import ActivationLike, get_activation
from rmtlearn._core.models.kernel_functions import KernelFunction, evaluate, expand
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array
from rmtlearn.theory.clustering._model import noise_of, trace_offsets

# Coefficients below this are the rounding error of a central difference.
_ZERO = 1e-7


class ActivationCoefficients(NamedTuple):
    """The lectures' (d₀, d₁, d₂): the weights of `identity`, `mean` and `covariance`.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import activation_coefficients
    >>> relu = activation_coefficients("relu")
    >>> round(relu.mean, 3), round(relu.covariance, 3), relu.orientation
    (0.25, 0.04, 'balanced')
    """

    identity: float
    mean: float
    covariance: float

    @property
    def orientation(self) -> str:
        """What the activation can see: "mean", "covariance", or both, which is "balanced"."""
        if self.mean and self.covariance:
            return "balanced"
        return "mean" if self.mean else "covariance"


def activation_coefficients(
    activation: ActivationLike, variance: float = 1.0
) -> ActivationCoefficients:
    """What random features σ(wᵀx) keep of a mixture (Liao and Couillet, 2018).

    Parameters
    ----------
    activation : str, tuple or callable
        As for `rmtlearn.theory.random_features.expected_kernel`.
    variance : float
        The mean variance of a feature, tr(C°)/p. It is half the typical distance.

    Examples
    --------
    >>> from rmtlearn.theory.clustering import activation_coefficients
    >>> [activation_coefficients(name).orientation for name in ["erf", "abs", "relu"]]
    ['mean', 'covariance', 'balanced']
    """
    check_positive("variance", variance)
    kernel = get_activation(activation).kernel
    # The kernel as a function of the cosine between two rows of the typical length.
    value, slope, curvature = expand(lambda cos: kernel(variance * cos, variance, variance), 0)
    on_diagonal = float(kernel(variance, variance, variance))
    slope, curvature = (x if abs(x) > _ZERO * on_diagonal else 0.0 for x in (slope, curvature))
    return ActivationCoefficients(
        on_diagonal - value - slope, slope / variance, curvature / (4 * variance**2)
    )


def equivalent_feature_kernel(
    X: Array,
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    activation: ActivationLike = "relu",
) -> Array:
    """The matrix that the doubly centered expected kernel of the rows X/√p approaches.

    It is d₁ times the Gram matrix of the rows, d₂ times those of their energies and of their
    classes' covariances, and d₀ times the identity: see `activation_coefficients`.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> from rmtlearn.theory.clustering import equivalent_feature_kernel
    >>> mixture = [20, 20], np.zeros((2, 80)), [1, 1.5]
    >>> X, _ = make_gaussian_mixture(*mixture, random_state=0)
    >>> equivalent_feature_kernel(X, *mixture, activation="abs").shape
    (40, 40)
    """
    mixture = Mixture.of(sizes, means, covariances)
    p, labels = mixture.n_features, mixture.labels
    weights = activation_coefficients(activation, mixture.typical_distance / 2)
    energies = trace_offsets(mixture)[labels] / np.sqrt(p) + noise_of(X, mixture)[1]
    shapes = mixture.trace_products[np.ix_(labels, labels)] / p**2
    return center_kernel(
        weights.mean * X @ X.T / p
        + weights.covariance * (np.outer(energies, energies) + 2 * shapes)
        + weights.identity * np.eye(len(labels))
    )


def equivalent_inner_product_kernel(
    X: Array, sizes: ArrayLike, covariances: Covariances = None, *, kernel: KernelFunction = np.exp
) -> Array:
    """The matrix that f(XXᵀ/p) approaches, for classes of mean 0 and equal traces.

    It is f(0)·11ᵀ + f′(0)·XXᵀ/p + f″(0)·tr(CₐC_b)/(2p²), with its diagonal set right. A kernel of
    three numbers gives them at 0.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.clustering import equivalent_inner_product_kernel
    >>> X = np.random.default_rng(0).standard_normal((50, 5000))
    >>> gap = equivalent_inner_product_kernel(X, [50]) - np.exp(X @ X.T / 5000)
    >>> bool(np.linalg.norm(gap, 2) < 0.15)
    True
    """
    p = np.shape(X)[1]
    mixture = Mixture.of(sizes, np.zeros((np.size(sizes), p)), covariances)
    rows, labels, variance = noise_of(X, mixture)[0], mixture.labels, mixture.typical_distance / 2
    value, slope, curvature = expand(kernel, 0)
    on_diagonal = evaluate(kernel, 0, np.array([variance]))[0] - value - variance * slope
    return (
        value
        + slope * rows @ rows.T / p
        + curvature * mixture.trace_products[np.ix_(labels, labels)] / (2 * p**2)
        + on_diagonal * np.eye(len(labels))
    )
