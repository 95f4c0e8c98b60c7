"""Edge lists: a pair of nodes on each line, perhaps with a weight. Also adjacency tables."""

import io
import re
import unicodedata
import warnings
from dataclasses import replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array
from rmtlearn.io._graphs.edge_layout import (
    NUMBER,
    EdgeListOptions,
    Layout,
    Rows,
    names_nodes,
    split_lines,
    usual_width,
)
from rmtlearn.io._graphs.edges import Edges
from rmtlearn.io._names import listed, quoted
from rmtlearn.io._separator import choose_separator

_COMMENT = re.compile(r"^[ \t]*[#%].*", re.MULTILINE)
_LAST_OPENING_COMMENT = re.compile(
    r"(?:[#%].*\n)*(?P<mark>[#%]+ *)(?P<words>.*)\n(?P<edge>[^#%\n].*)"
)
_KONECT_BIPARTITE = re.compile(r"% *bip\b")
# NetworkX ends each line with the edge's attributes, as a Python dict.
_ATTRIBUTES = re.compile(r"\{('[^{\n]*)?\}$", re.MULTILINE)
_WEIGHT_ATTRIBUTE = re.compile(r"'weight': (?:np\.\w+\()?([^,})]+)")
_MARKS_AT_END = re.compile(r"(?<![,;])[,;]+$", re.MULTILINE)
_SAMPLE_LINES = 1000
_SEPARATOR_NAMES = {"\t": "tabs", " ": "blanks", ",": "commas", ";": "semicolons"}
# A smaller square of numbers is as likely to be a few edges.
_MIN_MATRIX_NODES = 4


def parse_edge_list(text: str, name: str, options: EdgeListOptions) -> Edges:
    """Read the edges. Every cell stays text until it is known to be a weight."""
    two_kinds = bool(_KONECT_BIPARTITE.match(text))
    text, notes = _without_comments(_with_header_uncommented(text))
    n_blank = len(text) - len(text.lstrip("\n"))
    lines = text[n_blank:].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    separator = options.separator or choose_separator("\n".join(lines), wordy=True)
    if separator == " " and any(line.endswith((",", ";")) for line in lines):
        return parse_edge_list(_MARKS_AT_END.sub("", text), name, options)
    rows = split_lines(lines, separator)
    form = f"separated by {_SEPARATOR_NAMES.get(separator, repr(separator))}"
    if usual_width(rows) < 2:
        raise ValueError(f"{name} holds no edges: each line needs two nodes and a separator.")
    if options.columns is None and _is_square(rows):
        if options.weight is not None:
            raise ValueError(f"{name} is an adjacency table, so --weight does not apply.")
        edges = _matrix_edges(split_lines(text.split("\n"), separator), name, form)
        idle = "--header and --no-header have no effect on an adjacency table."
        return edges if options.header is None else replace(edges, notes=(idle,))
    layout = Layout.of(rows, options, name)
    n_cells = (
        layout.width + 1 if separator == " " else max(line.count(separator) + 2 for line in lines)
    )
    cells = _read_cells(text, name, separator, n_blank + layout.start, layout.width, n_cells)
    ends = _without_float_tails(_ends(cells, layout))
    if two_kinds:
        ends = ends.radd(["left:", "right:"])
        notes.append("The file numbers two kinds of node apart; they are named left:1 and right:1.")
    nodes, places = _nodes(ends, name)
    weights = None if layout.weight is None else _weights(cells[layout.weight], name)
    notes += layout.notes() + _notes_on_lookalikes(nodes)
    if layout.names and not names_nodes(layout.names) and all(map(str.isdecimal, nodes)):
        notes.append("A number names the same node in both columns; prefix them if it should not.")
    if not layout.names and options.header is None and _might_be_header(nodes, places):
        notes.append(f"Took {listed(nodes[:2].tolist())} for an edge; if it is not, pass --header.")
    return Edges(f"an edge list {form}", nodes, places, weights, notes=tuple(notes))


def _with_header_uncommented(text: str) -> str:
    """Keep the last opening comment if it names more columns than the two of nodes."""
    if found := _LAST_OPENING_COMMENT.match(text):
        lines = [found["words"], found["edge"]]
        header, edge = split_lines(lines, choose_separator("\n".join(lines), wordy=True))
        if len(header) == len(edge) > 2 and names_nodes(header):
            return text[: found.start("mark")] + text[found.start("words") :]
    return text


