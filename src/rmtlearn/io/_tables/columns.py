"""Tell the columns that hold measurements from text, dates and indices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rmtlearn._core.data.blocks import dense, gather
from rmtlearn._core.typing import Array
from rmtlearn.io._names import is_id_name, is_label_name, is_unnamed, matching_columns, quoted
from rmtlearn.io._numbers import ANY_NUMBER, NUMBER, WORD, parse_text
from rmtlearn.io._tables.dates import counted_dates, looks_like_date, packed_dates, parse_dates
from rmtlearn.io._tables.grid import Grid

TEXT, DATES, INDEX, ANNOTATION = "text", "dates", "an index or id", "annotations"

# Fewer rows than this may count up, or look like dates, by chance.
_TELLING_ROWS = 8
# A column of numbers and words with more values than this is a measurement with a stray word.
_FEW_LEVELS = 20
# A "time" below this is more likely a duration than seconds since 1970.
_UNIX_2001 = 1e9
# January 1800, the smallest date that is written as YYYYMM.
_FIRST_PACKED_DATE = 180001
_DATE_PARTS = ("year", "quarter", "month", "day", "hour")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_DATE_NAME = re.compile(
    r"(?i:(.*[ _.-])?(dates?|datum|fecha|datetime|timestamp)"
    r"([ _]?[(\[].*|[ _](of.*|time|utc))?)|.*[a-z]Date"
)
# These also name measurements, such as a survival time: they are an index only if in order.
_CLOCK_NAME = re.compile(
    r"(t|time|step|year|quarter|month|week|day|hour|period|epoch|frame)([ _]?[(\[].*|_m?s)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    """One column of a grid, or with no `place`, one of its annotations."""

    grid: Grid
    name: str
    place: int | None

    @cached_property
    def text(self) -> Array:
        if self.place is None:
            return self.grid.annotations[self.name]
        return self.grid.column_text(self.place)

    @cached_property
    def values(self) -> Array:
        """The numbers, with NaN for every other cell."""
        if self.place is not None and isinstance(self.grid.numbers, np.ndarray):
            return self.grid.numbers[:, self.place].astype(float)
        return parse_text(self.text, ".")[0]

    @cached_property
    def words(self) -> Array:
        """The rows that hold a word."""
        if self.place is None:
            return np.flatnonzero(parse_text(self.text, ".")[1] == WORD)
        return np.flatnonzero(() if self.grid.words is None else self.grid.words[:, self.place])

    @cached_property
    def n_distinct(self) -> int:
        return len(pd.unique(self.text))

    @cached_property
    def nature(self) -> str | None:
        """Why the column is no feature; None if it is one."""
        sample = [cell for cell in self.text[:_TELLING_ROWS] if cell] if len(self.words) else []
        if 2 * sum(map(looks_like_date, sample)) > len(sample):
            return DATES
        if self._is_text:
            return TEXT
        if self.grid.is_table or self.place is None:
            if self._numeric_dates is not None or _DATE_NAME.fullmatch(self.name):
                return DATES
            if self._is_index:
                return INDEX
        return ANNOTATION if self.place is None else None

    @property
    def only_counts(self) -> bool:
        """Whether it is an index by its values alone, and so may be a series that rises by one."""
        return self.nature == INDEX and self.place is not None and not _has_telling_name(self.name)

    @property
    def is_time(self) -> bool:
        """Whether it holds dates or a part of them, such as the month or the time of day."""
        is_named = _CLOCK_NAME.fullmatch(self.name)
        return bool(self.nature == DATES or is_named or _TIME_OF_DAY.match(self.text[0]))

    @property
    def is_category(self) -> bool:
        """Whether it could be a feature of text, as "male" and "female" or "1", "2" and "3+"."""
        if (self.place is None and not self.grid.is_table) or is_id_name(self.name):
            return False
        if self.nature not in (None, TEXT, ANNOTATION) or self.n_distinct == len(self.text):
            return False
        has_few_levels = self.n_distinct <= min(_FEW_LEVELS, len(self.text) / 2)
        return self.nature is not None or (len(self.words) > 0 and has_few_levels)

    def dates(self, order: str | None) -> pd.DatetimeIndex | None:
        """The dates in a column of that nature, with the times of day if a column gives them."""
        is_written = any(map(looks_like_date, self.text[:_TELLING_ROWS]))
        if self._numeric_dates is not None or not is_written:
            return self._numeric_dates
        for place in matching_columns("time", self.grid.names):
            times = self.grid.column_text(place)
            if _TIME_OF_DAY.match(times[0]) and ":" not in self.text[0]:
                return parse_dates(self.text + " " + times, order)
        return parse_dates(self.text, order)

    def stray_word(self, row: int, advice: str) -> ValueError:
        """The error for a word where a number must be."""
        return ValueError(
            f"{self.grid.file_name} has {quoted(self.text[row])} where a number should be, in "
            f"{self.grid.place(row, self.name, self.place)}. Correct it, or if it marks a missing "
            f"value, say so with --na. {advice}".strip()
        )

    @property
    def _is_text(self) -> bool:
        """Whether words prevail. "<LOD" a hundred times counts once: it is a stray word."""
        n_numbers = np.count_nonzero(~np.isnan(self.values))
        if not len(self.words) or not n_numbers:
            return len(self.words) > 0
        return bool(len(set(self.text[self.words])) >= n_numbers)

    @cached_property
    def _numeric_dates(self) -> pd.DatetimeIndex | None:
        if self.name.lower() in _DATE_PARTS and (dates := _dates_in_parts(self.grid)) is not None:
            return dates
        values = self.values
        if not np.isfinite(values).all() or is_label_name(self.name):
            return None
        # In a panel, the years run through again for each firm or person.
        in_order = _never_turns(values) or _mostly_counts(values)
        is_clock = _CLOCK_NAME.fullmatch(self.name) and in_order
        is_named = _DATE_NAME.fullmatch(self.name)
        dates = packed_dates(values)
        if dates is not None:
            sure = is_named or is_clock or self._has_no_name or dates.nunique() >= _TELLING_ROWS
            return dates if sure else None
        if is_named or (is_clock and (self.name.lower() == "year" or values.min() > _UNIX_2001)):
            return counted_dates(values)
        return None

    @property
    def _has_no_name(self) -> bool:
        return (
            self.grid.header is not None
            and is_unnamed(self.name)
            and (self.place == 0 or self.name != "")
        )

    @property
    def _is_index(self) -> bool:
        if is_id_name(self.name) or self._has_no_name:
            return True
        values = self.values[~np.isnan(self.values)]
        whole = (values == values.round()).all()
        if is_label_name(self.name):
            return bool(whole or len(self.words))
        if whole and not self.place and any(re.match(r"0\d", cell) for cell in self.text[:100]):
            return self.n_distinct == len(self.text)
        if len(values) < len(self.values):
            return False
        if _CLOCK_NAME.fullmatch(self.name) and len(values) > 2 and _is_sorted(values):
            return True
        counts = whole and len(values) >= _TELLING_ROWS and (values[1:] == values[:-1] + 1).all()
        return bool(counts and (self.place == 0 or values[0] in (0, 1)))


def doubtful_columns(grid: Grid) -> list[Column]:
    """The few columns that need a closer look, picked out for all columns at once."""
    names = grid.names
    doubtful = np.zeros(len(names), bool) if grid.words is None else grid.words.any(axis=0)
    if grid.is_table:
        head = dense(gather(grid.numbers[:_TELLING_ROWS]))
        whole = (head == head.round()).all(axis=0)
        doubtful |= whole & (
            (head[1:] == head[:-1] + 1).all(axis=0) | (head >= _FIRST_PACKED_DATE).all(axis=0)
        )
        doubtful |= list(map(_has_telling_name, names))
        doubtful[0] |= whole[0]
    in_grid = [Column(grid, names[place], int(place)) for place in np.flatnonzero(doubtful)]
    return [Column(grid, name, None) for name in grid.annotations] + in_grid


def refuse_dressed_numbers(column: Column) -> None:
    """Stop at a column of "12%" or "(3.5)", which is not text and has no one meaning."""
    cells = column.text[column.words[:_TELLING_ROWS]]
    may_be_ids = column.place == 0 and not any("%" in cell or "." in cell for cell in cells)
    if not may_be_ids and all(ANY_NUMBER.match(cell.strip("()% -\u00a0")) for cell in cells):
        raise column.stray_word(column.words[0], "To leave the column out, use --ignore.")


def numeric_values(column: Column, na_values: Sequence[str]) -> Array:
    """The column as floats, NaN where a cell is missing; a word or an infinity is an error."""
    values, kinds = parse_text(column.text, column.grid.decimal, na_values)
    if (bad := (kinds == WORD) | ((kinds == NUMBER) & np.isinf(values))).any():
        raise column.stray_word(int(bad.argmax()), "")
    return values


def _dates_in_parts(grid: Grid) -> pd.DatetimeIndex | None:
    """Join the columns year, month and so on, if together they put the rows in order."""
    columns = {name.lower(): Column(grid, name, place) for place, name in enumerate(grid.names)}
    parts = {part: columns[part].values for part in _DATE_PARTS if part in columns}
    if "month" in parts and len(columns["month"].words):
        names = pd.Series(columns["month"].text).str[:3]
        parts["month"] = pd.to_datetime(names, format="%b", errors="coerce").dt.month.to_numpy()
    if "quarter" in parts:
        parts.setdefault("month", 3 * parts.pop("quarter") - 2)
    if not ({"year", "month"} <= set(parts) and (np.abs([*parts.values()]) < 3000).all()):
        return None
    dates = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame({"day": 1, **parts}), errors="coerce"))
    return dates if _never_turns(dates.to_numpy()) and not dates.hasnans else None


def _has_telling_name(name: str) -> bool:
    return bool(
        is_label_name(name)
        or is_unnamed(name)
        or _DATE_NAME.fullmatch(name)
        or _CLOCK_NAME.fullmatch(name)
    )


def _never_turns(values: Array) -> bool:
    """Whether the values are in order, with repeats allowed, and not all the same."""
    return bool((values[1:] > values[:-1]).any() != (values[1:] < values[:-1]).any())


def _mostly_counts(values: Array) -> bool:
    return len(values) >= _TELLING_ROWS and 2 * np.sum(np.diff(values) == 1) >= len(values)


def _is_sorted(values: Array) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())
