"""The level of the noise under a spectrum that falls away smoothly, as real ones do."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from rmtlearn._core.typing import Array
from rmtlearn.decomposition._rank import count_detached
from rmtlearn.theory import marchenko_pastur

# Weak signal lifts the bottom quarter of the spectrum least.
_QUIET_SHARE = 0.25
# The Stieltjes transform is matched at these quantiles of the spectrum, times 1 + i·tilt. The
# imaginary part smooths over single eigenvalues; the top tenth follows no power law.
_PROBE_TILT, _PROBE_QUANTILES = 0.5, np.linspace(0.05, 0.9, 20)
# A signal of finite variance decays at least as 1/rank; a slower one could pass for a floor.
_DECAY_RANGE = (1.0, 4.0)
_RANK_BINS = 150
# Shrinking as if the noise were up to twice its true variance does no harm.
_SAFE_EXCESS = 2.0
# The fit finds a floor of up to this share of the upper estimate in a spectrum that has none.
_FLOOR_ERROR = 0.1


@dataclass(frozen=True)
class NoiseFloor:
    """Two estimates of the variance of the noise, from either side.

    `upper` takes all weak components for noise. `lower` is what remains once the decay of the
    signal is carried on through them.
    """

    lower: float
    upper: float

    @property
    def clarity(self) -> float:
        """Lower / upper: 1 if the spectrum ends in a flat floor, and 0 if it keeps decaying."""
        return self.lower / self.upper

    @property
    def variance(self) -> float:
        """The most that can be removed without leaving the data worse than they were."""
        return float(
            np.clip(_SAFE_EXCESS * (self.lower - _FLOOR_ERROR * self.upper), 0, self.upper)
        )


def noise_floor(eigenvalues: Array, n: int, p: int) -> NoiseFloor:
    """Bracket the noise of an n × p table from the eigenvalues of its sample covariance."""
    spikes = count_detached(eigenvalues)  # each takes one row's and one column's worth of noise
    eigenvalues, n, p = eigenvalues[spikes:] * n / (n - spikes), n - spikes, p - spikes
    count, longest = len(eigenvalues), max(n, p)
    quiet = np.arange(max(int(_QUIET_SHARE * count), 1))
    expected = marchenko_pastur(count / longest).ppf((quiet + 0.5) / count) * longest / n
    upper = float(eigenvalues[::-1][quiet].sum() / expected.sum())
    return NoiseFloor(upper * _floor_under_power_law(eigenvalues / upper, n, p, spikes), upper)


def _floor_under_power_law(values: Array, n: int, p: int, skipped: int) -> float:
    """Fit true eigenvalues t = floor + height · rank^−decay, and return the floor.

    By the Marchenko–Pastur equation, Σ λ/(λ − z) = Σ t/(t + κ) with κ = −z/(1 − Σ λ/(λ − z)/n).
    """
    probes = np.quantile(values, _PROBE_QUANTILES) * (1 + 1j * _PROBE_TILT)
    observed = (values / (values - probes[:, None])).sum(axis=1)
    ridges = -probes / (1 - observed / n)
    bounds = np.unique(np.geomspace(1, p + 1, _RANK_BINS).round())
    ranks, sizes = (skipped + (bounds[:-1] + bounds[1:] - 1) / 2) / len(values), np.diff(bounds)

    def mismatch(parameters: Array) -> Array:
        floor, height, decay = parameters
        true = floor + height * ranks**-decay
        return (((true / (true + ridges[:, None])) @ sizes - observed) / len(values)).view(float)

    limits = ([0, 0, _DECAY_RANGE[0]], [1, np.inf, _DECAY_RANGE[1]])
    fitted = optimize.least_squares(mismatch, [0.7, 0.1, 1.5], bounds=limits)
    return round(float(fitted.x[0]), 4)  # the solver nears a floor of 0 without reaching it
