"""Row maps for dense rows whose columns are in an order, such as spectra and signals."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from rmtlearn._core.typing import Array

# A whole row is summed up by this many quantiles, a half by half as many, and so on down to four.
_N_QUANTILES, _MIN_QUANTILES = 32, 4


@dataclass(frozen=True)
class Slopes:
    """The least-squares slope over each run of 2·reach + 1 columns (Savitzky and Golay)."""

    reach: int

    def __call__(self, block: Array) -> Array:
        steps = np.arange(-self.reach, self.reach + 1.0)
        return ndimage.correlate1d(block, steps / (steps @ steps))[:, self.reach : -self.reach]


@dataclass(frozen=True)
class Amplitudes:
    """The size of each Fourier coefficient of a row, which a shift along the row leaves alone."""

    def __call__(self, block: Array) -> Array:
        return np.abs(np.fft.rfft(block))


@dataclass(frozen=True)
class Quantiles:
    """Quantiles of a row and of its first and second differences.

    They are taken over the whole row, then its halves, and so on, for `n_halvings` more levels
    (Dempster, Schmidt and Webb 2024).
    """

    n_halvings: int

    def __call__(self, block: Array) -> Array:
        return np.hstack(
            [
                _quantiles(part, max(_N_QUANTILES >> level, _MIN_QUANTILES))
                for series in (block, np.diff(block), np.diff(block, 2))
                for level in range(self.n_halvings + 1)
                for part in np.array_split(series, 2**level, axis=1)
            ]
        )


def _quantiles(part: Array, count: int) -> Array:
    return np.sort(part)[:, np.linspace(0, part.shape[1] - 1, count).round().astype(int)]
