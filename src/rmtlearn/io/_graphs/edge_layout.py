"""Work out, from its first lines, how an edge list is laid out."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rmtlearn._core.reporting.summary import count_of
from rmtlearn.io._names import find_column, listed, quoted

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")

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
# BioGRID and MITAB put such pairs anywhere among their columns.
_FIRST_OF_PAIR = re.compile(r"(.*interactor|node|vertex|gene|protein)[ _.]?[1a]")
# Cytoscape's edge table has no columns of nodes, and names each edge "A (interaction) B".
_EDGE_NAMES = ("shared name", "name")
_EDGE_NAME = re.compile(r".+ \(.*\) .+")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")
_WEIGHT_NAMES = re.compile(r"(edge.?)?weights?|w|value|count|strength|(combined.)?score", re.I)
# Numbers in such a column do not grow with the strength of a tie.
_NOT_WEIGHTS = re.compile(
    r"time|date|year|dist|length|cost|type|label|layer|key|\bid\b|_id|^[pqe].?val|^p$|p.?adj|fdr",
    re.I,
)
# No count is this large, and every Unix time since 1973 is.
_UNIX_TIME = 1e8
# Titles and a header are looked for this far down.
_OPENING_LINES = 12
# A weight and a time may follow the two nodes. More columns with no names are some other table.
_MAX_UNNAMED_COLUMNS = 4
# Fewer nodes may come in order by chance.
_MIN_COUNTED = 8

Rows = Sequence[list[str]]


@dataclass(frozen=True)
class EdgeListOptions:
    """What the user said about the layout; see `read_graph`."""

    columns: Sequence[str] | None
    weight: str | None
    weighted: bool
    header: bool | None
    separator: str | None


@dataclass(frozen=True)
class Layout:
    """The edges are the rows from `start` on. `names` is empty if there is no header.

    The two `ends` are the same column if it holds both nodes.
    """

    titles: list[str]
    names: list[str]
    start: int
    width: int
    ends: list[int]
    weight: int | None

    @classmethod
    def of(cls, rows: Rows, options: EdgeListOptions, name: str) -> "Layout":
        header = _find_header(rows, options)
        top = next(i for i, row in enumerate(rows) if len(row) > 1) if header is None else header
        start = top + (header is not None)
        if not (width := usual_width(rows[start:])):
            raise ValueError(f"{name} has a header and no edges.")
        names = [] if header is None else rows[header]
        if names:
            names = [""] * (width == len(names) + 1) + names  # R does not name its row names
            width = len(names)
        ends = _choose_ends(names, rows[start:], options.columns, width, name)
        weight = _choose_weight(names, rows[start:], ends, width) if options.weighted else None
        if options.weight is not None:
            weight = _column_place(options.weight, names, width, "--weight", name)
            if weight in ends:
                raise ValueError(f"--weight: {name} has nodes in that column; see --columns.")
        return cls([" ".join(row) for row in rows[:top] if row], names, start, width, ends, weight)

    def notes(self) -> list[str]:
        notes = []
        if self.titles:
            lines = count_of(len(self.titles), "line")
            notes.append(f"Skipped {lines} at the top: {listed(self.titles)}.")
        names = self.names or [""] * self.width
        called = [quoted(name) if name else str(place) for place, name in enumerate(names, 1)]
        if self.names or self.width > 2:
            weights = "" if self.weight is None else f", and weights in {called[self.weight]}"
            source, target = (called[end] for end in self.ends)
            where = f"column {source}" if source == target else f"columns {source} and {target}"
            notes.append(f"Nodes are in {where}{weights}.")
        if unused := [called[i] for i in range(self.width) if i not in (*self.ends, self.weight)]:
            advice = "; --weight names a column of weights" if self.weight is None else ""
            notes.append(f"Left out the other columns ({', '.join(unused)}){advice}.")
        return notes


def split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    """Each line's trimmed cells, without the empty ones at its end."""
    rows = []
    for line in lines:
        line = line.replace("\t", " ").strip() if separator == " " else line
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:  # a field of over 100 kB: the line is not split by this separator
            cells = [line]
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
    return rows


def names_nodes(cells: Sequence[str]) -> bool:
    """Whether these are familiar names for the columns of an edge list."""
    return bool(_named_ends(cells) or _numbered_pair(cells))


def usual_width(rows: Rows) -> int:
    """The commonest number of cells in a row; in a tie, the greater."""
    counts = Counter(len(row) for row in rows if row)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _find_header(rows: Rows, options: EdgeListOptions) -> int | None:
    """The place of the header among the rows, or None."""
    wanted = {key.casefold() for key in [*(options.columns or ()), options.weight] if key}
    places = [place for place, row in enumerate(rows) if len(row) > 1]
    if options.header is False:
        return None
    width, only_titles_above = usual_width(rows), True
    for count, place in enumerate(places[:_OPENING_LINES]):
        row, below = rows[place], [rows[later] for later in places[count + 1 :]]
        cells = {cell for later in below for cell in later}
        if below and _edge_name_column(row, below) is not None:
            return place
        if cells.intersection(filter(None, row[:2])) or all(map(NUMBER.fullmatch, row[:2])):
            break  # a name that comes back is a node
        if _named_ends(row) or any(c.casefold() in wanted and not c.isdigit() for c in row):
            return place
        fits = len(row) in (width - 1, width) and below and not _named_ends(below[0])
        if only_titles_above and fits and _reads_as_header(row, below):
            return place
        only_titles_above &= len(row) != width
    return places[0] if options.header else None


