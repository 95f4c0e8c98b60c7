"""Choose the model of the noise: the same in every cell, or scaled by row and column."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rmtlearn._core.linalg.scaled_table import ScaledTable
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array
from rmtlearn.decomposition._floor import NoiseFloor, noise_floor
from rmtlearn.decomposition._rank import (
    RankTest,
    against_any_noise,
    against_white_noise,
    count_detached,
    is_noiseless,
)
from rmtlearn.theory import marchenko_pastur

# Keeps the weight of a row that equals the mean, or stands wholly apart, finite.
_LEVERAGE_MARGIN = 1e-12
# Scaling rows and columns always flattens the spectrum, and so counts some signal as noise. The
# unscaled table is kept if its `NoiseFloor.clarity` is at least this share of the scaled one's.
_PLAIN_PREFERENCE = 0.5
# The noise floor is fitted on half of the rows, and is erratic with under about fifty eigenvalues.
_MIN_ROWS_TO_HALVE = 100
# Rows per column from which factor analysis improves on the leverage-based scales.
_TALL = 2
_REFINING_STEPS = 8
# With fewer columns per factor, loadings and noise variances are not identifiable.
_COLUMNS_PER_FACTOR = 3


@dataclass(frozen=True)
class NoiseFit:
    """A table in the units that make its noise even, and the test of its rank."""

    table: ScaledTable
    test: RankTest
    equalized: bool = False
    variance_is_known: bool = False

    @property
    def name(self) -> str:
        if self.test.variance == 0:
            return "none"
        if not self.test.is_white:
            return "correlated"
        return "heteroscedastic" if self.equalized else "white"

    @cached_property
    def floor(self) -> NoiseFloor:
        if self.test.is_white or self.variance_is_known:
            return NoiseFloor(self.test.variance, self.test.variance)
        whole = _floor_of(self.table)
        if not self.equalized or self.table.n < _MIN_ROWS_TO_HALVE:
            return whole
        # Equalizing swells the signal of quiet rows, which hides the floor. The noisier rows show
        # it better, and hold most of the error.
        weights = self.table.row_weights.copy()
        weights[np.argsort(weights)[len(weights) // 2 :]] = 0
        half = self.table.reweighted(self.table.column_weights, weights)
        lower = _floor_of(half).lower if len(half.eigenvalues) else 0.0
        return NoiseFloor(min(lower, whole.upper), whole.upper)

    @property
    def law(self) -> Any:
        """The law of the eigenvalues that are neither signal nor 0, were the noise white."""
        rest = self.table.eigenvalues[self.test.rank :]
        longest = max(self.table.n, self.table.p) - self.test.rank
        return marchenko_pastur(len(rest) / longest, variance=rest.mean()) if len(rest) else None

    def capped(self, other: RankTest) -> "NoiseFit":
        """Count no more components than another test does."""
        test = replace(self.test, statistic=min(self.test.statistic, other.statistic))
        if other.rank < test.rank:
            test = replace(test, rank=other.rank, edge=self.table.eigenvalues[other.rank])
        return replace(self, test=test)


def fit_white_noise(plain: ScaledTable, significance: float, variance: float | None) -> NoiseFit:
    """Take the noise to be white, and of the given variance if there is one."""
    test = against_white_noise(plain, significance, variance)
    return NoiseFit(plain, test, variance_is_known=variance is not None)


def fit_any_noise(plain: ScaledTable, significance: float) -> NoiseFit:
    """Test the table as it is and with its noise equalized, and keep the simpler that fits."""
    standard = plain.standardized
    # Columns in very different units can drown the small eigenvalues in rounding error.
    plain_is_resolved = len(plain.eigenvalues) >= len(standard.eigenvalues)
    if is_noiseless(standard):
        return fit_white_noise(plain if plain_is_resolved else standard, significance, None)
    progress("Equalizing the noise of rows and columns")
    table = equalize(standard)
    scaled = _refined(NoiseFit(table, against_any_noise(table, significance), True), significance)
    # In sparse or skewed noise a row's length goes with its sign, so scaling rows makes a
    # component. Scaling the columns alone then leaves white noise, and one component fewer.
    by_columns = against_white_noise(standard, significance)
    if by_columns.is_white and by_columns.rank == scaled.test.rank - 1:
        scaled = NoiseFit(standard, by_columns, True)
    if not plain_is_resolved:
        return scaled
    white = fit_white_noise(plain, significance, None)
    if white.test.is_white:
        # A component that equalizing removes was one noisy row, column or cell.
        return white if white.test.rank <= scaled.test.max_rank else scaled
    if scaled.test.is_white or white.floor.clarity <= _PLAIN_PREFERENCE * _floor_of(table).clarity:
        return scaled
    return NoiseFit(plain, against_any_noise(plain, significance)).capped(scaled.test)


def equalize(standard: ScaledTable) -> ScaledTable:
    """Scale each row and column by the part of it that the others cannot predict.

    With leverage h, that part's variance is in proportion to h/(1 − h). The scales have a mean
    square of 1, so that the noise keeps its mean variance in the units of X.
    """
    rows, columns = standard.leverages(float(np.median(standard.eigenvalues)))
    varying = standard.varying
    column_weights = np.zeros(len(varying))
    column_weights[varying] = _weights(columns[varying], standard.column_weights[varying] ** -2)
    return standard.reweighted(column_weights, _weights(rows, 1.0))


def _refined(fit: NoiseFit, significance: float) -> NoiseFit:
    """Try for white noise by factor analysis: scale each column by what the components leave.

    Leverage-based scales are slightly biased by a strong signal, which matters when n ≫ p.
    """
    table, test, most = fit.table, fit.test, fit.table.p // _COLUMNS_PER_FACTOR
    if test.is_white or not test.rank or table.n < _TALL * table.p:
        return fit
    for _ in range(_REFINING_STEPS):
        detached = count_detached(table.eigenvalues)
        count = min(detached if detached >= fit.test.rank else test.max_rank, most)
        squares = table.components(count) ** 2
        left = table.column_squares / table.n - table.eigenvalues[:count] @ squares
        noise = left / np.maximum(1 - squares.sum(axis=0), _LEVERAGE_MARGIN)
        factors = np.maximum(noise / noise.max(), _LEVERAGE_MARGIN) ** -0.5
        unit = np.mean((table.column_weights * factors)[table.varying] ** -2)
        table = table.rescaled(factors * np.sqrt(unit))
        if is_noiseless(table):
            break  # a few columns took all the weight, which is factor analysis's Heywood case
        test = against_white_noise(table, significance)
        if test.is_white and 0 < test.rank <= count:
            return replace(fit, table=table, test=test)
        if count_detached(table.eigenvalues) < fit.test.rank:
            break  # the spectrum decays smoothly, and no scales will make it white
    return fit


def _floor_of(table: ScaledTable) -> NoiseFloor:
    return noise_floor(table.eigenvalues, table.n, table.p)


def _weights(leverages: Array, variances: Array | float) -> Array:
    leverages = np.clip(leverages, _LEVERAGE_MARGIN, 1 - _LEVERAGE_MARGIN)
    noise = variances * leverages / (1 - leverages)
    return np.sqrt(noise.mean() / noise)
