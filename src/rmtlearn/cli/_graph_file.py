"""The options that say how to read a graph."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rmtlearn.cli._table_file import _SEPARATORS
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn._core.models.graph import Graph
    from rmtlearn._core.typing import Array


def _option(*flags: str, **settings: Any) -> Any:
    return Option(*flags, rich_help_panel="Reading the file", show_default=False, **settings)


@dataclass(frozen=True)
class GraphFile:
    """A graph on disk, and how to read it."""

    file: Annotated[
        Path,
        Argument(
            help="An edge list, or a GML, GraphML, Pajek or Matrix Market file; - for standard "
            "input.",
            show_default=False,
        ),
    ]
    columns: Annotated[
        str | None,
        _option(metavar="A,B", help="The two columns of nodes, by name or by number from 1."),
    ] = None
    weight: Annotated[
        str | None, _option(metavar="COLUMN", help="The column or the attribute of edge weights.")
    ] = None
    unweighted: Annotated[bool, _option("--unweighted", help="Count every edge as 1.")] = False
    header: Annotated[
        bool | None, _option("--header/--no-header", help="Whether the columns have names.")
    ] = None
    separator: Annotated[
        str | None, _option(metavar="CHARACTER", help="What separates the fields, or tab or space.")
    ] = None
    encoding: Annotated[
        str | None, _option(metavar="NAME", help="The encoding of the text, such as cp1250.")
    ] = None
    labels: Annotated[
        Path | None,
        _option(metavar="FILE", help="Known labels to compare the result with; never used to fit."),
    ] = None
    target: Annotated[
        str | None, _option(metavar="COLUMN", help="The column of --labels, if it has several.")
    ] = None

    @property
    def paths(self) -> list[Path | None]:
        """Every file that these options read."""
        return [self.file, self.labels]

    def read(self) -> tuple["Graph", "Array | None"]:
        """Read the graph and say how. Also return its nodes' known labels, if there are any."""
        from rmtlearn.io._graphs import read_graph, read_node_sheet

        if self.target and not self.labels:
            raise ValueError("--target picks a column of --labels. For the edges, use --columns.")
        graph = read_graph(
            self.file,
            columns=None if self.columns is None else self.columns.split(","),
            weight=self.weight,
            weighted=not self.unweighted,
            header=self.header,
            separator=_SEPARATORS.get(self.separator or "", self.separator),
            encoding=self.encoding,
        )
        note("\n".join(graph.notes))
        if not self.labels:
            return graph, None
        sheet = read_node_sheet(self.labels, graph.nodes, self.encoding)
        notes = list(sheet.notes)
        if self.target and len(sheet.columns) == 1 and not sheet.has(self.target):
            notes.append(f"--target has no effect: {sheet.file_name} has one column of labels.")
        if notes:
            note("\n".join(notes))
        return replace(graph, notes=(*graph.notes, *notes)), sheet.labels(self.target)
