"""A seeded generator for every model in the theory."""

from rmtlearn.datasets._counts import make_counts
from rmtlearn.datasets._elliptical import make_contaminated, make_elliptical
from rmtlearn.datasets._graphs import make_block_model, make_rewired_graph
from rmtlearn.datasets._mixtures import make_concentrated_mixture, make_gaussian_mixture
from rmtlearn.datasets._series import (
    make_delay_task,
    make_linear_network_states,
    make_mackey_glass,
    make_narma,
    make_reservoir,
)
from rmtlearn.datasets._spectra import (
    make_correlated_noise,
    make_spiked,
    make_spiked_wishart,
    make_square_noise,
)
from rmtlearn.datasets._supervised import make_contaminated_regression

__all__ = [
    "make_block_model",
    "make_concentrated_mixture",
    "make_contaminated",
    "make_contaminated_regression",
    "make_correlated_noise",
    "make_counts",
    "make_delay_task",
    "make_elliptical",
    "make_gaussian_mixture",
    "make_linear_network_states",
    "make_mackey_glass",
    "make_narma",
    "make_reservoir",
    "make_rewired_graph",
    "make_spiked",
    "make_spiked_wishart",
    "make_square_noise",
]
