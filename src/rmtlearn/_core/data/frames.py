"""pandas and polars frames as matrices: columns matched by name, and categories as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import list_of
from rmtlearn._core.typing import Array, Matrix

UNSEEN = -1
# A level of one row can teach nothing about another row. The cap bounds the width for ids and text.
MIN_LEVEL_ROWS, _MAX_LEVELS = 2, 100
# Text with this share of numbers is more likely a measurement with a few remarks.
_MOSTLY_NUMBERS = 0.8


@dataclass(frozen=True)
class Category:
    """A column of text or categories. A cell's code is its place in `levels`, or `UNSEEN`.

    `rare_share` is the share of the fitted cells whose level was too rare to be kept.
    """

    column: int
    levels: tuple[str, ...]
    rare_share: float


def as_frame(X: Matrix) -> Any:
    """X as a pandas frame if it is any kind of frame, or else None."""
    if not hasattr(X, "columns"):
        return None
    return X.to_pandas() if hasattr(X, "to_pandas") else X if hasattr(X, "iloc") else None


def column_numbers(X: Matrix) -> Array | None:
    """A frame's column labels if they are distinct numbers, such as gene ids or wavelengths."""
    labels: Any = X.columns if hasattr(X, "iloc") and X.ndim == 2 else None
    if labels is None or labels.dtype.kind not in "iuf" or not labels.is_unique:
        return None
    return labels.to_numpy()


def by_name(frame: Any, estimator: Any) -> tuple[Any, Array]:
    """Return the frame with the fitted columns, and the places of those it lacks, which are empty.

    Columns that have no names, then or now, go by position.
    """
    given, names = frame.columns, getattr(estimator, "feature_names_in_", None)
    if names is None:
        return _by_number(frame, getattr(estimator, "_column_numbers", None)), np.empty(0, int)
    if given.inferred_type != "string" or np.array_equal(given, names):
        return frame, np.empty(0, int)
    wanted = frame.loc[:, given.isin(names)]
    if len(repeated := wanted.columns[wanted.columns.duplicated()]) or len(set(names)) < len(names):
        raise ValueError(f"Columns cannot be matched by name: {list_of(repeated)} is repeated.")
    return wanted.reindex(columns=names), np.flatnonzero(wanted.columns.get_indexer(names) < 0)


def caution_if_reordered(X: Matrix, **aligned: Any) -> None:
    """Warn about a pandas argument that has the ids of X's rows in another order."""
    if not hasattr(X, "iloc") or not X.index.is_unique:
        return
    for name, values in aligned.items():
        ids = values.index if hasattr(values, "iloc") else X.index
        if not ids.equals(X.index) and len(ids) == len(X) and X.index.isin(ids).all():
            caution(
                f"{name} has the index of X in another order, and rows are matched by position. "
                f"To match them by index, pass {name}.loc[X.index]."
            )


def time_order(X: Matrix) -> Array | None:
    """The rows from the oldest on, if X's index has dates in another order."""
    index = X.index if hasattr(X, "iloc") else None
    if index is None or index.inferred_type not in ("datetime64", "datetime", "date", "period"):
        return None
    return None if index.is_monotonic_increasing else index.argsort(kind="stable")


def find_categories(frame: Any) -> tuple[Category, ...]:
    """The categorical columns, and those of text that is not all numbers.

    A column with no value counts as a category with no levels, so it may hold anything later.
    """
    found, empty = [], np.flatnonzero(frame.iloc[:1].isna().to_numpy())
    empty = empty[frame.iloc[:, empty].isna().all().to_numpy()]
    for column in sorted({*_places_of_objects(frame), *empty.tolist()}):
        cells = _Cells.of(series := frame.iloc[:, column])
        if series.dtype.name != "category" and len(cells.values):
            if cells.numbers() is not None:
                continue
            _caution_if_measurement(frame.columns[column], cells)
        texts, places = np.unique(cells.texts, return_inverse=True)
        counts = np.bincount(places, cells.counts, len(texts))
        common = np.sort(np.argsort(-counts, kind="stable")[:_MAX_LEVELS])
        common = common[counts[common] >= MIN_LEVEL_ROWS]
        rare_share = 1 - counts[common].sum() / counts.sum() if len(counts) else 1
        found.append(Category(column, tuple(texts[common]), float(rare_share)))
    return tuple(found)


