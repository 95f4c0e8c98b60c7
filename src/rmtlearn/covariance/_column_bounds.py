"""Hold each column's variance to what its own values allow, whatever the other columns suggest."""

import numpy as np
from scipy import special

from rmtlearn._core.data.blocks import dense, gather
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array
from rmtlearn.covariance._fit_rows import FitRows
from rmtlearn.covariance._gaussian import FactoredGaussian

# A variance may pass its upper confidence limit at this level by this factor, for heavy tails.
_CHANCE, _HEAVY_TAILS = 1e-6, 3
# A constant column gets this share of the smallest variance, so that the inverse exists.
CONSTANT_SHARE = 1e-3
# Columns that are nearly always constant may have this many times the variance of their bursts.
_BURSTS = 10
# The model may move the volatility of an incomplete column this far from that of its values.
_LEEWAY = 0.08


def within_bounds(
    gaussian: FactoredGaussian,
    rows: FitRows,
    variances: Array,
    counted: Array | slice = slice(None),
) -> FactoredGaussian:
    """Rescale the columns that shrinkage has taken too far. The correlations stay.

    `variances` are the columns' plain ones, and `counted` the rows that were not set aside.
    """
    fitted = gaussian.diagonal
    bounded = _capped(fitted, rows, variances)
    if rows.missing is not None:
        observed = _observed_variances(rows, counted)
        is_held = rows.missing.any(axis=0) & (observed > 0) & (variances > 0)
        held = np.clip(fitted, observed * (1 - _LEEWAY) ** 2, observed * (1 + _LEEWAY) ** 2)
        bounded = np.where(is_held, held, bounded)
    return gaussian.rescaled(np.sqrt(bounded / fitted))


def _capped(fitted: Array, rows: FitRows, variances: Array) -> Array:
    """Keep a quiet column quiet, as cash among stocks, unless its values come in rare bursts."""
    suspects = np.flatnonzero(fitted > variances * _limit(rows.effective_rows - 1))
    if not len(suspects):
        return fitted
    sample = dense(gather(rows.X[:TESTED_ROWS]), np.result_type(rows.X.dtype, float))
    squares = np.abs(sample[:, suspects] - sample[:, suspects].mean(axis=0)) ** 2
    squares /= squares.sum(axis=0) + np.finfo(float).tiny
    # Satterthwaite's degrees of freedom: 2 if one cell holds all of the variance.
    dof = 2 / np.maximum(np.sum(squares**2, axis=0), 1 / len(sample))
    caps = variances[suspects] * _limit(np.minimum(dof, rows.effective_rows - 1))
    caps[caps == 0] = CONSTANT_SHARE * variances[variances > 0].min()
    capped = fitted.copy()
    caps = np.maximum(caps, _BURSTS * _burst_variance(sample, variances))
    capped[suspects] = np.minimum(fitted[suspects], caps)
    return capped


def _limit(dof: Array | float) -> Array:
    """The upper confidence limit of a variance over its estimate, widened for heavy tails."""
    return _HEAVY_TAILS * dof / special.chdtri(dof, 1 - _CHANCE)


def _burst_variance(sample: Array, variances: Array) -> float:
    """What a column that was constant so far brings in new rows, as border pixels do.

    The columns that are constant but for one row show it (Good, 1953).
    """
    n_other = np.minimum(np.sum(sample != sample[0], axis=0), np.sum(sample != sample[1], axis=0))
    return variances[n_other == 1].sum() / max(np.sum(n_other <= 1), 1)


def _observed_variances(rows: FitRows, counted: Array | slice) -> Array:
    """Each column's unbiased variance over the cells that were not filled in, or 0."""
    assert rows.missing is not None
    X, shares = rows.X[counted], 1.0 * ~rows.missing[counted]
    if rows.weights is not None:
        shares *= rows.weights[counted, None]
    shares /= np.maximum(shares.sum(axis=0), np.finfo(float).tiny)
    squares = np.sum(shares * (X - np.sum(shares * X, axis=0)) ** 2, axis=0)
    freedom = 1 - np.sum(shares**2, axis=0)
    return np.divide(squares, freedom, out=np.zeros_like(squares), where=freedom > 0)
