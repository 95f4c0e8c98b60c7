"""The reasons to doubt a decomposition."""

import numpy as np

from rmtlearn._core.linalg.scaled_table import ScaledTable
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.decomposition._noise import NoiseFit

# A row and a column that each hold this share of all variance share a cell with most of it.
_GROSS_SHARE = 0.8
# In a smaller table a dominant cell, or a repeated row, can be chance.
_MIN_SIDE = 20
# Below this, over three tenths of what looks like noise could as well be weak signal.
_CLEAR_FLOOR = 0.7
# A drop by this factor, onto enough eigenvalues that spread by less, may be the edge of the noise.
_SHARP_DROP, _MIN_BELOW_DROP = 5, 3


def check_fit(plain: ScaledTable, fit: NoiseFit, fingerprints: Array) -> None:
    """Warn of a gross cell, of repeated rows, and of data with no noise at all."""
    rows, columns = plain.row_squares, plain.column_squares
    large = min(plain.n, plain.p) >= _MIN_SIDE
    if large and min(rows.max(), columns.max()) > _GROSS_SHARE * rows.sum():
        caution(
            f"One cell, in row {rows.argmax()} and column {columns.argmax()} (counting from 0), "
            "holds most of the table's variance, and spoils the result for its column. Correct "
            "it, or remove its row."
        )
    if large and (repeats := len(fingerprints) - len(np.unique(fingerprints))):
        caution(
            f"The table has {count_of(repeats, 'exact copy', 'exact copies')} of other rows, and "
            "a copy looks like structure. If they are not separate samples, remove them."
        )
    if not fit.variance_is_known and (count := _late_gap(plain.eigenvalues)):
        caution(
            f"The eigenvalues drop sharply after the first {count:,}, but at most half of them can "
            "be counted, since the rest must show the noise. If those below the drop are the "
            f"noise, give noise_variance={plain.eigenvalues[count:].mean():.2g} (--noise-variance)."
        )
    if fit.name == "none":
        caution(
            f"The table has rank {fit.test.rank} exactly, so there is no noise to test against or "
            "remove. If it should be noisy, look for repeated or derived rows and columns."
        )


def _late_gap(values: Array) -> int:
    """How many eigenvalues lie above a sharp drop in the lower half, or 0 if there is none."""
    counts = np.arange(len(values) // 2 + 1, len(values) - _MIN_BELOW_DROP + 1)
    below = values[counts]
    sharp = (values[counts - 1] > _SHARP_DROP * below) & (below < _SHARP_DROP * values[-1])
    return int(counts[sharp].max(initial=0))


def doubt_about_denoising(fit: NoiseFit) -> str:
    """The warning that `denoise` should give, or "" if the level of the noise is clear.

    It is never clear with both scales and weak structure: a column's own detail then looks exactly
    like more noise.
    """
    floor = fit.floor
    if fit.name != "correlated" or (floor.clarity >= _CLEAR_FLOOR and not fit.equalized):
        return ""
    assumed = (
        f"Its variance was taken to be {floor.variance:.3g}; if it is under half of that, "
        "denoising loses more than it gains."
        if floor.variance
        else f"Its variance may be anything under {floor.upper:.3g}, so no component was shrunk."
    )
    return (
        f"The noise is hard to tell from fine detail. {assumed} If you know the variance, give it "
        "(noise_variance, or --noise-variance)."
    )
