"""Tell numbers from words and from missing values, with either decimal mark."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rmtlearn._core.typing import Array

EMPTY, MISSING, NUMBER, WORD = range(4)

_MISSING_WORDS = [
    *("na", "n/a", "n.a.", "nan", "-nan", "<na>", "nat", "null", "none", "nil", "missing"),
    *("#n/a", "#na", "#nv", "#null!", "?", ".", "..", "-", "--", "–", "—", "\\n"),
]
_MISSING = sorted(
    {case(word) for word in _MISSING_WORDS for case in (str.lower, str.upper, str.title)}
    | {"", "NaN", "NaT"}
)
_TRUTH = pa.array(["false", "true", "FALSE", "TRUE", "False", "True"], pa.large_string())
# Totals are often rounded for display.
_TOTAL_TOLERANCE = 0.01
_CURRENCY = "[$€£¥]"
_DIGITS = "0123456789"
_OPENINGS = _DIGITS + "+-−.,$€£¥iI"
_SPACE = "[ \u00a0\u202f'’]"


def number_pattern(decimal: str) -> str:
    """A regular expression for a number, which may have thousands marks and a currency sign."""
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{other}|{_SPACE})[0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    opening = rf"(?:[+−-]?(?:{_CURRENCY} ?)?|{_CURRENCY} ?[−-])"
    return rf"^(?:{opening}{digits}(?:{_SPACE}?{_CURRENCY})?|[+-]?(?i:inf(?:inity)?))$"


ANY_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")


def choose_decimal(blocks: Sequence[pa.Array], separator: str | None, name: str) -> str:
    """The mark that makes numbers of more cells, in the first block that tells the two apart."""
    has_commas, is_european = any(_holds(cells, b",") for cells in blocks), separator == ";"
    if not has_commas and not is_european:
        return "."
    doubtful: list[str] = []
    for cells in blocks:
        point, comma = (_matches(cells, number_pattern(mark)) for mark in ".,")
        if lead := int(comma.sum() - point.sum()):
            return "," if lead > 0 else "."
        marked = _matches(cells, "[.,]" if is_european else ",")
        doubtful += cells.filter(point & comma & marked)[:1].to_pylist()
    if not doubtful or (is_european and "," in doubtful[0]):
        return "," if doubtful else "."
    if not any(_matches(cells, "^-?[0-9]+$").any() for cells in blocks) and "." in doubtful[0]:
        return "."  # three decimals throughout; among thousands, some number would be smaller
    raise ValueError(
        f"In {name}, the mark in {doubtful[0]!r} may set apart decimals or thousands. "
        "Give the decimal mark: --decimal , or --decimal ."
    )


def parse_cells(
    cells: pa.Array, decimal: str, na_values: Sequence[str] = (), likely: Array | None = None
) -> tuple[Array, Array]:
    """Return each cell's value, NaN unless it is a number, and its kind.

    `likely` marks the cells expected to be plain numbers. It saves time and changes no result.
    """
    values = np.full(len(cells), np.nan)
    if likely is not None:
        likely = likely & _has_at(cells, -1, _DIGITS)
        with contextlib.suppress(pa.ArrowInvalid):
            values = np.require(_plain_numbers(_only(cells, likely), decimal), None, "W")
    kinds = np.full(len(cells), NUMBER, np.uint8)
    places = np.flatnonzero(np.isnan(values))
    rest = cells.take(places)
    values[places] = _any_numbers(rest, decimal)
    kinds[places[np.isnan(values[places])]] = WORD
    absent = places[_to_numpy(pc.is_in(rest, pa.array([*_MISSING, *na_values], cells.type)))]
    if codes := missing_codes(na_values):
        absent = np.r_[absent, np.flatnonzero(np.isin(values, codes))]
    values[absent], kinds[absent] = np.nan, MISSING
    kinds[places[_to_numpy(pc.binary_length(rest)) == 0]] = EMPTY
    return values, kinds


def parse_text(text: Array, decimal: str, na_values: Sequence[str] = ()) -> tuple[Array, Array]:
    """`parse_cells` for an array of str."""
    cells = pc.utf8_trim_whitespace(pa.array(text, pa.large_string()))
    return parse_cells(cells, decimal, na_values, np.ones(len(cells), bool))


def missing_codes(na_values: Sequence[str]) -> list[float]:
    """The spellings of a missing value that are numbers, such as -999."""
    plain = (value.replace(",", ".") for value in na_values)
    return [
        float(value)
        for value in plain
        if re.fullmatch(r"[+-]?(?i:\d*\.?\d+(e[+-]?\d+)?|inf)", value)
    ]


def is_total(totals: Array, parts: Array) -> bool:
    """Whether most of `totals` are the sums of the columns of `parts`, or most are their means."""
    given = ~np.isnan(totals)
    with np.errstate(all="ignore"):
        sums = np.nansum(parts[:, given], axis=0)
        means = sums / (~np.isnan(parts[:, given])).sum(axis=0)
        close = np.isclose([sums, means], totals[given], _TOTAL_TOLERANCE, _TOTAL_TOLERANCE)
    return bool(2 * close.sum(axis=1).max() > given.sum())


def swapped(cells: pa.Array, old: str, new: str) -> pa.Array:
    """Replace one ASCII character by another, in one pass over the bytes of all the cells."""
    *layout, contents = cells.buffers()
    data = pa.py_buffer(bytes(contents or b"").replace(old.encode(), new.encode()))
    return pa.Array.from_buffers(cells.type, len(cells), [*layout, data], offset=cells.offset)


def _only(cells: pa.Array, kept: Array) -> pa.Array:
    """The same cells, with nulls in place of the others; unlike a filter, this copies no text."""
    valid = pa.py_buffer(np.packbits(np.r_[np.zeros(cells.offset, bool), kept], bitorder="little"))
    buffers = [valid, *cells.buffers()[1:]]
    return pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)


def _plain_numbers(cells: pa.Array, decimal: str) -> Array:
    if decimal == ",":
        if _holds(cells, b".") and pc.any(pc.match_substring(cells, ".")).as_py():
            raise pa.ArrowInvalid("a point among decimal commas")
        cells = swapped(cells, ",", ".")
    return _to_numpy(cells.cast(pa.float64()))


def _any_numbers(cells: pa.Array, decimal: str) -> Array:
    values = _to_numpy(pc.bit_wise_and(pc.index_in(cells, _TRUTH), 1)).astype(float)
    numeric = _has_at(cells, 0, _OPENINGS)
    if not numeric.any():
        return values
    numeric[numeric] = _matches(cells.filter(numeric), number_pattern(decimal))
    digits = cells.filter(numeric)
    ornaments = f"{_CURRENCY}|{_SPACE}|[{',' if decimal == '.' else '.'}]"
    digits = pc.replace_substring(pc.replace_substring_regex(digits, ornaments, ""), "−", "-")
    values[numeric] = _plain_numbers(digits, decimal)
    return values


def _has_at(cells: pa.Array, end: int, characters: str) -> Array:
    """Whether each cell's first (0) or last (-1) byte is one of those of these characters.

    It reads the buffers of the large strings, which is far cheaper than any string function.
    """
    _, offsets, contents = cells.buffers()
    if not contents:
        return np.zeros(len(cells), bool)
    bounds = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    found = np.frombuffer(contents, np.uint8).take(
        bounds[1:] - 1 if end else bounds[:-1], mode="clip"
    )
    return np.isin(np.arange(256), list(characters.encode()))[found] & (bounds[1:] > bounds[:-1])


def _holds(cells: pa.Array, character: bytes) -> bool:
    """Whether any cell has the character: one scan of the bytes, and not one for each cell."""
    contents = cells.buffers()[2]
    return contents is not None and character in contents.to_pybytes()


def _matches(cells: pa.Array, pattern: str) -> Array:
    return _to_numpy(pc.match_substring_regex(cells, pattern))


def _to_numpy(array: pa.Array) -> Array:
    return array.to_numpy(zero_copy_only=False)
