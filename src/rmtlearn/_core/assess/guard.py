"""Notice new rows that are unlike the fitted ones, for which the predicted error does not hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import dense, is_lazy, map_rows, sample_rows, take_rows
from rmtlearn._core.data.frames import UNSEEN, Category
from rmtlearn._core.prepare.encode import Encode, has_gaps
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of, list_of
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix

UNLIKE = "The new rows are unlike the fitted ones."

# The names of all columns, which are built only if one must be told.
_Names = Callable[[], Array]

# A batch is examined in this many rows drawn at random, and at most as many that look extreme.
_EXAMINED_ROWS, _USUAL_SHARE = 32, 0.95
# A fit that takes milliseconds should not spend them here.
_SAMPLED_CELLS = 2**18
# Sparse rows are watched in their fullest columns.
_MAX_SPARSE_COLUMNS = 2000
# The chance that a batch like the fitted rows has any column called out of range.
_SIGNIFICANCE = 0.002
# A row is far out if one cell is this many units outside its range, and this many times as far as
# any fitted cell; or if this share of its cells are a whole unit outside.
_FAR, _FARTHER, _FAR_SHARE = 8, 6, 0.3
# A range of more interquartile ranges than a Gaussian's shows a long tail, and counts as longer.
_GAUSSIAN_RANGE, _MAX_STRETCH = 4, 10
# A batch has shifted if its median column moved by a standard deviation and these standard errors.
_SHIFT_ERRORS = 4
# A column has collapsed if this many rows span less than these shares of its quartiles or range.
_COLLAPSE_ROWS, _SHARE_OF_QUARTILES, _SHARE_OF_RANGE = 20, 0.02, 0.003
# So many rows may have a new level or an empty cell by chance, and not a changed column.
_FEW_ROWS = 5
# Empty columns with less of the model's weight hardly raise its error.
_NOTABLE_WEIGHT = 0.1
# A prediction is wild this many ranges beyond the fitted targets.
_WILD_RANGES = 2


@dataclass(frozen=True)
class Envelope:
    """Where the fitted rows lay in each of `columns`.

    `unit` is a column's range, stretched if it has a long tail, and `far` is the number of units
    outside it from which a cell is wild. A product with `probe` is a random projection of a row in
    the same units, by which a usual row lies within 1 of the mean.
    """

    columns: Array
    n_rows: int
    far: float
    probe: Array
    mean: Array
    spread: Array
    low: Array
    high: Array
    least_range: Array
    unit: Array

    @classmethod
    def of_numbers(cls, X: Matrix) -> "Envelope":
        """For a method that takes its rows as they are."""
        size = int(np.clip(_SAMPLED_CELLS // X.shape[1], _EXAMINED_ROWS, TESTED_ROWS))
        sample = take_rows(X, sample_rows(X.shape[0], size, np.random.default_rng(0)))
        return cls.of(Encode.of(sample), sample)

    @classmethod
    def of(cls, encode: Encode, sample: Matrix) -> "Envelope":
        """From some of the user's rows. Categories and constant columns are not watched."""
        rng, width, columns = np.random.default_rng(0), sample.shape[1], encode.numeric
        sample = sample[rng.permutation(sample.shape[0])[:TESTED_ROWS]]
        sample = encode.fill(sample) if has_gaps(sample) else sample
        if sparse.issparse(sample):
            filled = np.bincount(sample.indices, minlength=width)[columns]
            columns = np.sort(columns[np.argsort(-filled, kind="stable")[:_MAX_SPARSE_COLUMNS]])
        rows = dense(sample if len(columns) == width else sample[:, columns])
        parts = np.split(rows, [max(len(rows) // 4, 1)])
        lows, highs = np.array([[part.min(axis=0), part.max(axis=0)] for part in parts]).swapaxes(
            0, 1
        )
        low, high = lows.min(axis=0), highs.max(axis=0)
        some = np.sort(np.ascontiguousarray(rows[:_EXAMINED_ROWS].T))
        quartiles = some[:, -1 - some.shape[1] // 4] - some[:, some.shape[1] // 4]
        varies, ranges = high > low, np.where(high > low, high - low, 1)
        # How far a quarter of the rows lie outside the others shows what is usual.
        usual = np.maximum(lows[1] - low, high - highs[1]) / _units(highs[1] - lows[1], quartiles)
        unit, far = _units(high - low, quartiles), max(_FAR, _FARTHER * usual.max(initial=0))
        least_range = np.maximum(
            _SHARE_OF_QUARTILES * quartiles, _SHARE_OF_RANGE * (highs - lows).min(axis=0)
        )
        mean, probe = rows.mean(axis=0), np.zeros(width)
        probe[columns] = varies * rng.choice([-1, 1], len(columns)) / unit
        rows -= mean  # they are a copy
        usual_probe = np.quantile(np.abs(rows @ probe[columns]), _USUAL_SHARE)
        rows /= ranges  # so that their squares cannot overflow
        spread = ranges * np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        kept = np.array([mean, spread, low, high, least_range, unit])[:, varies]
        return cls(columns[varies], len(rows), float(far), probe / (usual_probe or 1), *kept)

    def findings(self, X: Matrix, names: _Names, given: Matrix = None) -> list[str]:
        """What sets the rows of X apart, in words.

        `given` is X as the user had it. Without it, only the batch as a whole is judged.
        """
        n = X.shape[0]
        if not len(self.columns) or is_lazy(X):
            return []
        drawn = extreme = np.arange(n)
        if n > _EXAMINED_ROWS:
            drawn = np.random.default_rng(0).choice(n, _EXAMINED_ROWS, replace=False)
        rows = self._watched(X, drawn)
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        if (whole := self._of_batch(rows, low, high, names)) or given is None:
            return whole
        if extreme is not drawn:
            oddness = self._oddness(X)
            extreme = np.argpartition(-oddness, _EXAMINED_ROWS)[:_EXAMINED_ROWS]
            rows = self._watched(X, extreme := extreme[oddness[extreme] >= min(oddness.max(), 1)])
            low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        if not np.any(np.maximum(self.low - low, high - self.high) > self.unit):
            return []
        outside = _outside(rows, self.low, self.high) / self.unit
        widely = np.sum(outside > 1, axis=1) > max(_FAR_SHARE * len(self.columns), 2)
        far = np.flatnonzero(widely | (outside.max(axis=1) > self.far))
        if not len(far):
            return []
        column = names()[self.columns[outside[far].max(axis=0).argmax()]]
        subject = _named_rows(np.sort(extreme[far]), given)
        return [f"{subject} values far outside the fitted range, most of all in {column!r}."]

    def _of_batch(self, rows: Array, low: Array, high: Array, names: _Names) -> list[str]:
        found, ranges = [], self.high - self.low
        far_low, far_high = self.low - ranges, self.high + ranges
        suspects = np.flatnonzero((low < far_low) | (high > far_high))
        if len(suspects):
            counts = np.sum(
                _outside(rows[:, suspects], far_low[suspects], far_high[suspects]) > 0, 0
            )
            if len(beyond := suspects[counts >= self._too_many_outside(len(rows))]):
                found.append(f"{self._named(beyond, names)} values far outside the fitted range.")
        if len(rows) >= _COLLAPSE_ROWS:
            narrow = np.flatnonzero((high > low) & (high - low < self.least_range))
            narrow = narrow[np.isfinite(rows[:, narrow]).sum(axis=0) >= _COLLAPSE_ROWS]
            if len(narrow):
                found.append(f"{self._named(narrow, names)} a far smaller spread than in the fit.")
        moves = np.abs(rows.mean(axis=0) - self.mean) / self.spread
        if np.isnan(moves).any():
            moves = np.abs(np.nansum(rows - self.mean, axis=0)) / len(rows) / self.spread
        least = max(1, _SHIFT_ERRORS * np.sqrt(1 / len(rows) + 1 / self.n_rows))
        if not found and 2 * len(moved := np.flatnonzero(moves > least)) > len(moves):
            shift = f"shifted, by about {np.median(moves[moved]):.1f} standard deviations."
            found.append(f"{self._named(moved[np.argsort(-moves[moved])], names)} {shift}")
        return found

    def _too_many_outside(self, n_new: int) -> int:
        """If all rows are alike, every order of them is as likely: this holds for any law."""
        left = n_new - np.arange(n_new)
        chances = 2 * len(self.columns) * np.cumprod(left / (self.n_rows + left))
        return 1 + int(np.sum(chances > _SIGNIFICANCE))

    def _oddness(self, X: Matrix) -> Array:
        projections = map_rows(lambda block: block @ self.probe, X)
        if len(gaps := np.flatnonzero(np.isnan(projections))):
            projections[gaps] = map_rows(self._probe_around_gaps, X[gaps])
        return np.abs(projections - self.mean @ self.probe[self.columns])

    def _probe_around_gaps(self, block: Matrix) -> Array:
        rows = dense(block[:, self.columns])
        return np.where(np.isnan(rows), self.mean, rows) @ self.probe[self.columns]

    def _watched(self, X: Matrix, rows: Array) -> Array:
        X = X if len(rows) == X.shape[0] else X[rows]
        return dense(X if len(self.columns) == X.shape[1] else X[:, self.columns])

    def _named(self, places: Array, names: _Names) -> str:
        return _subject("Column", names()[self.columns[places]])


def unseen_levels(X: Array, categories: Sequence[Category], names: _Names) -> list[str]:
    """Name the categories that are mostly of levels which the fit never saw."""
    renamed = [
        one.column
        for one in categories
        if np.sum(X[:, one.column] == UNSEEN) > max((one.rare_share + 0.5) * len(X), _FEW_ROWS)
    ]
    return [f"{_subject('Column', names()[renamed])} mostly new levels."] if renamed else []


def wild_predictions(values: Array, target_range: Array, given: Matrix) -> list[str]:
    """Name the rows predicted far beyond any target, as when columns stop moving together."""
    low, high = target_range
    margin = _WILD_RANGES * (high - low) + 1e-6 * np.abs(high)
    wild = np.flatnonzero(
        _outside(values.reshape(len(values), -1), low - margin, high + margin).any(1)
    )
    return [f"{_named_rows(wild, given)} predictions far beyond any target."] if len(wild) else []


def caution_unlike(
    findings: Sequence[str], void: str = "The predicted error, probabilities and intervals"
) -> None:
    """Warn once for all the findings, if there are any."""
    if findings:
        caution(
            f"{UNLIKE} {' '.join(findings)} {void} do not hold for such rows. Check their units, "
            "logarithms and batch."
        )


def empty_columns(X: Matrix) -> Array:
    """The columns that have no value in a batch of more than a few rows."""
    if X.shape[0] <= _FEW_ROWS or X.dtype.kind != "f":
        return np.empty(0, int)
    suspects = np.flatnonzero(np.isnan(dense(X[:1], X.dtype)))
    return suspects[np.isnan(dense(X[:, suspects])).all(axis=0)] if len(suspects) else suspects


def emptied(names: Array, share: float) -> list[str]:
    """Name the columns that are there but have no value, if they carried weight."""
    text = f"{_subject('Column', names)} no value, and had {share:.0%} of the model's weight."
    return [text] if share > _NOTABLE_WEIGHT else []


def caution_empty_rows(X: Matrix, given: Matrix) -> None:
    """Warn about rows in which every cell is empty."""
    if sparse.issparse(X) or X.dtype.kind != "f":
        return
    suspects = np.flatnonzero(np.isnan(X[:, 0]))
    if len(suspects) and len(empty := suspects[np.isnan(X[suspects]).all(axis=1)]):
        caution(f"{_named_rows(empty, given)} no value at all, so the answer there is a guess.")


def caution_absent(names: Array, share: float) -> None:
    """Warn that columns are absent from the new rows; refuse if they carry most of the weight."""
    lack = f"The new rows lack {count_of(len(names), 'column')} ({list_of(names)})"
    if share > 0.5:
        raise ValueError(
            f"{lack}, with {share:.0%} of the model's weight. Add them, or fit without them."
        )
    caution(
        f"{lack}, with {share:.0%} of the model's weight. Their cells count as missing, so expect "
        "more than the predicted error."
    )


def _named_rows(rows: Array, given: Matrix) -> str:
    return _subject("Row", given.index[rows] if hasattr(given, "iloc") else rows)


def _subject(noun: str, names: Array) -> str:
    return f"{noun} {list_of(names)} has" if len(names) == 1 else f"{noun}s {list_of(names)} have"


def _units(ranges: Array, quartile_ranges: Array) -> Array:
    """A column that is mostly one value has shown little of its range: it gets the median one."""
    typical = np.median(ranges[ranges > 0]) if ranges.any() else 1
    stretch = ranges / (_GAUSSIAN_RANGE * np.where(quartile_ranges > 0, quartile_ranges, np.nan))
    units = ranges * np.maximum(np.fmin(stretch, _MAX_STRETCH), 1)
    return np.where((quartile_ranges > 0) & (ranges > 0), units, np.maximum(units, typical))


def _outside(rows: Array, low: Array, high: Array) -> Array:
    return np.fmax(np.maximum(low - rows, rows - high), 0)
