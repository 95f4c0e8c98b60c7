"""`rmtlearn cluster`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from rmtlearn.cli._known_labels import compared_with_labels
from rmtlearn.cli._output import Output, with_feature_names
from rmtlearn.cli._table_file import Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn.cluster import AdaptiveSpectralClustering
    from rmtlearn.report import Section


def cluster(
    source: TableFile,
    output: Output,
    k: Annotated[
        int | None, Option("-k", min=1, help="The number of clusters; found if not given.")
    ] = None,
    predict: Predict = None,
) -> None:
    """Group the rows into clusters, or find that there are none."""
    from rmtlearn.cluster import AdaptiveSpectralClustering

    output.check(*source.paths, predict)
    table = source.read(lazy=True)
    wanted = source.read_like(table, predict) if predict else table
    model = AdaptiveSpectralClustering(k or "auto", random_state=output.seed).fit(table.X)
    labels = model.predict(wanted.X) if predict else model.labels_
    named = with_feature_names(model, table)
    output.deliver(
        compared_with_labels(named.summary(), labels, wanted.target),
        title=f"Clusters in {source.file.name}",
        notes=table.notes + (wanted.notes if predict else ()),
        columns=lambda: [(wanted.id_name, wanted.ids), ("cluster", labels)],
        sections=lambda: cluster_sections(named),
    )


def cluster_sections(model: "AdaptiveSpectralClustering") -> list["Section"]:
    """The figures of a clustering report."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    return [
        Section(
            "Cluster sizes",
            "The number of rows in each cluster.",
            lambda ax: plot.group_sizes(model.labels_, ax=ax),
        ),
    ]
