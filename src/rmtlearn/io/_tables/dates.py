"""Dates as people write them, in words or as numbers."""

import re
import warnings

import numpy as np
import pandas as pd

from rmtlearn._core.typing import Array

_YEAR = r"(?:1[6-9]|2[01])\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:,?[ T]+\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"{_YEAR}([-/.])\d\d?(?:\1\d\d?{_TIME})?")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2({_YEAR}|\d\d)({_TIME})")
_MONTH_AND_YEAR = re.compile(rf"\d\d?[-/]{_YEAR}")
_PERIOD = re.compile(rf"({_YEAR})[- ]?([QM])(\d\d?)|Q([1-4])[- ]({_YEAR})")
_WEEK = re.compile(rf"({_YEAR})-?W(\d\d?)")
_IN_WORDS = re.compile(
    rf"(?:[a-z]+,? )?(?:\d\d?[-. ]*{_MONTH}[- ]?|{_MONTH}[- ]\d\d?(?:st|nd|rd|th)?,?[- ])"
    rf"(?:{_YEAR}|\d\d){_TIME}"
    rf"|{_MONTH}[- ]{_YEAR}|{_YEAR}[- ]{_MONTH}(?:[- ]\d\d?)?",
    re.IGNORECASE,
)
_SHORT_MONTH = re.compile(r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)-\d\d")
_SHORT_YEAR = re.compile(rf"(?<![\d:])\d\d(?={_TIME}$)")
# A series of two-digit years is taken to begin in this year, or in the century after it.
_EARLIEST_START = 1940
ZONE = r"\s*(?:Z|UTC|[+-]\d\d:?\d\d)$"
# Names such as CST and IST stand for several zones, so such times stay as the clock read.
_ZONE_NAME = re.compile(r"(?<=[\dM]) (?![AP]M)[A-Z]{2,5}$")
# Numeric dates: the lowest and highest value, the unit and the origin.
_COUNTS = [(1e4, 8e4, "D", "1899-12-30"), (1e8, 5e9, "s", "unix"), (1e11, 5e12, "ms", "unix")]


def looks_like_date(cell: str) -> bool:
    """Whether one cell has the form of a date."""
    forms = (_YEAR_FIRST, _YEAR_LAST, _MONTH_AND_YEAR, _PERIOD, _WEEK, _IN_WORDS, _SHORT_MONTH)
    return any(form.fullmatch(cell) for form in forms)


def parse_dates(text: Array, order: str | None) -> pd.DatetimeIndex:
    """Read cells in the form of the first. A ValueError completes "The dates in FILE …"."""
    cells = pd.Series(text, dtype=object)
    first = next(filter(looks_like_date, text), "")
    if _ZONE_NAME.search(first):
        cells = cells.str.replace(_ZONE_NAME, "", regex=True)
    if first and not re.search(_YEAR, first):
        cells = _with_centuries(cells)
    if _YEAR_LAST.fullmatch(first):
        dates = _day_or_month_first(cells, order)
    elif _PERIOD.fullmatch(first):
        dates = _from_iso(cells.str.replace(_PERIOD, _period_start, regex=True))
    elif _WEEK.fullmatch(first):
        dates = _to_dates(cells.str.replace(_WEEK, r"\1 \2 1", regex=True), "%G %V %u")
    elif _YEAR_FIRST.fullmatch(first):
        dates = _from_iso(cells)
    else:
        dates = _to_dates(cells.where(cells.map(looks_like_date), ""), "mixed")
    if dates.hasnans:
        row = int(np.argmax(dates.isna()))
        raise ValueError(f"have {text[row]!r} in row {row + 1}, which is not like the others")
    return dates


def packed_dates(values: Array) -> pd.DatetimeIndex | None:
    """Read numbers such as 20240131 or 202401, if every one is a date."""
    for digits, form in ((8, "%Y%m%d"), (6, "%Y%m"), (14, "%Y%m%d%H%M%S"), (12, "%Y%m%d%H%M")):
        years = values / 10 ** (digits - 4)
        if ((years >= 1800) & (years < 2200) & (values == values.round())).all():
            dates = _to_dates(pd.Series(values.astype(np.int64).astype(str)), form)
            return None if dates.hasnans else dates
    return None


def counted_dates(values: Array) -> pd.DatetimeIndex | None:
    """Read a column known to hold dates: years, a spreadsheet's day numbers, or Unix time."""
    if ((values >= 1700) & (values < 2200) & (values == values.round())).all():
        return _to_dates(pd.Series(values.astype(int).astype(str)), "%Y")
    for low, high, unit, origin in _COUNTS:
        if ((values >= low) & (values < high)).all():
            dates = pd.to_datetime(values, unit=unit, origin=origin)
            return dates.round("s" if unit == "D" else "ms")
    return None


def _with_centuries(cells: pd.Series) -> pd.Series:
    """Write two-digit years in full. They begin after their longest gap, so 99 precedes 00."""
    years = np.unique([int(found[0]) for found in map(_SHORT_YEAR.search, cells) if found])
    start = years[np.argmax((years - np.roll(years, 1)) % 100)]
    start = _EARLIEST_START + (start - _EARLIEST_START) % 100
    return cells.str.replace(
        _SHORT_YEAR, lambda year: str(start + (int(year[0]) - start) % 100), n=1, regex=True
    )


def _day_or_month_first(cells: pd.Series, order: str | None) -> pd.DatetimeIndex:
    parts = cells.str.extract(f"^{_YEAR_LAST.pattern}$").fillna("")
    first, mark, second, year, time = (parts[group] for group in parts)
    time = time.str.replace(r"^[, T]+", " ", regex=True)
    readings = {
        "day-first": _from_iso(year + "-" + second + "-" + first + time),
        "month-first": _from_iso(year + "-" + first + "-" + second + time),
    }
    if order:
        return readings[order]
    day_first, month_first = readings.values()
    differ = day_first != month_first
    # Dates with dots, such as 01.02.2024, are always day-first.
    if differ.any() and not (day_first.hasnans or month_first.hasnans or (mark == ".").all()):
        raise ValueError(
            f"may have the day or the month first, as in {cells[differ].iloc[0]!r}; say which "
            "with --date-order day-first or --date-order month-first"
        )
    return min(readings.values(), key=lambda dates: dates.isna().sum())


def _period_start(match: re.Match[str]) -> str:
    year, number = match[1] or match[5], int(match[3] or match[4])
    return f"{year}-{number if match[2] == 'M' else 3 * number - 2}"


def _from_iso(cells: pd.Series) -> pd.DatetimeIndex:
    """Read dates that begin with the year. Times with a zone become UTC, but midnight stays."""
    if re.search(r"00:00:00(\.0+)?" + ZONE, cells.iloc[0]):
        local = _to_dates(cells.str.replace(ZONE, "", regex=True), "ISO8601")
        if local.is_normalized:
            return local
    dates = _to_dates(cells, "ISO8601")
    if dates.hasnans:
        on_the_clock = cells.str.contains(r"^\d{4}\S+ \d.*[ap]m$", case=False)
        dates = dates.where(~on_the_clock, _to_dates(cells.where(on_the_clock, ""), "mixed"))
    return dates


def _to_dates(cells: pd.Series, form: str) -> pd.DatetimeIndex:
    with warnings.catch_warnings(action="ignore"):  # about forms that pandas has to guess
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return pd.DatetimeIndex(dates).tz_localize(None).rename(None)
