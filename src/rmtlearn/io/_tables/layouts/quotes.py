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

_ADJUSTED = r"adj(?:usted)?[ _.]?close|close[ _.]?adj|adjusted"
_FIELD = rf"{_ADJUSTED}|close|open|high|low|volume|dividends|stock splits|capital gains|repaired\?"
_TITLE_ROWS = 5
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
    for top in range(min(_TITLE_ROWS, len(filled) - 3)):
        head, body = filled[top : top + 2], filled[top + 2 :]
        if (
            rows.n_numbers[head].all()
            or rows.n_filled[head[0]] < 2
            or not (pairs := _pairs(*map(rows.text, head)))
        ):
            continue
        index = rows.text(body[0])
        has_index_line = len(index) == 1 and not looks_like_date(index[0])
        if not has_index_line and len({field for field, _ in pairs}) == len(pairs):
            continue  # an ordinary header, beside a title or prices
        names = [f"('{field}', '{ticker}')" for field, ticker in pairs]
        if not is_field(pairs[0][0]):
            names[0] = index[0] if has_index_line else "Date"
        return names, Layout(int(head[0]), body[int(has_index_line) :], filled[:top])
    return None


def _pairs(upper: list[str], lower: list[str]) -> list[tuple[str, str]]:
    # A spreadsheet merges the cells of the upper row.
    upper += [""] * (len(lower) - len(upper))
    for place in range(1, len(upper)):
        upper[place] = upper[place] or upper[place - 1]
    if len(upper) != len(lower):
        return []
    for fields, tickers in (upper, lower), (lower, upper):
        if all(map(is_field, fields[1:])) and closing_field(fields):
            return list(zip(fields, tickers, strict=True))
    return []


def closing_prices(grid: Grid, options: Options) -> tuple[Grid, Options] | None:
    """Keep one column a ticker. Names such as AAA.Close are taken apart only for --returns."""
    if not options.returns and not (grid.names and _PAIR.fullmatch(grid.names[-1])):
        return None
    if options.returns and options.in_time_order and (own := _of_one_ticker(grid, options)):
        return own, options
    pairs = {place: pair for place, name in enumerate(grid.names) if (pair := _pair(name))}
    fields = list(dict.fromkeys(field for field, _ in pairs.values()))
    tickers = {ticker for _, ticker in pairs.values()}
    used = closing_field(fields)
    if not used or any(options.mentions(grid.names[place]) for place in pairs):
        return None
    if options.is_series and options.target in fields:
        used, options = options.target, replace(options, target=None)
    kept = {place: name for place, name in enumerate(grid.names) if place not in pairs}
    prices = {place: ticker for place, (field, ticker) in pairs.items() if field == used}
    if len(prices) != len(tickers):
        return None
    grid = grid.with_columns([*kept, *prices], [*kept.values(), *prices.values()])
    note = f"The file has quotes by ticker. Each ticker's column is its {quoted(used)}."
    return _as_prices(grid, len(prices)).noting(note), options


def _of_one_ticker(grid: Grid, options: Options) -> Grid | None:
    """Open, high, low and close are one asset, and not four."""
    fields = list(filter(is_field, grid.names))
    if len(fields) < 3 or not (used := closing_field(fields)) or options.keep:
        return None
    kept = [place for place, name in enumerate(grid.names) if name == used or name not in fields]
    return grid.with_columns(kept).noting(
        f"The file has one ticker's quotes; {quoted(used)} is used."
    )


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
