"""Several prices for each ticker, as yfinance and quantmod save them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rmtlearn.io._names import quoted
from rmtlearn.io._tables.cells.layout import Layout
from rmtlearn.io._tables.cells.rows import Rows
from rmtlearn.io._tables.dates import looks_like_date
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_ADJUSTED = r"adj(?:usted)?[ _.]?close|adjusted"
_FIELD = rf"{_ADJUSTED}|close|open|high|low|volume|dividends|stock splits|capital gains|repaired\?"
# How pandas writes a name of two levels to Parquet.
_PAIR = re.compile(r"\('(.*)', '(.*)'\)")
_JOINED = re.compile(rf"({_FIELD})[ _.](.+)|(.+?)[ _.]({_FIELD})", re.IGNORECASE)


def is_field(name: str) -> bool:
    """Whether this is one of the columns of a daily quote."""
    return bool(re.fullmatch(_FIELD, name, re.IGNORECASE))


def closing_field(names: Sequence[str]) -> str | None:
    """The adjusted close among these names, or else the close."""
    patterns = (_ADJUSTED, "close")
    return next((n for p in patterns for n in names if re.fullmatch(p, n, re.IGNORECASE)), None)


def two_row_header(rows: Rows) -> tuple[list[str], Layout] | None:
    """Join a row of fields and a row of tickers, in either order, into pairs."""
    filled = np.flatnonzero(rows.n_filled)
    if len(filled) < 4 or rows.sizes[filled[0]] != rows.sizes[filled[1]]:
        return None
    if rows.n_numbers[filled[:2]].all():
        return None
    upper, lower = (rows.text(row) for row in filled[:2])
    # A spreadsheet merges the cells of the upper row.
    upper += [""] * (len(lower) - len(upper))
    for place in range(1, len(upper)):
        upper[place] = upper[place] or upper[place - 1]
    fields, tickers = (upper, lower) if closing_field(upper) else (lower, upper)
    if (
        len(fields) != len(tickers)
        or not closing_field(fields)
        or not all(map(is_field, fields[1:]))
    ):
        return None
    has_index_line = rows.n_filled[filled[2]] == 1 and not looks_like_date(rows.text(filled[2])[0])
    if looks_like_date(lower[0]) or not (has_index_line or len(set(fields)) < len(fields)):
        return None
    index = rows.text(filled[2])[0] if has_index_line else "Date"
    names = [index, *(f"('{a}', '{b}')" for a, b in zip(fields[1:], tickers[1:], strict=True))]
    return names, Layout(int(filled[0]), filled[2 + has_index_line :], filled[:0])


def closing_prices(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Keep one column a ticker. Names such as AAA.Close are taken apart only for --returns."""
    if not options.returns and not (grid.names and _PAIR.fullmatch(grid.names[-1])):
        return None
    pairs = {place: pair for place, name in enumerate(grid.names) if (pair := _pair(name))}
    chosen: dict[str, dict[str, int]] = {}
    for place, (field, ticker) in pairs.items():
        chosen.setdefault(ticker, {})[field] = place
    closes = {ticker: closing_field(list(fields)) for ticker, fields in chosen.items()}
    if (
        not closes
        or not all(closes.values())
        or any(options.mentions(grid.names[j]) for j in pairs)
    ):
        return None
    kept = {place: name for place, name in enumerate(grid.names) if place not in pairs}
    kept |= {chosen[ticker][field]: ticker for ticker, field in closes.items() if field}
    used = " or ".join(map(quoted, dict.fromkeys(closes.values())))
    note = f"The file has quotes by ticker. Each ticker's column is its {used}."
    return _as_prices(grid.with_columns(list(kept), list(kept.values())), len(closes)).noting(
        note
    ), options


def _as_prices(grid: Grid, n_tickers: int) -> Grid:
    """Set the leading columns apart, so that no ticker, such as ID or T, is judged by its name."""
    n_leading = len(grid.names) - n_tickers
    about = {**grid.annotations, **{grid.names[j]: grid.column_text(j) for j in range(n_leading)}}
    prices = grid.with_columns(list(range(n_leading, len(grid.names))))
    return replace(prices, annotations=about, is_table=False)


def _pair(name: str) -> tuple[str, str] | None:
    """The field and the ticker in a column's name."""
    match = None if is_field(name) else _PAIR.fullmatch(name) or _JOINED.fullmatch(name)
    parts = [part for part in match.groups() if part] if match else []
    if len(parts) < 2 or not any(map(is_field, parts)):
        return None
    # The ticker LOW, in capitals, is no field.
    field = min(filter(is_field, parts), key=str.isupper)
    return field, parts[1] if parts[0] == field else parts[0]
