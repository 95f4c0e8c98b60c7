"""The deterministic equivalents of a linear network's noise, which is correlated in time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.linalg.solvers import fixed_point
from rmtlearn._core.typing import Array

# Responses and covariances below this share of their start are dropped.
_FADED = 1e-5
# Far below the gap between a finite network and its limit.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class NoisyNetwork:
    """What the noise amounts to over the steps (n × n) and over the units (p × p).

    `steps` and `units` replace it in the resolvent, and the other two in the test error.
    """

    steps: Array
    units: Array
    step_noise: Array
    unit_noise: Array

    @classmethod
    def solve(cls, weights: Array, n_steps: int) -> "NoisyNetwork":
        noise, tall = _Autocovariance.of(weights, n_steps), len(weights) < n_steps
        step_base, unit_base = tall * np.eye(n_steps), (not tall) * np.eye(len(weights))

        def units_of(steps: Array) -> Array:
            return unit_base + noise.over_units(np.linalg.inv(steps))

        steps = fixed_point(
            lambda steps: step_base + noise.over_steps(np.linalg.inv(units_of(steps))),
            np.eye(n_steps),
            name="The equivalent of the network's noise",
            tolerance=_TOLERANCE,
        )
        units = units_of(steps)
        step_inverse, unit_inverse = np.linalg.inv(steps), np.linalg.inv(units)

        def unit_noise_of(step_noise: Array) -> Array:
            return noise.lagged[0] + noise.over_units(step_inverse @ step_noise @ step_inverse)

        step_noise = fixed_point(
            lambda value: noise.over_steps(unit_inverse @ unit_noise_of(value) @ unit_inverse),
            np.zeros_like(steps),
            name="The variance of the network's readout",
            tolerance=_TOLERANCE,
        )
        return cls(steps, units, step_noise, unit_noise_of(step_noise))


@dataclass(frozen=True)
class _Autocovariance:
    """S_q = Wᵠ S₀, the covariance of the noise in the states at a lag q, for unit variance."""

    lagged: Array
    n_steps: int

    @classmethod
    def of(cls, weights: Array, n_steps: int) -> "_Autocovariance":
        lagged = [linalg.solve_discrete_lyapunov(weights, np.eye(len(weights)))]
        while len(lagged) < n_steps and linalg.norm(lagged[-1]) > _FADED * linalg.norm(lagged[0]):
            lagged.append(weights @ lagged[-1])
            require_memory(3 * len(lagged) * weights.nbytes, "The memory of this network")
        return cls(np.array(lagged), n_steps)

    def over_steps(self, symmetric: Array) -> Array:
        """The Toeplitz matrix of tr(S_q B) / n."""
        traces = np.tensordot(self.lagged, symmetric) / self.n_steps
        return linalg.toeplitz(np.pad(traces, (0, self.n_steps - len(traces))))

    def over_units(self, symmetric: Array) -> Array:
        """The sum over all lags of S_q times the q-th diagonal of C, over n."""
        sums = np.array([np.trace(symmetric, lag) for lag in range(len(self.lagged))])
        sums[0] /= 2
        forward = np.tensordot(sums / self.n_steps, self.lagged, axes=1)
        return forward + forward.T


def stable(weights: ArrayLike) -> Array:
    """Return W as an array, or refuse one under which the states would grow without bound."""
    matrix = np.asarray(weights, float)
    if (radius := np.abs(linalg.eigvals(matrix)).max()) >= 1 - 1e-12:
        raise ValueError(f"The spectral radius of weights must be below 1; it is {radius:.3g}.")
    return matrix


def impulse_response(
    weights: Array, input_weights: ArrayLike, n_lags: int, *, until_faded: bool = False
) -> Array:
    """The columns m, Wm, W²m, …."""
    columns = [np.asarray(input_weights, float)]
    least = _FADED * linalg.norm(columns[0]) if until_faded else -1
    while len(columns) < n_lags and linalg.norm(columns[-1]) > least:
        columns.append(weights @ columns[-1])
    return np.column_stack(columns)
