"""Complete a table with draws from each missing cell's law, given the rest of its row.

A mean or a prediction alone would understate the variance. This is stochastic EM for a Student law
(Celeux and Diebolt, 1985), whose covariance is shrunk at each pass, so any p/n will do and no
column need be complete. The draws have a fixed seed.
"""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.covariance._gaussian import FactoredGaussian
from rmtlearn.covariance._hazards import MIN_ROWS, NOTHING_VARIES, name_some
from rmtlearn.covariance._tails import student_weights
from rmtlearn.covariance._weighted_scatter import WeightedScatter

# With fewer values, a column's volatility is uncertain by a sixth, and its correlations by 0.2.
SHORT_HISTORY = 20
# Each pass keeps, of a column's error, the share of it that is missing. They go on until this much
# is left in the emptiest column, within these bounds.
_ERROR_LEFT, _PASSES = 0.01, (3, 20)
# A row is filled from a fit to the other folds, or it would confirm its own earlier draws.
_FOLDS = 3
# The conditional means need only be right to well within the noise that is added to them.
_TOLERANCE, _MAX_STEPS = 1e-2, 30


def check_histories(missing: Array, names: Any) -> None:
    """Refuse the columns that have no variance to measure, and name those with few values."""
    if len(missing) < MIN_ROWS:
        raise ValueError(f"X has NaN and {len(missing)} rows; filling needs at least {MIN_ROWS}.")
    counts = len(missing) - missing.sum(axis=0)
    if np.any(counts < 2):
        raise ValueError(
            f"A variance needs two values, and {_listed(names, counts, counts < 2)} fewer. Leave "
            "out such columns (on the command line, with --ignore)."
        )
    if np.any(short := counts < min(SHORT_HISTORY, len(missing) / 2)):
        caution(
            f"Too few rows to measure well: {_listed(names, counts, short)} under {SHORT_HISTORY} "
            "values. The variance and correlations of such a column are rough guesses. Leave it "
            "out, or wait for more rows."
        )


def fill_missing(X: Array, importance: Array | None) -> Array:
    """Return X with its NaN drawn. Every column needs a value; `importance` weighs the rows."""
    median = np.nanmedian(X, axis=0)
    filled = np.where(np.isnan(X), median, X)
    varying = np.any(filled != median, axis=0)
    if not varying.any():
        raise ValueError(NOTHING_VARIES)
    deviations = np.compress(varying, X - median, axis=1)
    scale = np.nanmedian(np.where(deviations == 0, np.nan, np.abs(deviations)), axis=0)
    rows = _complete(deviations / scale, np.ones(len(X)) if importance is None else importance)
    filled[:, varying] = median[varying] + rows * scale
    return np.where(np.isnan(X), filled, X)


def _complete(rows: Array, importance: Array) -> Array:
    missing = np.isnan(rows)
    if not missing.any():
        return rows
    rng = np.random.default_rng(0)
    rows = np.where(missing, rng.standard_normal(rows.shape), rows)
    distances, folds = np.vecdot(rows, rows), rng.permutation(len(rows)) % _FOLDS
    n_passes = int(np.clip(np.log(_ERROR_LEFT) / np.log(missing.mean(axis=0).max()), *_PASSES))
    for step in range(n_passes):
        progress(f"Filling the missing cells, pass {step + 1} of {n_passes}")
        weights = student_weights(distances, rows)[0]
        sizes = np.sqrt(np.average(weights, weights=importance) / weights)
        for own in (folds == fold for fold in range(_FOLDS)):
            scatter = WeightedScatter.of(rows[~own], (importance * weights)[~own])
            if not len(scatter.eigenvalues):
                continue
            law = scatter.gaussian(scatter.shrunk())
            noise = rng.standard_normal(rows[own].shape) * sizes[own, None]
            rows[own] = _redrawn(law, rows[own], missing[own], noise)
            distances[own] = law.distances(rows[own])
    return rows


def _redrawn(law: FactoredGaussian, rows: Array, missing: Array, noise: Array) -> Array:
    """Draw the missing cells given the others: a free draw, plus the regression on its misses."""
    draws = law.location + law.correlate(noise)
    misses = np.where(missing, 0, rows - draws)
    # At one length, no wild row can use up the tolerance of the others.
    lengths = np.linalg.norm(misses, axis=1, keepdims=True) + np.finfo(float).eps

    def table_of(cells: Array) -> Array:
        table = np.zeros(missing.shape)
        table[missing] = cells
        return table

    def pull(table: Array) -> Array:
        return law.solve(table.T).T[missing]

    size = missing.sum()
    system = LinearOperator((size, size), lambda cells: pull(table_of(cells)), dtype=float)
    cells = cg(system, -pull(misses / lengths), rtol=_TOLERANCE, maxiter=_MAX_STEPS)[0]
    return np.where(missing, draws + lengths * table_of(cells), rows)


def _listed(names: Any, counts: Array, chosen: Array) -> str:
    """Write "columns A (1 row) and 3 more have"."""
    columns = np.flatnonzero(chosen)
    listed = name_some([f"{names[j]} ({count_of(counts[j], 'row')})" for j in columns])
    return f"column {listed} has" if len(columns) == 1 else f"columns {listed} have"
