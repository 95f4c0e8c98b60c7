"""What each sample eigenvalue says about the truth, and how much of its component to keep."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from rmtlearn._core.data.blocks import map_rows
from rmtlearn._core.typing import Array
from rmtlearn.decomposition._noise import NoiseFit
from rmtlearn.decomposition._rank import are_few
from rmtlearn.theory.spectra import spike_limit, spike_strength


@dataclass(frozen=True)
class Gains:
    """The share of each component to keep; a last entry serves the directions no row reached.

    The rows that were fitted pulled the components towards their own noise, so their gains are not
    those of new rows. `variances` is in proportion to what a new row has along each direction.
    """

    fitted: Array
    new: Array
    variances: Array


def debias(fit: NoiseFit, count: int) -> tuple[Array, Array]:
    """Return the true variance of the first components, and their alignment with the truth."""
    values, n = fit.table.eigenvalues, fit.table.n
    if fit.name == "none":
        return values[:count], np.ones(count)
    if fit.test.is_white:
        strengths = _strengths(fit, count)[:count]
        limit = spike_limit(strengths, fit.table.p / n)
        return fit.test.variance * (1 + strengths), limit.alignment
    # Whatever their law, the other eigenvalues give its Stieltjes transform at each spike.
    n_spikes = max(count, fit.test.rank)
    spikes, rest = values[:count], values[n_spikes:]
    n_rest = max(n - n_spikes, 1)
    inverse_gaps = 1 / np.maximum(1 - rest / spikes[:, None], np.finfo(float).eps)
    first, second = (n_rest - len(rest) + np.sum(inverse_gaps**q, axis=1) for q in (1, 2))
    return spikes * n_rest / first, first / second


def gains(fit: NoiseFit, count: int) -> Gains:
    """The gains that leave the least squared error."""
    if fit.name == "none":
        return Gains(*np.ones((3, len(fit.table.eigenvalues) + 1)))
    if fit.test.is_white and are_few(fit.test.rank, fit.table.eigenvalues):
        strengths = np.append(_strengths(fit, count), 0)
        return spike_gains(strengths, fit.table.p / fit.table.n)
    return _spectrum_gains(fit)


def denoising_error(fit: NoiseFit, count: int) -> float:
    """The mean squared error of a denoised cell, with `count` components, in white noise."""
    if fit.name != "white":
        return np.nan
    strengths, table = _strengths(fit, count), fit.table
    limit = spike_limit(strengths[:count], table.p / table.n)
    lost = strengths.sum() - np.sum(strengths[:count] * limit.alignment * limit.sample_alignment)
    return fit.test.variance * (lost + table.p / (table.n + 1)) / len(table.mean)


def _strengths(fit: NoiseFit, count: int) -> Array:
    """Each component's signal over the noise; 0 unless it passed the test or was asked for."""
    strengths = spike_strength(fit.table.eigenvalues / fit.test.variance, fit.table.p / fit.table.n)
    strengths[max(fit.test.rank, count) :] = 0
    return strengths


def spike_gains(strengths: Array, ratio: float) -> Gains:
    """Gavish and Donoho's (2017) for fitted rows; Dobriban, Leeb and Singer's (2020) for new."""
    limit = spike_limit(strengths, ratio)
    signal = strengths * limit.alignment
    fitted = np.sqrt(signal * limit.sample_alignment / limit.eigenvalue)
    return Gains(fitted, signal / (1 + signal), 1 + signal)


def _spectrum_gains(fit: NoiseFit) -> Gains:
    """Gains for a signal of any rank, from the Stieltjes transform of the whole spectrum."""
    values, n, p, noise = fit.table.eigenvalues, fit.table.n, fit.table.p, fit.floor.variance
    rank = len(values)
    # Σⱼ z/(z − λⱼ) just above each eigenvalue, smoothed over about √rank neighbors.
    points = values[:, None] * (1 + 1j / np.sqrt(rank))
    sums = map_rows(lambda z: (z / (z - values)).sum(axis=1), points, width=4 * rank)

    repulsion = max(n, p) - rank + 2 * (sums * values / points[:, 0]).real
    kept = np.clip(1 - noise * repulsion / (n * values), 0, 1) * np.sqrt(values)
    fitted = np.minimum(_decreasing(kept) / np.sqrt(values), 1)

    # Ledoit and Péché's (2011) variances; a new row's gain is then Wiener's.
    unreached = n / (p - n) / np.mean(1 / values) / (rank / n) if p > n else 0.0
    variances = np.append(values / np.abs((sums + n - rank) / n) ** 2, unreached)
    variances = _decreasing(variances, np.append(np.ones(rank), max(p - rank, 1)))
    new = 1 - noise / np.maximum(variances, max(noise, np.finfo(float).tiny))
    return Gains(np.append(fitted, 0), new, variances)


def _decreasing(values: Array, weights: Array | None = None) -> Array:
    return isotonic_regression(values, weights=weights, increasing=False).x
