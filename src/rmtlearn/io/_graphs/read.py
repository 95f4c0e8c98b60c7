"""Read a graph from any of the usual files, and known labels for its nodes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rmtlearn._core.models.graph import Graph
from rmtlearn._core.typing import Array
from rmtlearn.io._graphs import formats
from rmtlearn.io._graphs.edge_layout import EdgeListOptions
from rmtlearn.io._graphs.edge_list import parse_edge_list
from rmtlearn.io._graphs.edges import Edges
from rmtlearn.io._labels import Sheet, read_sheet
from rmtlearn.io._matrix_market import is_matrix_market
from rmtlearn.io._source import Source, read_text, source_name

# A format shows itself within this many characters.
_OPENING = 10_000
_NODE_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
# Numbers that leave out more than half of their range are names, and not a count.
_MAX_RANGE_PER_NODE = 2


def read_graph(
    path: Source,
    *,
    columns: Sequence[str | int] | None = None,
    weight: str | int | None = None,
    weighted: bool = True,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Graph:
    r"""Read an edge list, an adjacency table, or a GML, GraphML, Pajek or Matrix Market file.

    The format is told from the contents, which may be gzipped. Loops are dropped, repeated edges
    merged and directions ignored; the graph's `notes` say so, and how the file was read.

    Parameters
    ----------
    path : str or Path
        The file, or "-" for standard input.
    columns : pair of str or int, optional
        The two columns of nodes in an edge list, by name or by number from 1. By default, those
        called source and target or the like, or else the first two.
    weight : str or int, optional
        The column or the edge attribute that holds the weights. By default, one called weight or
        the like, or else a third column of numbers.
    weighted : bool
        If false, every edge counts as 1.
    header : bool, optional
        Whether an edge list starts with the names of its columns. By default, it is inferred.
    separator : str, optional
        The character between an edge list's fields; " " is any run of blanks. By default, it is
        inferred.
    encoding : str, optional
        The encoding of the text, such as "cp1250". By default it is inferred, and a note names it
        unless it is UTF-8.

    Returns
    -------
    Graph

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from rmtlearn.io import read_graph
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "calls.csv")
    ...     _ = path.write_text("from,to,weight\n007,NA,2\nNA,Zoe,3\n")
    ...     graph = read_graph(path)
    >>> graph.nodes.tolist(), graph.n_edges
    (['007', 'NA', 'Zoe'], 2)
    """
    if columns is not None and (isinstance(columns, str) or len(set(columns)) != 2):
        raise ValueError(f"--columns takes two different columns; got {columns!r}.")
    if separator is not None and (len(separator) != 1 or separator in '\n\r"' or separator > "~"):
        raise ValueError(f"--separator takes one ASCII character; got {separator!r}.")
    if weight is not None and not weighted:
        raise ValueError("--weight and --unweighted contradict each other.")
    options = EdgeListOptions(
        None if columns is None else [str(column) for column in columns],
        None if weight is None else str(weight),
        weighted,
        header,
        separator,
    )
    name = source_name(path)
    text, notes = read_text(path, encoding)
    graph = _parse(text, name, options).to_graph(name, weighted=weighted)
    return replace(graph, notes=(*graph.notes, *notes))


def read_node_labels(path: Source, nodes: Array, column: str | None = None) -> Array:
    """Return each node's known label as text, or None where the file gives none."""
    return read_node_sheet(path, nodes).labels(column)


def read_node_sheet(path: Source, nodes: Array, encoding: str | None = None) -> Sheet:
    """Read what a file of labels says of each node.

    Labels that do not name their nodes follow the nodes' numbers, if that is what the names are.
    They may then include nodes that have no edge, and so are absent from an edge list.
    """
    if not all(map(_NODE_NUMBER.fullmatch, nodes)):
        return read_sheet(path, nodes, encoding)
    numbers = nodes.astype(int)
    try:
        sheet, rows = read_sheet(path, np.sort(numbers), encoding), np.argsort(np.argsort(numbers))
    except ValueError:
        first = min(numbers.min(), 1)
        if not len(numbers) < numbers.max() + 1 - first < _MAX_RANGE_PER_NODE * len(numbers):
            raise
        sheet, rows = read_sheet(path, range(first, numbers.max() + 1), encoding), numbers - first
    return replace(sheet, columns=[column[rows] for column in sheet.columns])


def _parse(text: str, name: str, options: EdgeListOptions) -> Edges:
    opening = text[:_OPENING]
    if formats.GRAPHML_OPENING.match(opening):
        edges = formats.parse_graphml(text, name, options.weight)
    elif formats.GML_OPENING.search(opening):
        edges = formats.parse_gml(text, name, options.weight)
    elif is_matrix_market(opening):
        edges = formats.parse_adjacency(text, name)
    elif formats.PAJEK_OPENING.search(opening):
        edges = formats.parse_pajek(text, name)
    else:
        return parse_edge_list(text, name, options)
    unnamed_weight = options.weight if edges.form in ("Pajek", "Matrix Market") else None
    if (options.columns, options.header, options.separator, unnamed_weight) != (None,) * 4:
        raise ValueError(f"{name} is a {edges.form} file, so options about columns do not apply.")
    return edges
