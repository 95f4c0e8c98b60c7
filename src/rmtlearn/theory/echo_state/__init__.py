"""The errors and the memory of a linear echo-state network with noisy units.

The network is xₜ = W xₜ₋₁ + m uₜ + η εₜ, with p units, a spectral radius of W below 1, and standard
Gaussian εₜ. Its readout is fitted by least squares on n steps (Couillet, Wainrib, Sevi and Tiomoko
Ali, 2016). The errors are averages over the noise, for a given input and target. They hold when p
and n are large, and the memory is much shorter than p.
"""

from rmtlearn.theory.echo_state._errors import (
    NetworkErrors,
    closed_form_errors,
    equivalent_ridge,
    network_errors,
    outlier_error,
)
from rmtlearn.theory.echo_state._memory import (
    haar_memory_curve,
    memory_curve,
    memory_matrix,
    wigner_memory_curve,
)

__all__ = [
    "NetworkErrors",
    "closed_form_errors",
    "equivalent_ridge",
    "haar_memory_curve",
    "memory_curve",
    "memory_matrix",
    "network_errors",
    "outlier_error",
    "wigner_memory_curve",
]
