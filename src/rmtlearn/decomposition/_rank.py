"""Test which eigenvalues stand above the noise, and whether the rest look like white noise."""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.linalg.noise_edge import (
    count_spikes,
    largest_eigenvalue_law,
    tracy_widom_cdf,
    tracy_widom_threshold,
)
from rmtlearn._core.linalg.scaled_table import ScaledTable
from rmtlearn._core.typing import Array
from rmtlearn.theory import generalized_marchenko_pastur

# The critical value, in standard errors, of John's sphericity test on the noise: level 1/700.
_MAX_MISFIT = 3.0
# Up to this number or share of spikes, formulas for a fixed rank are as good as general ones.
_FEW_SPIKES, _FEW_SHARE = 3, 1 / 8
# An eigengap is clear if it exceeds this share of the range of the eigenvalues below it.
_CLEAR_GAP = 1 / 3


@dataclass(frozen=True)
class RankTest:
    """How many eigenvalues pass `edge`, and how many would if the noise were known to be white.

    `variance` is the mean variance left after `max_rank` components. `misfit` says, in standard
    errors, how much more widely those eigenvalues spread than Marchenko–Pastur's. `statistic`
    is the top eigenvalue on the scale of the Tracy–Widom law.
    """

    rank: int
    max_rank: int
    edge: float
    variance: float
    misfit: float
    statistic: float

    @property
    def is_white(self) -> bool:
        return self.misfit <= _MAX_MISFIT

    @property
    def p_value(self) -> float:
        return 1 - tracy_widom_cdf(self.statistic)


def is_noiseless(table: ScaledTable) -> bool:
    """Whether the table is exactly of low rank: half of its eigenvalues, or more, are 0."""
    return len(table.eigenvalues) <= min(table.n, table.p) // 2


def against_white_noise(
    table: ScaledTable, significance: float, variance: float | None = None
) -> RankTest:
    """Test each eigenvalue in turn against noise of the given variance, or of all that is left."""
    values, n, p = table.eigenvalues, table.n, table.p
    if variance is None and is_noiseless(table):
        return RankTest(len(values), len(values), 0.0, 0.0, 0.0, np.inf)
    center, scale = largest_eigenvalue_law(n, p)
    top = values[0] * n / (variance or values.sum() / p)
    if variance is None:
        most = min(n, p) // 2  # the level of the noise cannot be told from less than half
        passed, edge = count_spikes(n * values[: most + 1], n * values.sum(), n, p, significance)
    else:
        most = min(n, p)
        edge = float(variance * (center + scale * tracy_widom_threshold(significance)))
        passed = int(np.sum(n * values > edge))
    rank = min(passed, most)
    rest, cells = values[rank:], (n - rank) * (p - rank)
    spread = cells * np.sum((rest / rest.sum()) ** 2)
    # The end of a smooth decay can pass for white noise, so many spikes must also stand apart.
    stopped = passed <= most and (are_few(rank, values) or count_detached(values) >= rank)
    misfit = (spread - (n + p - 2 * rank + 1)) / 2 if stopped else np.inf
    left = n * rest.sum() / max(cells, 1)
    if variance is not None:
        misfit = max(misfit, abs(left / variance - 1) * np.sqrt(max(cells, 1) / 2))
    return RankTest(rank, rank, edge / n, variance or left, misfit, (top - center) / scale)


def against_any_noise(table: ScaledTable, significance: float) -> RankTest:
    """As above; but if what is left is not white, count only what independent columns cannot do.

    That is parallel analysis, with the edge computed in place of shuffling the columns.
    """
    test = against_white_noise(table, significance)
    if test.is_white:
        return test
    variances = table.column_squares[table.varying] / table.n
    top = generalized_marchenko_pastur(table.p / table.n, variances).support()[1]
    center, scale = largest_eigenvalue_law(table.n, table.p)
    edge = float(top * (1 + tracy_widom_threshold(significance) * scale / center))
    return replace(
        test,
        rank=min(test.rank, int(np.sum(table.eigenvalues > edge))),
        edge=max(test.edge, edge),
        statistic=min(test.statistic, (table.eigenvalues[0] / top - 1) * center / scale),
    )


def are_few(count: int, values: Array) -> bool:
    """Whether so few of the eigenvalues are spikes that they leave the others as they were."""
    return count <= max(_FEW_SPIKES, _FEW_SHARE * len(values))


def count_detached(values: Array) -> int:
    """How many eigenvalues, at most half, lie above the last clear gap."""
    below = values[1 : len(values) // 2 + 1]
    clear = values[: len(below)] - below > _CLEAR_GAP * (below - values[-1])
    return int(np.flatnonzero(np.append(True, clear))[-1])
