"""Notice rows that are autocorrelated, and measure how far the dependence reaches.

Take three consecutive rows as a triangle. If the rows are independent, the side from the first to
the last is the longest one time in three, whatever their distribution. In rows sorted by class that
stays so inside each class, and rises only to a half across a boundary. In autocorrelated rows it
tends to 1 as the columns grow, or to 0 if the correlation is negative.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rmtlearn._core.data.blocks import dense, gather, sample_rows
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.prepare.rows import squared_norms
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix

# The most cells looked at, and the fewest rows that can show a dependence.
_CELLS, _MIN_ROWS = 100_000, 20
# Sorted classes of five rows move the share of long outer sides this far from a third.
_CLASSES = 1 / 15
# Chance moves it by 0.47/√n. Three times that is allowed.
_CHANCE = 1.4
# Rows are far enough apart once the share stays this near to a third.
_SETTLED = 0.1
# The directions that may be factors, and the relative difference that is only rounding.
_STRONG, _TIED = 8, 1e-9
# The reach is at most this share of the rows, so that some are always left to compare with.
_LONGEST = 0.1


@dataclass(frozen=True)
class Dependence:
    """The autocorrelation of `n_rows` rows from lag 0, pooled over the columns.

    Rows that are `reach` apart, or more, are nearly independent.
    """

    n_rows: int
    autocorrelation: Array
    reach: int

    @property
    def effective_rows(self) -> float:
        """How many independent rows would give a covariance as precise: n/Σρ² (Bartlett, 1935)."""
        return float(self.n_rows / (2 * self.autocorrelation @ self.autocorrelation - 1))

    @property
    def row_variances(self) -> Array:
        """The eigenvalues of the rows' correlation matrix: the noise's power at each frequency."""
        power = np.maximum(2 * np.fft.fft(self.autocorrelation, self.n_rows).real - 1, 0)
        return power / power.mean()

    def runs(self, count: int) -> Iterator[tuple[slice, slice]]:
        """Cut the rows into runs. Yield each, and the longer run that must be left out with it."""
        edges = np.unique(np.linspace(0, self.n_rows, count + 1).astype(int)).tolist()
        for start, stop in pairwise(edges):
            margin = self.reach - 1
            yield slice(start, stop), slice(max(start - margin, 0), min(stop + margin, self.n_rows))

    def __str__(self) -> str:
        return (
            f"Consecutive rows are correlated ({self.autocorrelation[1]:.2f}), as in a time series "
            f"or a filtered signal: these {self.n_rows:,} are worth at most about "
            f"{self.effective_rows:,.0f} independent rows."
        )


def find_dependence(X: Matrix) -> Dependence | None:
    """Return how the rows depend on those before, or None if they show no sign of it.

    Only the first rows are looked at. Rows that are merely sorted, by class or by a column, or that
    take their classes in turn, are not dependent.
    """
    if X.shape[0] < _MIN_ROWS:
        return None
    rows = _first_rows(X)
    strong = rows @ _strong_directions(rows)
    sides = _sides(rows)
    # A strong factor would hide the noise under it, so the test is also made without such.
    signs = np.abs([_excess(*sides), _excess(*map(np.subtract, sides, _sides(strong)))])
    if signs.max() < _CLASSES + _CHANCE / np.sqrt(len(rows)):
        return None
    squared = squared_distances(rows) - signs.argmax() * squared_distances(strong)
    variogram = np.array([np.median(squared.diagonal(lag)) for lag in range(len(rows) // 2)])
    # Classes taken in turn bring the distance at lag 1 back, or a smaller one, at a later lag.
    if variogram[2:].min() <= variogram[1] <= (1 + _CLASSES) * variogram[2:].max():
        return None
    longest = int(_LONGEST * len(rows))
    lags = range(1, 2 * longest + 1)
    gaps = np.abs([_excess(squared.diagonal(lag), squared.diagonal(2 * lag)) for lag in lags])
    reach = next((s for s in range(2, longest) if gaps[s - 1 : 2 * s].mean() < _SETTLED), longest)
    autocorrelation = 1 - variogram[:reach] / variogram[reach : 2 * reach + 1].mean()
    reach = reach if reach < longest else int(_LONGEST * X.shape[0])
    return Dependence(X.shape[0], np.clip(autocorrelation, -1, 1), reach)


def _first_rows(X: Matrix) -> Array:
    """The first rows, standardized, without the columns that never turn."""
    rows = X[:TESTED_ROWS]
    if X.shape[1] > (most := _CELLS // rows.shape[0]):
        rows = rows[:, sample_rows(X.shape[1], most, np.random.default_rng(0))]
    rows = dense(gather(rows), np.result_type(rows.dtype, float))
    if np.iscomplexobj(rows):
        rows = np.hstack([rows.real, rows.imag])
    turns = (rows[1:] > rows[:-1]).any(axis=0) & (rows[1:] < rows[:-1]).any(axis=0)
    rows = np.compress(turns, rows, axis=1)
    rows -= rows.mean(axis=0)
    rows /= np.sqrt(squared_norms(rows.T))
    return rows


def _strong_directions(rows: Array) -> Array:
    """An orthonormal basis near the leading principal axes, by one step of the power method."""
    count = min(_STRONG, min(rows.shape) // 4)
    return np.linalg.qr(
        rows.T @ (rows @ np.random.default_rng(0).standard_normal((rows.shape[1], count)))
    )[0]


def _sides(rows: Array) -> list[Array]:
    """The squared distances between rows that are one apart, and between those two apart."""
    lengths = squared_norms(rows)
    return [lengths[k:] + lengths[:-k] - 2 * np.vecdot(rows[k:], rows[:-k]) for k in (1, 2)]


def _excess(sides: Array, outer: Array) -> float:
    """How far above a third is the share of triangles whose outer side is longest; ties abstain."""
    first, second = sides[: len(outer)], sides[-len(outer) :]
    inner = np.maximum(first, second)
    is_tied = np.minimum(np.abs(outer - inner), np.abs(first - second)) <= _TIED * sides.mean()
    return float(np.mean(np.where(is_tied, 0, (outer > inner) - 1 / 3)))
