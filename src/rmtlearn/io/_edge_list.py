"""Edge lists: a pair of nodes on each line, perhaps with a weight. Also a square table of weights."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rmtlearn._core.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io import _edge_layout as layout
from rmtlearn.io._edges import Edges
from rmtlearn.io._names import listed, quoted

_COMMENT = re.compile(r"^[ \t]*[#%].*", re.MULTILINE)
# NetworkX ends each line with the edge's attributes, as a Python dict.
_ATTRIBUTES = re.compile(r"\{('[^{\n]*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,})]+)")
_SAMPLE_LINES = 1000
_SEPARATOR_NAMES = {"\t": "tabs", " ": "blanks", ",": "commas", ";": "semicolons"}
# A smaller square of numbers is as likely to be a few edges.
_MIN_MATRIX_NODES = 4


@dataclass(frozen=True)
class EdgeListOptions:
    """What the user said about the layout; see `read_graph`."""

    columns: Sequence[str] | None
    weight: str | None
    weighted: bool
    header: bool | None
    separator: str | None


def parse_edge_list(text: str, name: str, options: EdgeListOptions) -> Edges:
    """Read the edges. Every cell stays text until it is known to be a weight."""
    text, notes = _without_comments(text)
    n_blank = len(text) - len(text.lstrip("\n"))
    lines = text[n_blank:].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    try:
        separator = options.separator or layout.guess_separator(lines)
        rows = layout.split_lines(lines, separator)
    except csv.Error as error:
        raise ValueError(f"{name} cannot be read as a list of edges: {error}.") from error
    if layout.usual_width(rows) < 2:
        raise ValueError(f"{name} holds no edges: each line needs two nodes and a separator.")
    form = f"separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}"
    if options.columns is None and _is_square(rows):
        return _matrix_edges(layout.split_lines(text.split("\n"), separator), name, form)
    wanted = [key for key in [*(options.columns or ()), options.weight] if key and not key.isdigit()]
    header = layout.find_header(rows, options.header, wanted)
    start = next(i for i, row in enumerate(rows) if len(row) > 1) if header is None else header + 1
    if titles := [line for line in lines[: start if header is None else header] if line.strip()]:
        notes.append(f"Skipped {count_of(len(titles), 'line')} at the top: {listed(titles)}.")
    if not any(rows[start:]):
        raise ValueError(f"{name} has a header and no edges.")
    width = layout.usual_width(rows[start:])
    names = [] if header is None else [""] * (width - len(rows[header]) == 1) + rows[header]
    width = max(width, len(names), 2) if separator != " " or not names else len(names)
    names += [""] * (width - len(names)) if names else []
    n_cells = max(width, *(line.count(separator) + 1 for line in lines)) if separator != " " else 0
    cells = _read_cells(text, name, separator, n_blank + start, width, max(n_cells, width + 1))
    ends = layout.choose_ends(names, options.columns, width, name)
    weight = layout.choose_weight(names, rows[start:], ends, width) if options.weighted else None
    if options.weight is not None:
        weight = layout.column_place(options.weight, names, width, "--weight", name)
    nodes, places = _nodes(cells[ends], name)
    notes += _column_notes(names, width, ends, weight)
    if header is None and options.header is None and _might_be_header(nodes, places):
        notes.append(f"Took {listed(nodes[:2].tolist())} for an edge; if it is not, pass --header.")
    weights = None if weight is None else _weights(cells[weight], name)
    return Edges(f"an edge list {form}", nodes, places, weights, notes=tuple(notes))


def _without_comments(text: str) -> tuple[str, list[str]]:
    """Blank the comments, so that lines keep their numbers, and reduce attributes to weights."""
    n_comments = 0
    if "#" in text or "%" in text:
        text, n_comments = _COMMENT.subn("", text)
    if "}" in text:
        text = _ATTRIBUTES.sub(lambda m: [*_WEIGHT_ATTRIBUTE.findall(m[0]), "1"][0], text)
    notes = [f"Skipped {count_of(n_comments, 'line')} starting with # or %."] if n_comments else []
    return text, notes


def _read_cells(
    text: str, name: str, separator: str, start: int, width: int, n_cells: int
) -> pd.DataFrame:
    """The filled lines from `start` on, indexed by line number; all must have `width` cells."""
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            cells = pd.read_csv(
                io.BytesIO(("\n" * start + text.split("\n", start)[-1]).encode()),
                sep=r"\s+" if separator == " " else separator,
                names=range(n_cells),
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except (ValueError, pd.errors.ParserWarning) as error:
        line = re.search(r"fields in line (\d+)", str(error))
        cause = f"line {int(line[1]):,} has too many fields" if line else "a quote is not closed"
        raise ValueError(f"{name} cannot be read as a list of edges: {cause}.") from error
    cells.index += 1
    filled = cells.to_numpy() != ""
    lacking = ~filled[:, width - 1] if separator == " " else False  # blanks hide which is missing
    ragged = filled.any(axis=1) & (filled[:, width:].any(axis=1) | lacking)
    if ragged.any():
        row = ragged.argmax()
        raise ValueError(
            f"{name}, line {row + 1:,}, has {count_of(filled[row].sum(), 'field')} where most "
            f"have {width}. Put quotes around names that hold the separator."
        )
    return cells.loc[filled.any(axis=1), : width - 1]


def _nodes(ends: pd.DataFrame, name: str) -> tuple[Array, Array]:
    """The names in order of first appearance, and each edge's two places among them."""
    places, spellings = pd.factorize(ends.to_numpy().ravel())
    merged, nodes = pd.factorize(np.array([cell.strip() for cell in spellings], dtype=object))
    places = merged[places].reshape(-1, 2)
    broken = np.array([not node or "\n" in node for node in nodes])[places].any(axis=1)
    if broken.any():
        raise ValueError(
            f"{name}, line {ends.index[broken.argmax()]:,}, does not name two nodes: a field is "
            "missing, or a quote is not closed."
        )
    return nodes, places


