"""Graph files that describe themselves: GML, GraphML, Pajek and Matrix Market."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array
from rmtlearn.io._graphs.edges import Edges
from rmtlearn.io._matrix_market import BYTES_PER_NAME, parse_matrix_market
from rmtlearn.io._names import find_column, quoted

GML_OPENING = re.compile(r"^[ \t]*graph\s*\[", re.MULTILINE)
GRAPHML_OPENING = re.compile(r"\s*<(\?xml|!|graphml)")
PAJEK_OPENING = re.compile(r"^[ \t]*\*vertices\b", re.IGNORECASE | re.MULTILINE)

_PAJEK_FIELD = re.compile(r'"([^"]*)"|(\S+)')
_WEIGHT_ATTRIBUTES = ["weight", "Weight", "value"]
# Strings and comments are matched so that nothing inside them is.
_GML_BARE_EXPONENT = re.compile(r'"[^"]*"|#.*|(\s[+-]?\d+)(?=[eE][+-]?\d+\b)')
_GRAPHML = "http://graphml.graphdrawing.org/xmlns"


def parse_gml(text: str, name: str, weight: str | None) -> Edges:
    """Nodes are named by their labels, if each has its own, and otherwise by their ids."""
    import networkx as nx

    # Files often repeat an edge without declaring that they may, which NetworkX refuses.
    text = GML_OPENING.sub(r"\g<0> multigraph 1 ", text, count=1)
    if re.search(r"\d[eE]", text):  # NetworkX reads 1e-05 as 1, and 1.e-05 as it should
        text = _GML_BARE_EXPONENT.sub(lambda found: found[0] + "." * bool(found[1]), text)
    graph = _parsed(lambda: nx.parse_gml(text, label="id"), name, "GML")
    names = _attribute(graph, "label") or _attribute(graph, "name") or list(graph)
    return _networkx_edges("GML", graph, names, name, weight)


def parse_graphml(text: str, name: str, weight: str | None) -> Edges:
    """Nodes are named by their ids, unless those are the n0, n1, … that igraph and yEd make up."""
    graph = _parsed(lambda: _flat_graphml(text), name, "GraphML")
    made_up = all(node == f"n{place}" for place, node in enumerate(graph))
    names = (_attribute(graph, "name") or _attribute(graph, "label")) if made_up else None
    edges = _networkx_edges("GraphML", graph, names or list(graph), name, weight)
    if (n_graphs := graph.graph["n_graphs"]) > 1:
        return replace(edges, notes=(*edges.notes, f"Took the first of the {n_graphs:,} graphs."))
    return edges


def _flat_graphml(text: str) -> Any:
    """Give NetworkX the one case that it reads whole: no nesting, and defaults meant for edges."""
    import networkx as nx

    root = ElementTree.fromstring(
        text.lstrip().replace("<graphml>", f'<graphml xmlns="{_GRAPHML}">')
    )
    for key in root.iterfind("{*}key"):
        key.attrib.setdefault("attr.name", key.get("id", ""))
        if key.get("for", "all") == "all":
            key.set("for", "edge")
    graphs = root.findall(f"{{{_GRAPHML}}}graph")
    if not graphs:
        raise ValueError("it holds no graph")
    flat = ElementTree.Element(graphs[0].tag, graphs[0].attrib)
    for tag in ("node", "edge", "hyperedge"):
        for element in graphs[0].iter(f"{{{_GRAPHML}}}{tag}"):
            element.attrib.pop("yfiles.foldertype", None)
            if element.attrib.pop("directed", None) == "true":
                flat.set("edgedefault", "directed")
            flat.append(element)
    reader = nx.GraphMLReader(force_multigraph=True)
    graph = reader.make_graph(flat, *reader.find_graphml_keys(root))
    graph.graph["n_graphs"] = len(graphs)
    return graph


def parse_adjacency(text: str, name: str) -> Edges:
    """A square matrix in the Matrix Market format."""
    matrix = parse_matrix_market(text, name)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"{name} holds a {matrix.shape[0]:,} × {matrix.shape[1]:,} matrix, and an adjacency "
            "matrix must be square."
        )
    if "general" in text.lstrip().partition("\n")[0].lower():
        return Edges.of_matrix("Matrix Market", matrix)
    # The file lists each edge once; it is the reader that has filled in the other triangle.
    return Edges.of_matrix("Matrix Market", sparse.tril(matrix))


def parse_pajek(text: str, name: str) -> Edges:
    """Read by hand, since NetworkX merges nodes with one label and skips all but one section."""
    names: list[str] = []
    edges: list[tuple[int, int, float]] = []
    directed, n_first_mode = False, 0
    for number, section, row, fields in _pajek_lines(text):
        try:
            if section == "*vertices" and row == 0:
                n_nodes = int(fields[1])
                require_memory(BYTES_PER_NAME * n_nodes, f"{name} has {n_nodes:,} nodes, which")
                if names:
                    raise ValueError("a second network starts here")
                names = [str(node + 1) for node in range(n_nodes)]
                n_first_mode = int(fields[2]) if fields[2:] and fields[2].isdecimal() else 0
            elif section == "*vertices":
                names[_pajek_node(fields[0], names)] = fields[min(1, len(fields) - 1)]
            elif row:
                edges += _pajek_edges(section, row, fields, names, n_first_mode)
                directed |= section.startswith("*arcs")
        except (ValueError, IndexError) as error:
            cause = "a field is missing" if isinstance(error, IndexError) else error
            raise ValueError(f"{name}, line {number:,}, is not valid Pajek: {cause}.") from error
    notes: tuple[str, ...] = ()
    if len(set(names)) < len(names):
        names = [str(node + 1) for node in range(len(names))]
        notes = ("Some labels repeat, so nodes go by their numbers.",)
    table = np.array(edges, dtype=float).reshape(-1, 3)
    return Edges("Pajek", _as_text(names), table[:, :2].astype(int), table[:, 2], directed, notes)


def _pajek_lines(text: str) -> Iterator[tuple[int, str, int, list[str]]]:
    """Each line's number, its section, its place in that (0 is the heading), and its fields."""
    section, row = "", 0
    for number, line in enumerate(text.split("\n"), 1):
        fields = [in_quotes or bare for in_quotes, bare in _PAJEK_FIELD.findall(line)]
        if fields and not fields[0].startswith("%"):
            section, row = (fields[0].lower(), 0) if fields[0][:1] == "*" else (section, row + 1)
            yield number, section, row, fields


