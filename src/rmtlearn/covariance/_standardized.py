"""Center and scale the columns in a way that a few wild rows cannot sway."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.covariance._hazards import MIN_ROWS, NOTHING_VARIES
from rmtlearn.covariance._reweighting import gross_cut

# Arrays as large as the data that are alive at once.
_WORKING_COPIES = 6
# A column whose mean square is this many times its median square is mostly one value.
_SPIKY = 10
# If more than this share of the columns are so, as in images and counts, scaling would do harm.
_SPIKY_SHARE = 0.1
# Row sizes and column variances are estimated in turn; more rounds change nothing visible.
_SCALE_ROUNDS = 3
# A row's size is measured as if it had this many more cells of the usual size.
_PRIOR_CELLS = 4


@dataclass(frozen=True)
class Standardized:
    """The columns that vary, less their median and over their robust scale.

    `scale` is 0 for a constant column.
    """

    rows: Array
    median: Array
    scale: Array

    @classmethod
    def of(cls, X: Matrix, *, center: bool, scale: bool) -> "Standardized":
        if X.shape[0] < MIN_ROWS:
            raise ValueError(f"X has {X.shape[0]} distinct rows; at least {MIN_ROWS} are needed.")
        require_room(*X.shape)
        rows = dense(X, np.result_type(X.dtype, float))
        median = np.median(rows.real, axis=0) if center else np.zeros(X.shape[1])
        if center and np.iscomplexobj(rows):
            median = median + 1j * np.median(rows.imag, axis=0)
        scales = np.any(rows != median, axis=0).astype(float)
        if not scales.any():
            raise ValueError(NOTHING_VARIES)
        rows = np.compress(scales, rows - median, axis=1)
        if scale:
            scales[scales > 0] = _robust_scales(rows)
            rows /= scales[scales > 0]
        return cls(rows, median, scales)


def require_room(n_samples: int, n_features: int) -> None:
    """Refuse more rows than a robust fit can hold in memory."""
    job = f"A robust fit to {n_samples:,} rows of {n_features:,} columns"
    require_memory(8 * _WORKING_COPIES * n_samples * n_features, job, "Use fewer of either.")


def _robust_scales(rows: Array) -> Array:
    """The columns' relative scales, unmoved by large rows, and drawn together as noise warrants.

    `rows` are centered on their median, and every column varies.
    """
    squares = np.abs(rows) ** 2
    variances = np.median(squares, axis=0)
    variances = np.where(variances > 0, variances, squares.mean(axis=0))
    for _ in range(_SCALE_ROUNDS):
        sizes = squares @ (1 / variances)
        sizes += _PRIOR_CELLS * np.median(sizes[sizes > 0]) / rows.shape[1]
        evened = squares / sizes[:, None]
        # A cell that holds most of a gross row is a slip, not a sign of its column's scale.
        slips = (sizes > gross_cut(sizes))[:, None] & (evened > variances / 2)
        evened = np.where(slips, variances / rows.shape[1], evened)
        variances = evened.mean(axis=0)
    if np.mean(variances > _SPIKY * np.median(evened, axis=0)) > _SPIKY_SHARE:
        # Only a column that dwarfs the others, being in other units, is brought back among them.
        return np.sqrt(np.maximum(variances / (_SPIKY * np.median(variances)), 1))
    logs = np.log(variances) - np.log(variances).mean()
    noise = np.var(evened / variances, axis=0) / len(rows) + np.finfo(float).eps
    # The spread counts only where it passes that of the noise by a standard error.
    signal = max(logs.var() - noise.mean() * (1 + np.sqrt(2 / len(logs))), 0)
    return np.exp(logs * signal / (signal + noise) / 2)
