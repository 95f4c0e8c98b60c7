"""A layer of N random neurons S = σ(XW)/√N, with a ridge readout, when N is of the order of n.

The results are those of Louart, Liao and Couillet (2018), as taught by Couillet (2016) and Liao
(2019). The readout minimizes ‖Y − SB‖² + alpha·‖B‖², so their γ is alpha·N/n.
"""

from rmtlearn.theory.random_features._errors import NetworkErrors, network_errors
from rmtlearn.theory.random_features._kernels import expected_kernel, quadratic_kernel
from rmtlearn.theory.random_features._spectrum import effective_ridge, resolvent, spectral_density
from rmtlearn.theory.random_features._widths import LearningCurve, learning_curve

__all__ = [
    "LearningCurve",
    "NetworkErrors",
    "effective_ridge",
    "expected_kernel",
    "learning_curve",
    "network_errors",
    "quadratic_kernel",
    "resolvent",
    "spectral_density",
]
