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


def by_name(frame: Any, names: Array | None) -> tuple[Any, Array]:
    """Return the columns `names` of the frame, and the places of those it lacks, which are empty.

    Columns that have no names, then or now, go by position.
    """
    given = frame.columns
    if names is None or given.inferred_type != "string" or np.array_equal(given, names):
        return frame, np.empty(0, int)
    wanted = frame.loc[:, given.isin(names)]
    if len(repeated := wanted.columns[wanted.columns.duplicated()]) or len(set(names)) < len(names):
        raise ValueError(f"Columns cannot be matched by name: {list_of(repeated)} is repeated.")
    return wanted.reindex(columns=names), np.flatnonzero(wanted.columns.get_indexer(names) < 0)


def find_categories(frame: Any) -> tuple[Category, ...]:
    """The categorical columns, and those of text that is not all numbers."""
    found = []
    for column in _places_of_objects(frame):
        cells = frame.iloc[:, column]
        if cells.dtype.name != "category":
            if _numbers(cells) is not None:
                continue
            _caution_if_measurement(cells)
        counts = _as_text(cells).value_counts().sort_index()
        common = counts[counts >= MIN_LEVEL_ROWS].nlargest(_MAX_LEVELS)
        rare_share = 1 - common.sum() / counts.sum() if len(counts) else 1
        found.append(Category(column, tuple(sorted(common.index)), float(rare_share)))
    return tuple(found)


def coded(frame: Any, categories: Sequence[Category]) -> Any:
    """The frame with codes for its categories, and NaN for every kind of empty cell."""
    import pandas as pd

    levels = {one.column: pd.Index(one.levels) for one in categories}
    places = sorted(levels.keys() | _places_of_objects(frame))
    if not places or places[-1] >= frame.shape[1]:  # a wrong width is reported by the caller
        return frame
    matrix = np.empty(frame.shape)
    plain = np.setdiff1d(np.arange(frame.shape[1]), places)
    matrix[:, plain] = frame.iloc[:, plain].to_numpy(float)
    for column in places:
        cells = frame.iloc[:, column]
        if column in levels:
            matrix[:, column] = np.nan
            matrix[cells.notna().to_numpy(), column] = levels[column].get_indexer(_as_text(cells))
        elif (numbers := _numbers(cells)) is not None:
            matrix[:, column] = numbers
        else:
            raise ValueError(
                f"Column {cells.name!r} held numbers in the fit, but has {_words(cells).iloc[0]!r}."
            )
    return pd.DataFrame(matrix, columns=frame.columns, copy=False)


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


def _numbers(cells: Any) -> Array | None:
    try:
        return cells.astype(object).where(cells.notna(), np.nan).to_numpy(float)
    except (ValueError, TypeError):
        return None


def _as_text(cells: Any) -> Any:
    """The cells that are not empty. 1 and 1.0 are one level, since a gap makes integers floats."""
    present = cells.dropna().astype(object)
    return present.map(lambda v: str(int(v) if isinstance(v, float) and v.is_integer() else v))


def _words(cells: Any) -> Any:
    import pandas as pd

    text = _as_text(cells)
    return text[pd.to_numeric(text, errors="coerce").isna()]


def _caution_if_measurement(cells: Any) -> None:
    words = _words(cells)
    if 0 < len(words) < (1 - _MOSTLY_NUMBERS) * cells.count():
        caution(
            f"Column {cells.name!r} is mostly numbers, but was taken as categories because of "
            f"{words.iloc[0]!r}. If that stands for a missing value, make it NaN."
        )