def coded(frame: Any, categories: Sequence[Category]) -> Any:
    """The frame with codes for its categories, and NaN for every kind of empty cell."""
    import pandas as pd

    levels = {one.column: one.levels for one in categories}
    places = sorted(levels.keys() | _places_of_objects(frame))
    if not places or places[-1] >= frame.shape[1]:  # a wrong width is reported by the caller
        return frame
    matrix = np.empty(frame.shape)
    plain = np.setdiff1d(np.arange(frame.shape[1]), places)
    matrix[:, plain] = frame.iloc[:, plain].to_numpy(float)
    for column in places:
        cells = _Cells.of(frame.iloc[:, column])
        values = cells.codes(levels[column]) if column in levels else cells.numbers()
        if values is None:
            raise ValueError(
                f"Column {frame.columns[column]!r} held numbers in the fit, but has "
                f"{cells.texts[cells.are_words][0]!r}."
            )
        matrix[:, column] = np.append(values, np.nan)[cells.places]
    return pd.DataFrame(matrix, columns=frame.columns, copy=False)


def _by_number(frame: Any, fitted: Array | None) -> Any:
    """To scikit-learn numbers are no names, and it would take such columns in any order."""
    given = column_numbers(frame)
    if fitted is None or given is None or len(given) != len(fitted):
        return frame
    if not len(others := np.setdiff1d(given, fitted)):
        return frame if np.array_equal(given, fitted) else frame[fitted]
    if not np.array_equal(given, np.arange(len(given))):
        caution(
            f"The fit had no column labeled {list_of(others)}, so the columns were matched by "
            "position. If the labels are names, make them text: X.rename(columns=str)."
        )
    return frame


def _places_of_objects(frame: Any) -> list[int]:
    """The columns that are not plain NumPy numbers."""
    types = frame.dtypes.to_numpy()
    special = {t for t in set(types) if not (isinstance(t, np.dtype) and t.kind in "biufc")}
    places = [place for place, one in enumerate(types) if one in special] if special else []
    if dates := [frame.columns[place] for place in places if types[place].kind in "mM"]:
        raise ValueError(
            f"Column {list_of(dates)} holds dates or durations. Turn it into numbers, such as the "
            "month or an age in days, or drop it."
        )
    return places


@dataclass(frozen=True)
class _Cells:
    """A column as its distinct values, and each cell's place among them: −1 if it is empty."""

    places: Array
    values: Array

    @classmethod
    def of(cls, series: Any) -> "_Cells":
        try:
            places, values = series.factorize()
        except TypeError:
            raise ValueError(
                f"Column {series.name!r} holds lists; give each entry a column."
            ) from None
        return cls(places, values.to_numpy(object))

    @property
    def counts(self) -> Array:
        return np.bincount(self.places[self.places >= 0], minlength=len(self.values))

    @property
    def texts(self) -> Array:
        """1 and 1.0 are one level, since a gap makes integers floats."""
        whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in self.values)
        return np.array(list(map(str, whole)), dtype=object)

    @property
    def are_words(self) -> Array:
        import pandas as pd

        return np.isnan(pd.to_numeric(self.texts, errors="coerce").astype(float))

    def numbers(self) -> Array | None:
        try:
            return self.values.astype(float)
        except (ValueError, TypeError):
            return None

    def codes(self, levels: Sequence[str]) -> Array:
        known = {level: code for code, level in enumerate(levels)}
        return np.array([known.get(text, UNSEEN) for text in self.texts])


def _caution_if_measurement(name: str, cells: _Cells) -> None:
    are_words, counts = cells.are_words, cells.counts
    if 0 < counts[are_words].sum() < (1 - _MOSTLY_NUMBERS) * counts.sum():
        caution(
            f"Column {name!r} is mostly numbers, but was taken as categories because of "
            f"{cells.texts[are_words][0]!r}. If that stands for a missing value, make it NaN."
        )
