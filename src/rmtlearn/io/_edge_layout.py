"""Work out, from its first lines, how an edge list is laid out."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rmtlearn.io._names import find_column, quoted

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")

_ID_NUMBERS_AND_BLANKS = re.compile(r"\s*\d+[ \t]+\d+([ \t]+[\d.,eE+-]+)*\s*")
_DECIMAL_COMMA_AT_END = re.compile(r"^(\S+ +\S+ +\d+),(\d+ *)$")
_SEPARATORS = "\t;,| "
_END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("source", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
]
_DECORATION = re.compile(r"[\W_]|node|id$|name$")
_NUMBERED_PAIR = re.compile(r"([^\W\d]{2,})[ _.]?[1a]\n\1[ _.]?[2b]", re.IGNORECASE)
_WEIGHT_NAMES = re.compile(r"(edge.?)?weights?|w|value|count|strength|(combined.)?score", re.I)
# Numbers in such a column do not grow with the strength of a tie.
_NOT_WEIGHTS = re.compile(r"time|date|year|dist|length|cost|type|label|layer|key|\bid\b|_id", re.I)
# No count is this large, and every Unix time since 1973 is.
_UNIX_TIME = 1e8
# Titles and a header are looked for this far down.
_OPENING_LINES = 12
# A weight and a time may follow the two nodes. More columns with no names are some other table.
_MAX_UNNAMED_COLUMNS = 4

Rows = Sequence[list[str]]


def guess_separator(lines: Sequence[str]) -> str:
    """The first separator that splits most lines; " " stands for any run of blanks."""
    filled = [line for line in lines if line.strip(_SEPARATORS)]
    if not any("\t\t" in line or re.search(r"[^\W\d] +\S", line) for line in filled if "\t" in line):
        if _most(_ID_NUMBERS_AND_BLANKS.fullmatch(line) for line in filled):
            return " "  # tabs and spaces may be mixed
    filled = [_DECIMAL_COMMA_AT_END.sub(r"\1.\2", line) for line in filled]
    for separator in _SEPARATORS:
        if _most(len(row) > 1 for row in split_lines(filled, separator)):
            return separator
    return " "


def split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    """Each line's trimmed cells, without the empty ones at its end."""
    rows = []
    for line in lines:
        line = line.replace("\t", " ").strip() if separator == " " else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
    return rows


def usual_width(rows: Rows) -> int:
    """The commonest number of cells in a row; in a tie, the greater."""
    counts = Counter(len(row) for row in rows if row)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_header(rows: Rows, declared: bool | None, wanted: Sequence[str]) -> int | None:
    """The place of the header among the rows, or None. `wanted` are names that it must hold."""
    places = [place for place, row in enumerate(rows) if len(row) > 1]
    if declared is False or not places:
        return None
    for count, place in enumerate(places[:_OPENING_LINES]):
        below = [rows[later] for later in places[count + 1 :]]
        if _is_header(rows[place], below, wanted):
            return place
    return places[0] if declared else None


def choose_ends(names: list[str], columns: Sequence[str] | None, width: int, name: str) -> list[int]:
    """The places of the two columns of nodes. `names` is empty if there is no header."""
    if columns is not None:
        return [column_place(column, names, width, "--columns", name) for column in columns]
    if named := _named_ends(names):
        return named
    if width > _MAX_UNNAMED_COLUMNS and not any(map(_WEIGHT_NAMES.fullmatch, names)):
        if not (names and _NUMBERED_PAIR.fullmatch("\n".join(names[:2]))):
            raise ValueError(
                f"{name} has {width:,} columns, and does not look like a list of edges. If it is "
                "one, name the two columns of nodes with --columns."
            )
    return [1, 2] if names and not names[0] and width > 2 else [0, 1]


def choose_weight(names: list[str], rows: Rows, ends: list[int], width: int) -> int | None:
    """The place of the weights: a column so named, or else numbers right after the nodes."""
    for place, column in enumerate(names):
        if _WEIGHT_NAMES.fullmatch(column) and place not in ends:
            return place
    place = max(ends) + 1
    if place >= width or (names and (place + 1 < width or _NOT_WEIGHTS.search(names[place]))):
        return None
    cells = [row[place] for row in rows if len(row) > place]
    numbers = [float(cell.replace(",", ".")) for cell in cells if NUMBER.fullmatch(cell)]
    return place if 2 * len(numbers) > len(cells) and min(numbers) < _UNIX_TIME else None


def column_place(column: str, names: list[str], width: int, option: str, name: str) -> int:
    """The place of a column that is given by its name, or by its number from 1."""
    if column not in names and column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    if not names:
        raise ValueError(
            f"{option}: {name} has no header, so give a number from 1 to {width}, not "
            f"{quoted(column)}."
        )
    return find_column(column, names, option, name)


def _is_header(row: list[str], below: Rows, wanted: Sequence[str]) -> bool:
    cells = {cell for later in below for cell in later}
    if cells.intersection(filter(None, row[:2])) or all(map(NUMBER.fullmatch, row[:2])):
        return False  # a name that comes back is a node
    if _named_ends(row) or {cell.casefold() for cell in row} & {w.casefold() for w in wanted}:
        return True
    if not below or _named_ends(below[0]) or len(row) < usual_width(below) - 1:
        return False  # a title
    if pair := _NUMBERED_PAIR.fullmatch("\n".join(row[:2])):
        return not any(cell.startswith(pair[1]) for cell in cells)
    if any(map(NUMBER.fullmatch, row)):
        return False
    # Words above a column of numbers.
    return any(
        all(NUMBER.fullmatch(later[place]) for later in below if len(later) > place)
        for place in range(min(len(row), len(below[0])))
    )


def _named_ends(names: Sequence[str]) -> list[int]:
    plain = [_DECORATION.sub("", name.casefold()) for name in names]
    for pair in _END_NAMES:
        if set(pair) <= set(plain):
            return [plain.index(end) for end in pair]
    return []


def _most(tests: Iterable[object]) -> bool:
    passed = list(map(bool, tests))
    return 2 * sum(passed) >= len(passed)