def _pajek_edges(
    section: str, row: int, fields: list[str], names: list[str], n_first_mode: int
) -> list[tuple[int, int, float]]:
    if section in ("*edges", "*arcs"):
        # A drawing option, which starts with a letter, may stand where the weight would.
        weight = float(fields[2]) if len(fields) > 2 and not fields[2][:1].isalpha() else 1.0
        return [(_pajek_node(fields[0], names), _pajek_node(fields[1], names), weight)]
    if section in ("*edgeslist", "*arcslist"):
        source, *targets = (_pajek_node(field, names) for field in fields)
        return [(source, target, 1.0) for target in targets]
    if section == "*matrix":
        # In a two-mode network, the rows are the first kind of node and the columns the second.
        first = len(names) - len(fields)
        if first not in (0, n_first_mode) or 0 < first < row:
            shape = f"{n_first_mode or len(names):,} × {len(names) - n_first_mode:,}"
            raise ValueError(f"the matrix must be {shape}")
        source, cells = _pajek_node(str(row), names), enumerate(map(float, fields), first)
        return [(source, target, weight) for target, weight in cells if weight]
    raise ValueError(f"the section {quoted(section)} is not known")


def _pajek_node(field: str, names: list[str]) -> int:
    if not (field.isdecimal() and 1 <= int(field) <= len(names)):
        raise ValueError(f"{quoted(field)} is not a node's number from 1 to {len(names):,}")
    return int(field) - 1


def _parsed(parse: Callable[[], Any], name: str, form: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except MemoryError:
        raise
    except Exception as error:  # NetworkX meets a damaged file with errors of many kinds
        raise ValueError(f"{name} cannot be read as {form}: {str(error)[:200]}") from error


def _attribute(graph: Any, key: str) -> list[str] | None:
    """The nodes' values for `key`, if every node has a different one."""
    values = [str(value) for _, value in graph.nodes(data=key) if value is not None]
    return values if len(set(values)) == len(graph) else None


def _networkx_edges(
    form: str, graph: Any, names: Sequence[Any], name: str, weight: str | None
) -> Edges:
    places = {node: place for place, node in enumerate(graph)}
    ends = np.array([(places[u], places[v]) for u, v in graph.edges()], dtype=int).reshape(-1, 2)
    defaults = graph.graph.get("edge_default", {}) if form == "GraphML" else {}
    keys = sorted({key for *_, data in graph.edges(data=True) for key in data} | set(defaults))
    if weight is not None:
        weight = keys[find_column(weight, keys, "--weight", name)]
    weight = weight or next((key for key in _WEIGHT_ATTRIBUTES if key in keys), None)
    if weight is None:
        return Edges(form, _as_text(names), ends, None, graph.is_directed())
    values = (value for *_, value in graph.edges(data=weight, default=defaults.get(weight, 1)))
    weights = np.fromiter(map(_number, values), float, len(ends))
    notes = (f"Weights come from the attribute {quoted(weight)}.",)
    return Edges(form, _as_text(names), ends, weights, graph.is_directed(), notes)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _as_text(names: Sequence[Any]) -> Array:
    return np.array(list(map(str, names)), dtype=object)