def _choose_ends(
    names: list[str], rows: Rows, columns: Sequence[str] | None, width: int, name: str
) -> list[int]:
    """The places of the two columns of nodes."""
    if columns is not None:
        return [_column_place(column, names, width, "--columns", name) for column in columns]
    if named := _named_ends(names):
        return named
    if (both := _edge_name_column(names, rows)) is not None:
        return [both, both]
    if width == 2 and names and names[1].casefold() == "weight":
        raise ValueError(f"{name} has the columns {listed(names)}, and two of nodes are needed.")
    familiar = any(map(_WEIGHT_NAMES.fullmatch, names)) or _numbered_pair(names)
    if width > _MAX_UNNAMED_COLUMNS and not familiar:
        raise ValueError(
            f"{name} has {width:,} columns, and does not look like a list of edges. If it is one, "
            "name the two columns of nodes with --columns. An adjacency table needs the same names "
            "along both sides, in the same order, and no blank cell."
        )
    whole = [row for row in rows if len(row) == width]
    if width > 2 and names and (not names[0] or _numbers_the_edges(names, whole)):
        return [1, 2]
    if width > 3 and _opens_with_measurements(whole):
        raise ValueError(
            f"{name} begins with a column of measurements, not of nodes. Name the two columns of "
            "nodes with --columns."
        )
    return [0, 2] if width == 3 and _links_through_a_verb(whole) else [0, 1]


def _edge_name_column(names: list[str], rows: Rows) -> int | None:
    """The place of a column whose cells all read like "A (binds) B"."""
    for place in (names.index(column) for column in _EDGE_NAMES if column in names):
        if all(_EDGE_NAME.fullmatch("".join(row[place : place + 1])) for row in rows if row):
            return place
    return None


def _opens_with_measurements(rows: Rows) -> bool:
    """Whether one of the first two columns is mostly fractions, and they share no value."""
    first, second = ({row[place] for row in rows} for place in range(2))
    return not first & second and any(
        2 * len(list(filter(_FRACTION.fullmatch, cells))) > len(cells) for cells in (first, second)
    )


def _numbers_the_edges(names: list[str], rows: Rows) -> bool:
    """Whether the first column counts up by one, and leaves two columns for the nodes."""
    numbers = [int(row[0]) for row in rows if row[0].isdecimal()]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    is_taken = _numbered_pair(names) or _WEIGHT_NAMES.fullmatch(names[2])
    return len(numbers) >= _MIN_COUNTED and steps == {1} and not is_taken


def _links_through_a_verb(rows: Rows) -> bool:
    """Whether lines read like "A binds B", as in Cytoscape's SIF."""
    first, middle, last = ({row[place] for row in rows} for place in range(3))
    if any(map(NUMBER.fullmatch, middle)) or middle & (first | last) or not first & last:
        return False
    return len(middle) == 1 or not any(map(NUMBER.fullmatch, last))


def _choose_weight(names: list[str], rows: Rows, ends: list[int], width: int) -> int | None:
    """The place of the weights: a column so named, or else numbers right after the nodes."""
    if names and "interactor" in names[ends[0]].casefold():
        return None  # each experiment has its own kind of score, and most have none
    for place, column in enumerate(names):
        if _WEIGHT_NAMES.fullmatch(column) and place not in ends:
            return place
    place = max(ends) + 1
    if (
        place >= width
        or ends[0] == ends[1]
        or (names and (place + 1 < width or _NOT_WEIGHTS.search(names[place])))
    ):
        return None
    cells = [row[place] for row in rows if len(row) > place]
    numbers = [float(cell.replace(",", ".")) for cell in cells if NUMBER.fullmatch(cell)]
    return place if 2 * len(numbers) > len(cells) and min(numbers) < _UNIX_TIME else None


def _column_place(column: str, names: list[str], width: int, option: str, name: str) -> int:
    """The place of a column that is given by its name, or by its number from 1."""
    if column not in names and column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    if not names:
        raise ValueError(
            f"{option}: {name} has no header, so give a number from 1 to {width}, not "
            f"{quoted(column)}."
        )
    return find_column(column, names, option, name)


def _reads_as_header(row: list[str], below: Rows) -> bool:
    if stem := _numbered_pair(row):
        return not any(cell.startswith(stem) for later in below for cell in later)
    if any(map(NUMBER.fullmatch, row)):
        return False
    # Words above a column of numbers.
    return any(
        all(NUMBER.fullmatch(later[place]) for later in below if len(later) > place)
        for place in range(min(len(row), len(below[0])))
    )


def _numbered_pair(names: Sequence[str]) -> str | None:
    """What the first two names share, if they are like gene1 and gene2, or id_a and id_b."""
    pair = _NUMBERED_PAIR.fullmatch("\n".join(names[:2]))
    return pair[1] if pair else None


def _named_ends(names: Sequence[str]) -> list[int]:
    plain = [_DECORATION.sub("", name.casefold()) for name in names]
    for pair in _END_NAMES:
        if set(pair) <= set(plain):
            return [plain.index(end) for end in pair]
    folded = [name.casefold() for name in names]
    pairs = [
        [place, folded.index(second)]
        for place, first in enumerate(folded)
        if len(names) > 3 and _FIRST_OF_PAIR.fullmatch(first)
        if (second := first[:-1] + chr(ord(first[-1]) + 1)) in folded
    ]
    # Every interactor has a symbol, and not all have a number.
    return max(pairs, key=lambda pair: "symbol" in folded[pair[0]], default=[])
