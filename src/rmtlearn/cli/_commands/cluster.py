"""`rmtlearn cluster`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from rmtlearn.cli._count_clusters import cluster_counts
from rmtlearn.cli._counts import CountOptions
from rmtlearn.cli._h5ad import check_output, h5ad_writers
from rmtlearn.cli._known_labels import compared_with_labels
from rmtlearn.cli._output import Output, with_feature_names
from rmtlearn.cli._table_file import Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn.cluster import AdaptiveSpectralClustering
    from rmtlearn.report import Section

_MAX_FEATURES_DRAWN = 20


def cluster(
    source: TableFile,
    output: Output,
    options: CountOptions,
    k: Annotated[
        int | None, Option("-k", min=1, help="The number of clusters; found if not given.")
    ] = None,
    predict: Predict = None,
) -> None:
    """Group the rows into clusters, or find that there are none."""
    from rmtlearn.cluster import AdaptiveSpectralClustering
    from rmtlearn.integrations._anndata_slots import store_labels

    check_output(output, *source.paths, predict)
    table, wanted = options.read(source, predict)
    title = f"Clusters in {source.file.name}"
    if options.counts:
        return cluster_counts(table, wanted, output, options, k, title)
    model = AdaptiveSpectralClustering(k or "auto", random_state=output.seed).fit(table.X)
    labels = model.predict(wanted.X) if predict else model.labels_
    named = with_feature_names(model, table)
    summary = compared_with_labels(named.summary(), labels, wanted.target)
    return output.deliver(
        summary,
        title=title,
        notes=wanted.notes,
        columns=lambda: [(wanted.id_name, wanted.ids), ("cluster", labels)],
        sections=lambda: cluster_sections(named),
        writers=h5ad_writers(wanted, lambda adata: store_labels(adata, labels, summary, "cluster")),
    )


def cluster_sections(model: "AdaptiveSpectralClustering") -> list["Section"]:
    """The figures of a clustering report."""
    from rmtlearn import plot
    from rmtlearn._core.data.validation import feature_names
    from rmtlearn.report import Section

    sections = [
        Section(
            "The rows",
            "Each dot is a row, in two of the coordinates that were clustered. Clusters that "
            "overlap here may be apart in the others.",
            lambda ax: plot.embedding(
                model.embedding_, model.labels_[model.sample_indices_], ax=ax
            ),
        ),
        Section(
            "Signal against noise",
            "Each principal direction's share of the variance. Independent noise stays under the "
            "edge; what is above it is correlation or clusters. Clusters that differ only in "
            "spread or shape leave no mark here.",
            lambda ax: plot.scree(model.eigenvalues_, model.noise_edge_, ax=ax),
        ),
    ]
    if model.n_clusters_ == 1:
        return sections
    sections.append(
        Section(
            "Cluster sizes",
            "The number of rows in each cluster.",
            lambda ax: plot.group_sizes(model.labels_, ax=ax),
        )
    )
    each = max(1, _MAX_FEATURES_DRAWN // model.n_clusters_)
    marked = list(dict.fromkeys(column for best in model.markers_ for column in best[:each]))
    if marked:
        effects, names = model.feature_effects_[:, marked], feature_names(model)[marked]
        sections.append(
            Section(
                "What sets each cluster apart",
                "Red is higher than in the other rows, and blue lower. The clusters were made from "
                "these same features, so this describes them and is not a test.",
                lambda ax: plot.cluster_markers(effects, list(names), ax=ax),
            )
        )
    return sections