def _without_comments(text: str) -> tuple[str, list[str]]:
    """Blank the comments, so that lines keep their numbers, and reduce attributes to weights."""
    n_comments = 0
    if "#" in text or "%" in text:
        text, n_comments = _COMMENT.subn("", text)
    if "}" in text:
        absent = "1" if _WEIGHT_ATTRIBUTE.search(text) else ""
        text = _ATTRIBUTES.sub(lambda m: [*_WEIGHT_ATTRIBUTE.findall(m[0]), absent][0], text)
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
                names=range(max(n_cells, width)),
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


def _ends(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The two columns of nodes. A name like "A (binds) B" that cannot be cut gives empty ones."""
    if layout.ends[0] != layout.ends[1]:
        return cells[layout.ends]
    names = cells[layout.ends[0]]
    if "interaction" in layout.names:  # which tells its brackets from those in a node's name
        kinds = cells[layout.names.index("interaction")]
        parts = [name.split(f" ({kind}) ") for name, kind in zip(names, kinds, strict=True)]
    else:
        parts = [re.split(r" \([^()]*\)(?= )", name) for name in names]
    return pd.DataFrame([pair if len(pair) == 2 else ["", ""] for pair in parts], cells.index)


def _without_float_tails(ends: pd.DataFrame) -> pd.DataFrame:
    """Read 1.0 as 1 where one column of whole numbers was saved as floats and the other not."""
    floats = [
        cells.str.fullmatch(r"\d+\.0 *").all() for _, cells in ends.head(_SAMPLE_LINES).items()
    ]
    return ends.replace(r"^(\d+)\.0 *$", r"\1", regex=True) if sum(floats) == 1 else ends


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
    """Refuse weights such as 1,200 or 1.200, unless the others show that mark to be decimal."""
    with_commas = [cell.strip() for cell in spellings if "," in cell]
    if all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell) for cell in with_commas):
        unclear = with_commas
    else:
        unclear = [cell for cell in spellings if re.fullmatch(r"[1-9]\d{0,2}\.\d{3} *", cell)]
    if unclear:
        raise ValueError(
            f"{name}: the mark in the weight {quoted(unclear[0])} could stand for thousands or "
            "decimals. Write the weights with a decimal point alone."
        )


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell.strip()) else np.nan


def _notes_on_lookalikes(nodes: Array) -> list[str]:
    """Point out names that differ only in letter case, or in how an accent is encoded."""
    seen: dict[str, str] = {}
    for node in filterfalse(str.isdigit, nodes):
        if (other := seen.setdefault(unicodedata.normalize("NFKC", node).casefold(), node)) != node:
            return [f"Kept names that look alike, such as {listed([other, node])}, as two nodes."]
    return []


def _might_be_header(nodes: Array, places: Array) -> bool:
    """Whether the first line holds two words that no other line has."""
    return len(places) > 1 and places[1:].min() > 1 and not NUMBER.fullmatch(nodes[0])


def _is_square(rows: Rows) -> bool:
    """Whether the rows open a table that has a node for each row and each column."""
    sampled = len(rows) == _SAMPLE_LINES
    first, *rest = (row for row in rows if row)
    width = usual_width(rest)
    if width < _MIN_MATRIX_NODES or (len(rest) + 1 not in (width, width + 1) and not sampled):
        return False
    if _same_names(first[1 - width :][: len(rest)], rest):
        return True
    numbers = rest if len(rest) == width else [first, *rest]
    diagonal = {_number(row[place]) for place, row in enumerate(numbers) if place < len(row)}
    return len(numbers) <= width and diagonal in ({0}, {1})


def _same_names(header: list[str], rows: Rows) -> bool:
    return header == [row[0] for row in rows] and len(set(header)) == len(header)


def _matrix_edges(rows: Rows, name: str, form: str) -> Edges:
    first, *rest = (row for row in rows if row)
    n, nodes, cells = len(rest), None, [first, *rest]
    if _same_names(first[-n:], rest):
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
