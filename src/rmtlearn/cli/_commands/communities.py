"""`rmtlearn communities`."""

from itertools import compress
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rmtlearn.cli._command import Significance
from rmtlearn.cli._graph_file import GraphFile
from rmtlearn.cli._known_labels import compared_with_labels
from rmtlearn.cli._output import Output
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn._core.models.graph import Graph
    from rmtlearn.graph import CommunityDetection
    from rmtlearn.report import Section

# A larger drawing is a tangle, and slow to lay out.
_MAX_DRAWN_NODES, _MAX_DRAWN_EDGES = 400, 5000
_MAX_COMMUNITIES = 32

Method = Literal["auto", "l_alpha", "bethe_hessian"]


def communities(
    source: GraphFile,
    output: Output,
    k: Annotated[
        int | None, Option("-k", min=1, help="The number of communities; found if not given.")
    ] = None,
    max_communities: Annotated[
        int, Option(min=2, help="The most that may be found.")
    ] = _MAX_COMMUNITIES,
    method: Annotated[
        Method, Option(help="The full method, or one of two plain spectral ones.")
    ] = "auto",
    degree_exponent: Annotated[
        float | None, Option(min=0, max=1, help="The α of l-alpha; estimated if not given.")
    ] = None,
    significance: Significance = 0.005,
) -> None:
    """Find a graph's communities, or find that there are none."""
    from rmtlearn.io._source import source_name

    output.check(*source.paths)
    if degree_exponent is not None and method != "l_alpha":
        raise ValueError("--degree-exponent needs --method l-alpha.")
    graph, known = source.read()
    if k and max_communities != _MAX_COMMUNITIES:
        note("With -k, --max-communities only sets how far the spectrum is searched.")
    if source.unweighted:
        note("Every edge counts as 1, whether or not the file has weights.")

    from rmtlearn.graph import CommunityDetection  # slow to load, so a bad file is refused first

    model = CommunityDetection(
        k or "auto",
        method,
        degree_exponent="auto" if degree_exponent is None else degree_exponent,
        max_communities=max_communities,
        significance=significance,
        random_state=output.seed,
    ).fit(graph)
    output.deliver(
        compared_with_labels(model.summary(), model.labels_, known),
        title=f"Communities in {source_name(source.file)}",
        notes=graph.notes,
        columns=lambda: [
            ("node", graph.nodes),
            ("community", model.labels_),
            ("confidence", model.confidence_.round(4)),
        ],
        sections=lambda: community_sections(model, graph),
    )


def community_sections(model: "CommunityDetection", graph: "Graph") -> list["Section"]:
    """The figures of a report on communities."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    cut_short = model.n_detectable_ > model.max_communities
    spectrum = Section(
        "Eigenvalues against the noise",
        "A random graph with the same degrees stays inside the band. Points above it mark groups "
        "that link inside, and points below it groups that avoid themselves."
        + " The search stopped early: there are more, and the last shown are too low."
        * cut_short,
        lambda ax: plot.graph_spectrum(model, ax=ax),
    )
    drawing = Section(
        "The graph",
        "Color is the community, and size the number of links. Pale nodes are less certain.",
        lambda ax: plot.network(graph, model.labels_, confidence=model.confidence_, ax=ax),
    )
    matrix = Section(
        "Links in community order",
        "A row and a column for each node, with each community's best-linked nodes first. Groups "
        "that link inside show as dark squares on the diagonal.",
        lambda ax: plot.adjacency(graph, model.labels_, ax=ax),
    )
    sizes = Section(
        "Community sizes",
        "The number of nodes in each community.",
        lambda ax: plot.group_sizes(model.labels_, noun="community", ax=ax),
    )
    small = graph.n_nodes <= _MAX_DRAWN_NODES and graph.n_edges <= _MAX_DRAWN_EDGES
    wanted = [graph.n_edges > 0, small, graph.n_edges > 0, model.n_communities_ > 1]
    return list(compress([spectrum, drawing, matrix, sizes], wanted))
