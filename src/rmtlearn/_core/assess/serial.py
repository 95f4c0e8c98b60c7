"""Rows that depend on their neighbors, as in a time series: leaving out one at a time flatters."""

import operator

import numpy as np

from rmtlearn._core.data.blocks import dense, reduce_rows
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array, Matrix

# Consecutive residuals are called correlated above this value, and four standard errors.
_CORRELATED = 0.25
# Leaving out a thirtieth of independent rows raises the squared error by a few percent at most.
_N_RUNS, _FLATTERY = 30, 1.2
# A column that changes less often than this marks periods, and is not what was swept.
_SWEEP_STEPS = 10


def consecutive_runs(n_rows: int) -> Array:
    """Groups of consecutive rows, numbered from 0."""
    return np.arange(n_rows) * min(_N_RUNS, n_rows) // n_rows


def is_sorted(targets: Array) -> bool:
    """Whether the rows are in the order of their first target, which alone correlates residuals."""
    steps = np.diff(targets[:, 0])
    return not steps.min() < 0 < steps.max()


def needs_runs(X: Matrix, targets: Array, alone: Array, in_runs: Array) -> bool:
    """Whether to leave rows out in runs, given the predictions made each way; warns if so.

    A flexible model interpolates a row from its neighbors, which hides their correlation from the
    leave-one-out residuals. It shows once the neighbors are left out too.
    """
    correlation = _correlation(targets - in_runs)
    flattered = np.square(targets - in_runs).sum() > _FLATTERY * np.square(targets - alone).sum()
    if not correlation or not flattered or is_sorted(targets) or _is_sweep(X):
        return False
    caution(
        f"The errors of consecutive rows are correlated ({correlation:.2f}), as in a time series "
        "or repeated measurements, so runs of consecutive rows were left out together. The error "
        "can still be higher on later rows. Use `groups` if you know which rows are linked."
    )
    return True


def caution_if_serial(residuals: Array) -> None:
    """Warn if the left-out residuals (n, k) of consecutive rows go together."""
    if correlation := _correlation(residuals):
        caution(
            f"The errors of consecutive rows are correlated ({correlation:.2f}), as in a time "
            "series or repeated measurements, so the predicted error is probably too low. Use "
            "`groups` to keep each subject, or each stretch of time, together."
        )


def _is_sweep(X: Matrix) -> bool:
    """Whether the rows are in the order of a feature, so that a run left out is a hole in X."""
    rises, falls = reduce_rows(_count_steps, operator.add, X)
    return bool(np.any((np.minimum(rises, falls) == 0) & (rises + falls >= _SWEEP_STEPS)))


def _count_steps(block: Matrix) -> Array:
    steps = np.diff(dense(block), axis=0)
    return np.array([np.sum(steps > 0, axis=0), np.sum(steps < 0, axis=0)])


def _correlation(residuals: Array) -> float:
    """The correlation of consecutive rows, or 0 if it is too weak to matter or to be sure of."""
    centered = residuals - residuals.mean(axis=0)
    correlation = float(np.vdot(centered[1:], centered[:-1]) / (np.vdot(centered, centered) or 1))
    return correlation if correlation > max(_CORRELATED, 4 / np.sqrt(len(residuals))) else 0.0
