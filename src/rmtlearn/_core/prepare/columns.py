"""Row maps that treat every column on its own: choose some, tame wild cells, or take ranks."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.typing import Array, Matrix

# Ranks are interpolated between this many quantiles, which puts them within 3% of the exact ones.
_N_QUANTILES = 17


@dataclass(frozen=True)
class Select:
    """The given columns, as a dense block."""

    columns: Array

    def __call__(self, block: Matrix) -> Array:
        return dense(block[:, self.columns])


@dataclass(frozen=True)
class SoftClip:
    """x / √(1 + (x / limit)²): small cells stay nearly as they are, and none passes ±limit."""

    limit: float

    def __call__(self, block: Array) -> Array:
        return block / np.sqrt(1 + np.square(block / self.limit))


@dataclass(frozen=True)
class Ranks:
    """Each cell's place among the fitted cells of its column, from −½ to ½; ties get the middle.

    It is the mean of ramps, one between each two quantiles, given by their `middles` and `slopes`.
    """

    middles: Array
    slopes: Array

    @classmethod
    def of(cls, sample: Array) -> "Ranks":
        places = np.linspace(0, len(sample) - 1, _N_QUANTILES).round().astype(int)
        quantiles = np.sort(sample, axis=0)[places]
        # Between tied quantiles the ramp is a step, though not one that rounding could trip over.
        least = 1e-13 * np.abs(quantiles[1:]) + np.sqrt(np.finfo(float).tiny)
        widths = np.diff(quantiles, axis=0)
        slopes = (quantiles[0] < quantiles[-1]) / np.maximum(widths, least)
        return cls(quantiles[:-1] + widths / 2, slopes)

    def __call__(self, block: Array) -> Array:
        ranks = np.zeros(block.shape)
        for middle, slope in zip(self.middles, self.slopes, strict=True):
            ramp = (block - middle) * slope
            ranks += np.clip(ramp, -0.5, 0.5, out=ramp)
        return ranks / len(self.middles)
