"""Put dated rows in order, find their rhythm, and continue it."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._tables.dates import ZONE

_DAY, _SHORTEST_MONTH = pd.Timedelta(days=1), pd.Timedelta(days=28)
# Months, quarters and years vary in length, so no one gap between them is this common.
_FIXED_GAP_SHARE = 0.9
# The largest share of steps to interpolate. It keeps seasons in phase, but smooths the series.
_MOST_FILLED = 0.02
# Working days that are absent are taken for holidays, up to this share.
_MOST_HOLIDAYS = 0.08
# Monthly dates fall on one of these offsets, except on holidays, or on a fixed day of the month.
_MONTH_ANCHORS = (
    pd.offsets.MonthBegin,
    pd.offsets.MonthEnd,
    pd.offsets.BMonthBegin,
    pd.offsets.BMonthEnd,
)
_ON_ANCHOR_SHARE = 0.7
# Spellings that pandas does not guess. %q is the quarter.
_OTHER_SPELLINGS = (
    "%Y-%m",
    "%Y/%m",
    "%m/%Y",
    "%Y%m",
    "%b %Y",
    "%B %Y",
    "%YQ%q",
    "%Y-Q%q",
    "%Y Q%q",
    "%G-W%V",
)
_IN_UTC = "%Y-%m-%dT%H:%M:%SZ"
_FIXED_NAMES = {_DAY: "daily", 7 * _DAY: "weekly", pd.Timedelta(hours=1): "hourly"}
_MONTHLY_NAMES = {1: "monthly", 3: "quarterly", 12: "yearly"}


@dataclass(frozen=True)
class Rhythm:
    """The step between dates, and each date's number of steps from the first."""

    name: str
    step: pd.DateOffset | pd.Timedelta
    positions: Array
    has_holidays: bool = False

    def after(self, date: pd.Timestamp, count: int) -> pd.Timestamp:
        """The date `count` steps on. A month's end that came early still counts as its end."""
        at_month_end = isinstance(self.step, pd.offsets.MonthEnd | pd.offsets.BMonthEnd)
        start = self.step.rollforward(date.replace(day=1)) if at_month_end else date
        return start + count * self.step


@dataclass(frozen=True)
class Timeline:
    """Rows in time order, one a step, and what was done to get them so."""

    values: Array
    dates: pd.DatetimeIndex | None = None
    rhythm: Rhythm | None = None
    spelling: str | None = None
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    def following(self, count: int) -> pd.Index:
        """The next dates; or 1, 2, … if the rows have none."""
        if self.dates is None or self.rhythm is None:
            return pd.RangeIndex(1, count + 1)
        return pd.DatetimeIndex([self.rhythm.after(self.dates[-1], n + 1) for n in range(count)])

    def spelled(self, times: pd.Index) -> Array:
        """Write dates as the file does where that can be told, and otherwise in ISO 8601."""
        return np.asarray(_written(times, self.spelling) if self.spelling else times.astype(str))


def in_time_order(values: Array, dates: pd.DatetimeIndex | None, texts: Array) -> Timeline:
    """Sort rows by date, average those that share one, and fill a few gaps.

    `texts` are the dates as the file spelled them.
    """
    if dates is None:
        if np.all(np.diff(pd.to_numeric(texts, errors="coerce")) < 0):
            note = "There are no dates, and the ids count down, so the last row is the oldest."
            return Timeline(values[::-1], notes=(note,))
        return Timeline(values, notes=("There are no dates: rows are steps, oldest first.",))
    if dates.hasnans:
        raise ValueError(f"Row {dates.isna().argmax() + 1:,} has no date.")
    notes, cautions, spelling = [], [], _spelling(dates, texts)
    if not dates.is_monotonic_increasing:
        order = "newest first" if dates.is_monotonic_decreasing else "out of order"
        notes.append(f"The dates were {order}; the rows were put in time order.")
    if (repeats := dates.duplicated()).any():
        first = (texts if spelling else dates.astype(str))[repeats.argmax()]
        cautions.append(
            f"{count_of(int(repeats.sum()), 'row')} repeated an earlier date, first "
            f"{first}; rows with the same date were averaged. If they are "
            "different series, give each its own column."
        )
    frame = pd.DataFrame(values).groupby(dates).mean()
    if len(frame) < 2:
        raise ValueError("Too few rows: the file has only one date.")
    rhythm = _rhythm(frame.index)
    values, every_date = _filled(frame.to_numpy(), frame.index, rhythm)
    notes.append(f"The dates are {rhythm.name}.")
    if gaps := _describe_gaps(frame.index, rhythm, filled=len(values) > len(frame)):
        minor = len(values) > len(frame) or _only_holidays(rhythm)
        (notes if minor else cautions).append(gaps)
    return Timeline(values, every_date, rhythm, spelling, tuple(notes), tuple(cautions))


