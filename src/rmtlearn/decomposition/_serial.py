"""Raise the edge of the noise when the noise is correlated from one row to the next."""

from dataclasses import replace

import numpy as np

from rmtlearn._core.assess.dependence import Dependence, find_dependence
from rmtlearn._core.data.blocks import dense, gather, sample_rows
from rmtlearn._core.linalg.noise_edge import largest_eigenvalue_law, tracy_widom_threshold
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Matrix
from rmtlearn.decomposition._noise import NoiseFit
from rmtlearn.theory import generalized_marchenko_pastur

_SAMPLED_COLUMNS = 200
_FREQUENCIES = 200


def allowing_for_dependence(X: Matrix, fit: NoiseFit, significance: float) -> NoiseFit:
    """Count only the components that noise with the rows' autocorrelation would not give."""
    table, test = fit.table, fit.test
    if not test.rank or fit.name == "none" or not (dependence := _in_the_noise(X, fit)):
        return fit
    n, p, threshold = table.n, table.p, tracy_widom_threshold(significance)
    # A long memory is measured short, so an AR(1) with the same first lag gives a second opinion.
    angles = np.linspace(0, np.pi, min(n, _FREQUENCIES))
    ar_powers = 1 / np.abs(1 - 0.999 * dependence.autocorrelation[1] * np.exp(1j * angles)) ** 2
    spectra = (np.quantile(dependence.row_variances, angles / np.pi), ar_powers / ar_powers.mean())
    top = max(
        p / n * generalized_marchenko_pastur(n / p, powers).support()[1] for powers in spectra
    )
    center, scale = largest_eigenvalue_law(n, p)
    fewer, wider = largest_eigenvalue_law(max(dependence.effective_rows, 1), p)
    variance = test.edge * n / (center + scale * threshold)
    edge = max(test.edge, float(variance * top * (1 + threshold * wider / fewer)))
    statistic = (table.eigenvalues[0] / (variance * top) - 1) * fewer / wider
    rank = min(test.rank, int(np.sum(table.eigenvalues > edge)))
    caution(
        f"{dependence} The count of components allows for that, but the weakest may still be "
        "noise, and reliabilities are too hopeful. If rows wander like prices, take differences."
    )
    lowered = replace(test, rank=rank, edge=edge, statistic=min(test.statistic, statistic))
    return replace(fit, test=lowered)


def _in_the_noise(X: Matrix, fit: NoiseFit) -> Dependence | None:
    """The rows' dependence, unless it lies in the components alone: a smooth signal is no fault."""
    table, varying = fit.table, np.flatnonzero(fit.table.varying)
    columns = varying[sample_rows(len(varying), _SAMPLED_COLUMNS, np.random.default_rng(0))]
    rows = dense(gather(X[:TESTED_ROWS][:, columns]))
    if not (dependence := find_dependence(rows)):
        return None
    if 2 * fit.test.rank < len(columns):
        scaled = (rows - table.mean[columns]) * table.column_weights[columns]
        axes = np.linalg.qr(table.components(fit.test.rank)[:, columns].T)[0]
        if not find_dependence(scaled - scaled @ axes @ axes.T):
            return None
    return replace(dependence, n_rows=table.n + 1)
