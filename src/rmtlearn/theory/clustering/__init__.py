"""Kernel spectral clustering of a Gaussian mixture, when p and n are both large.

Every distance ‖x − y‖²/p is then close to one number τ, so a kernel f acts only through f, f′ and
f″ at τ. These weight three channels: the class means, the traces of the class covariances, and
their shapes (Couillet, 2016; Liao, 2019).

A mixture is given as `sizes`, `means` and `covariances`, as for
`rmtlearn.datasets.make_gaussian_mixture`, and rows X come class after class. A `kernel` is a
function f, or the three numbers (f, f′, f″); the default is f(t) = exp(−t/2).
"""

from rmtlearn.theory.clustering._closed_forms import (
    ShapeSpike,
    mean_spikes,
    predicted_accuracy,
    shape_spike,
    trace_spike,
)
from rmtlearn.theory.clustering._ellipses import ClassEllipses, class_ellipses, matching_mixture
from rmtlearn.theory.clustering._inner_products import (
    ActivationCoefficients,
    activation_coefficients,
    equivalent_feature_kernel,
    equivalent_inner_product_kernel,
)
from rmtlearn.theory.clustering._laplacian import (
    ChannelWeights,
    channel_weights,
    equivalent_laplacian,
    laplacian,
    trivial_eigenvector,
    typical_distance,
)
from rmtlearn.theory.clustering._spikes import Spike, isolated_eigenvalues

__all__ = [
    "ActivationCoefficients",
    "ChannelWeights",
    "ClassEllipses",
    "ShapeSpike",
    "Spike",
    "activation_coefficients",
    "channel_weights",
    "class_ellipses",
    "equivalent_feature_kernel",
    "equivalent_inner_product_kernel",
    "equivalent_laplacian",
    "isolated_eigenvalues",
    "laplacian",
    "matching_mixture",
    "mean_spikes",
    "predicted_accuracy",
    "shape_spike",
    "trace_spike",
    "trivial_eigenvector",
    "typical_distance",
]