def _rhythm(dates: pd.DatetimeIndex) -> Rhythm:
    gaps = pd.Series(dates[1:] - dates[:-1])
    usual = gaps.mode()[0]
    keeps_its_day = dates.day.nunique() == 1 or (dates.day == dates.days_in_month).all()
    if usual >= _SHORTEST_MONTH and (keeps_its_day or np.mean(gaps == usual) < _FIXED_GAP_SHARE):
        return _monthly(dates)
    for step in (pd.offsets.SemiMonthBegin(), pd.offsets.SemiMonthEnd()):
        if 7 * _DAY < usual < _SHORTEST_MONTH and all(map(step.is_on_offset, dates)):
            return Rhythm(
                "twice a month", step, pd.date_range(*dates[[0, -1]], freq=step).get_indexer(dates)
            )
    weekdays = np.isin(np.arange(7), dates.day_of_week)
    if usual == _DAY and not weekdays.all():
        days = dates.tz_localize(None).to_numpy("datetime64[D]")
        positions = np.busday_count(days[0], days, weekmask=weekdays.tolist())
        step = pd.offsets.CustomBusinessDay(weekmask="".join(weekdays.astype(int).astype(str)))
        return Rhythm("business days", step, positions, has_holidays=True)
    positions = np.r_[0, np.cumsum(np.round(gaps / usual))].astype(int)
    return Rhythm(_FIXED_NAMES.get(usual, f"{_length(usual)} apart"), usual, positions)


def _length(gap: pd.Timedelta) -> str:
    """Write "28 days" or "1 hour 30 minutes"."""
    parts = gap.components._asdict().items()
    return " ".join(count_of(count, unit.removesuffix("s")) for unit, count in parts if count)


def _monthly(dates: pd.DatetimeIndex) -> Rhythm:
    months = np.asarray(12 * dates.year + dates.month)
    size = max(1, int(pd.Series(np.diff(months)).mode()[0]))
    shares = {kind: np.mean(list(map(kind().is_on_offset, dates))) for kind in _MONTH_ANCHORS}
    anchor = max(shares, key=shares.__getitem__)
    step = anchor(size) if shares[anchor] > _ON_ANCHOR_SHARE else pd.DateOffset(months=size)
    name = _MONTHLY_NAMES.get(
        size, f"{size} months apart" if size % 12 else f"{size // 12} years apart"
    )
    return Rhythm(name, step, np.round((months - months[0]) / size).astype(int))


def _filled(
    values: Array, dates: pd.DatetimeIndex, rhythm: Rhythm
) -> tuple[Array, pd.DatetimeIndex]:
    """Interpolate the steps that are absent, if they are few and the rest are evenly spaced."""
    known, absent = rhythm.positions, _n_absent(rhythm)
    even = np.diff(known).min() > 0
    if rhythm.has_holidays or not even or not 0 < absent <= max(1, _MOST_FILLED * len(known)):
        return values, dates
    steps = np.arange(known[-1] + 1)
    before = np.searchsorted(known, steps, side="right") - 1
    added = [
        rhythm.after(dates[i], n) for i, n in zip(before, steps - known[before], strict=True) if n
    ]
    columns = [np.interp(steps, known, column) for column in values.T]
    return np.column_stack(columns), dates.append(pd.DatetimeIndex(added)).sort_values()


def _describe_gaps(dates: pd.DatetimeIndex, rhythm: Rhythm, *, filled: bool) -> str:
    strides = np.diff(rhythm.positions)
    if strides.min() < 1:
        return (
            "The dates are unevenly spaced, but each row was taken as one step. Resample the "
            "series to a regular step for a forecast that follows the calendar."
        )
    if strides.max() == 1:
        return ""
    first = dates.astype(str)[np.argmax(strides > 1)]
    found = (
        f"The dates have {count_of(int(np.sum(strides > 1)), 'gap')} "
        f"({count_of(_n_absent(rhythm), 'step')} missing), the first after {first}"
    )
    if filled:
        return f"{found}; the missing values were interpolated."
    if _only_holidays(rhythm):
        return f"{found}; they were taken as holidays. The dates ahead skip no holidays."
    return (
        f"{found}. Rows were taken as consecutive, which blurs seasons; fill the gaps if you can."
    )


def _n_absent(rhythm: Rhythm) -> int:
    return int(rhythm.positions[-1] + 1 - len(rhythm.positions))


def _only_holidays(rhythm: Rhythm) -> bool:
    return rhythm.has_holidays and _n_absent(rhythm) <= _MOST_HOLIDAYS * len(rhythm.positions)


def _spelling(dates: pd.DatetimeIndex, texts: Array) -> str | None:
    """A format that writes every date of the file as the file does."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about the day's place
        guesses = [guess_datetime_format(str(texts[-1]), dayfirst) for dayfirst in (False, True)]
    formats = filter(None, [*guesses, *_OTHER_SPELLINGS])
    # Times with a zone were turned into UTC, and would mislead without its mark.
    otherwise = (
        _IN_UTC if re.search(r":\d\d" + ZONE, str(texts[-1])) and not dates.is_normalized else None
    )
    return next((each for each in formats if (_written(dates, each) == texts).all()), otherwise)


def _written(dates: pd.DatetimeIndex, spelling: str) -> pd.Index:
    return (dates.to_period("Q") if "%q" in spelling else dates).strftime(spelling)
