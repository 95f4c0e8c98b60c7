"""The ways to compare rows that the blend tries beside those of the least-squares SVM."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.prepare.columns import Ranks, Select, SoftClip
from rmtlearn._core.prepare.curves import Amplitudes, Quantiles, Slopes
from rmtlearn._core.prepare.maps import Chain, Rescale, RowMap, SignedRoot
from rmtlearn._core.typing import Array

# In standard deviations.
_CLIP = 6
# Ranks take many passes over the cells, and gain nothing on tables wider than this.
_MAX_RANKED_COLUMNS = 2000
# Columns are in an order if some lag up to this one has less than this share of the usual distance.
_MAX_LAG, _NEARNESS, _MIN_ORDERED_COLUMNS = 4, 0.6, 24
_SLOPE_REACH, _N_HALVINGS = 3, 4

WORDS = {
    "clipped": "standardized columns with wild cells tamed",
    "ranks": "the ranks within each column",
    "slope": "the slopes along the ordered columns",
    "scaled-slope": "the standardized slopes along the ordered columns",
    "curvature": "the curvature along the ordered columns",
    "spectrum": "a row's Fourier amplitudes",
    "quantiles": "the quantiles of a row and of its differences",
    "local-quantiles": "the quantiles of stretches of a row and of its differences",
}

ColumnView = Callable[[Array, Array | float], RowMap]


def clipped(sample: Array, least_spreads: Array | float = 0.0) -> RowMap:
    """Standardized columns, with wild cells tamed."""
    mean = sample.mean(axis=0)
    spreads = np.maximum(sample.std(axis=0), least_spreads)
    varies = sample.max(axis=0) > sample.min(axis=0)
    return Chain.of(Rescale(mean, 1 / np.where(varies, spreads, np.inf)), SoftClip(_CLIP))


def ranked(sample: Array, least_spreads: Array | float = 0.0) -> RowMap:
    """Ranks within each column, which have no use for a spread."""
    return Ranks.of(sample)


@dataclass(frozen=True)
class Mapped:
    """A row map, and the `rows` that it makes of the table it was fitted on."""

    steps: tuple[RowMap, ...]
    rows: Array

    def then(self, step: RowMap) -> "Mapped":
        return Mapped((*self.steps, step), step(self.rows))

    def fitted(self, build: Callable[[Array], RowMap]) -> "Mapped":
        return self.then(build(self.rows))


def table_views(table: FitData) -> Iterator[tuple[str, Mapped, tuple[str, ...]]]:
    """Yield each view that suits a dense table, with the kinds of kernel to try on it."""
    plain, is_number = Mapped((), table.X), table.least_spreads == 0
    standard = plain.then(clipped(table.X, table.least_spreads))
    yield "clipped", standard, ("matern",)
    if table.X.shape[1] <= _MAX_RANKED_COLUMNS:
        yield "ranks", plain.fitted(ranked), ("matern",)
    curves = plain if np.all(is_number) else plain.then(Select(np.flatnonzero(is_number)))
    if not _is_ordered(curves.rows, standard.rows[:, is_number]):
        return
    slopes = curves.then(Slopes(_SLOPE_REACH))
    yield "slope", slopes.fitted(_centered), ("linear", "matern")
    yield "scaled-slope", slopes.fitted(clipped), ("matern",)
    yield "curvature", slopes.then(Slopes(_SLOPE_REACH)).fitted(_centered), ("linear",)
    yield "spectrum", curves.then(Amplitudes()).then(SignedRoot()).fitted(_centered), ("matern",)
    yield "quantiles", curves.then(Quantiles(0)).fitted(ranked), ("matern",)
    yield "local-quantiles", curves.then(Quantiles(_N_HALVINGS)).fitted(ranked), ("matern",)


def _centered(sample: Array) -> RowMap:
    mean = sample.mean(axis=0)
    return Rescale(mean, 1 / (np.abs(sample - mean).max() or 1))


def _is_ordered(numbers: Array, cells: Array) -> bool:
    """Whether near columns are much more alike than others, as along a spectrum or a signal.

    `cells` are the same `numbers`, standardized.
    """
    if numbers.shape[1] < _MIN_ORDERED_COLUMNS or 2 * np.count_nonzero(numbers) < numbers.size:
        return False
    usual = 2 * cells.var(axis=1).mean()  # between two columns drawn at random
    near = min(np.square(cells[:, lag:] - cells[:, :-lag]).mean() for lag in range(1, _MAX_LAG + 1))
    return near < _NEARNESS * usual