def _weights(cells: pd.Series, name: str) -> Array:
    places, spellings = pd.factorize(cells.to_numpy())
    _refuse_thousands(spellings, name)
    values = np.array([_number(cell) for cell in spellings])[places]
    if np.isnan(values).any():
        row = np.isnan(values).argmax()
        raise ValueError(
            f"{name}, line {cells.index[row]:,}: the weight {quoted(cells.iloc[row])} is not a "
            "number. Correct it, name another column with --weight, or pass --unweighted."
        )
    return values


def _refuse_thousands(spellings: Array, name: str) -> None:
    """Refuse weights such as 1,200, unless another one shows that the comma is a decimal mark."""
    with_commas = [cell.strip() for cell in spellings if "," in cell]
    if with_commas and all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell) for cell in with_commas):
        raise ValueError(
            f"{name}: the comma in the weight {quoted(with_commas[0])} could mark thousands or "
            "decimals. Write the weights with a decimal point alone."
        )


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if layout.NUMBER.fullmatch(cell.strip()) else np.nan


def _column_notes(names: list[str], width: int, ends: list[int], weight: int | None) -> list[str]:
    if width == 2 and not names:
        return []
    called = [quoted(names[i]) if names and names[i] else str(i + 1) for i in range(width)]
    note = f"Nodes are in columns {called[ends[0]]} and {called[ends[1]]}"
    notes = [note + ("." if weight is None else f", and weights in {called[weight]}.")]
    if unused := [called[i] for i in range(width) if i not in (*ends, weight)]:
        advice = "; --weight names a column of weights" if weight is None else ""
        notes.append(f"Left out the other columns ({', '.join(unused)}){advice}.")
    return notes


def _might_be_header(nodes: Array, places: Array) -> bool:
    """Whether the first line holds two words that no other line has."""
    return len(places) > 1 and places[1:].min() > 1 and not layout.NUMBER.fullmatch(nodes[0])


def _is_square(rows: layout.Rows) -> bool:
    """Whether the rows open a table that has a node for each row and each column."""
    sampled = len(rows) == _SAMPLE_LINES
    first, *rest = (row for row in rows if row)
    width = layout.usual_width(rest)
    if width < _MIN_MATRIX_NODES or (len(rest) + 1 not in (width, width + 1) and not sampled):
        return False
    if [row[0] for row in rest] == first[1 - width :][: len(rest)]:
        return True
    numbers = rest if len(rest) == width else [first, *rest]
    diagonal = {_number(row[place]) for place, row in enumerate(numbers) if place < len(row)}
    return len(numbers) <= width and diagonal in ({0}, {1})


def _matrix_edges(rows: layout.Rows, name: str, form: str) -> Edges:
    first, *rest = (row for row in rows if row)
    n, nodes, cells = len(rest), None, [first, *rest]
    if [row[0] for row in rest] == first[-n:]:
        nodes, cells = first[-n:], [row[1:] for row in rest]
    elif len(first) == n:
        nodes, cells = first, rest
    if any(len(row) != len(cells) for row in cells):
        raise ValueError(f"{name} looks like an adjacency matrix, but is not square.")
    lines = [number for number, row in enumerate(rows, 1) if row][-len(cells) :]
    flat = pd.Series(np.array(cells, dtype=object).ravel(), np.repeat(lines, len(cells)))
    weights = _weights(flat, name)
    names = None if nodes is None else np.array(nodes, dtype=object)
    return Edges.of_matrix(f"an adjacency matrix {form}", weights.reshape(len(cells), -1), names)
