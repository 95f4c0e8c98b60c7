"""`rmtlearn cluster --counts`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.cli._counts import CountOptions
from rmtlearn.cli._h5ad import h5ad_writers
from rmtlearn.cli._known_labels import compared_with_annotations, compared_with_labels
from rmtlearn.cli._output import Output, with_cautions, with_feature_names

if TYPE_CHECKING:
    from rmtlearn.cluster import CountClustering
    from rmtlearn.io import Table
    from rmtlearn.report import Section

_MAX_GENES_DRAWN, _MAX_GAPS_DRAWN = 24, 6


def cluster_counts(
    table: "Table",
    wanted: "Table",
    output: Output,
    options: CountOptions,
    k: int | None,
    significance: float,
    title: str,
    save: Callable[..., None],
) -> None:
    """Cluster the cells of `table`, and deliver the clusters of those of `wanted`."""
    from rmtlearn._core.data.blocks import gather
    from rmtlearn.cluster import CountClustering
    from rmtlearn.integrations._anndata_slots import store_clusters, store_labels

    model = CountClustering(k or "auto", significance=significance, random_state=output.seed)
    labels = model.fit_predict(table.X, **options.batch_of(table))
    with collect_cautions() as cautions:
        if wanted is not table:
            labels = gather(model.predict(wanted.X, **options.batch_of(wanted)))
    named = with_feature_names(model, table)
    unused = {name: values for name, values in table.annotations.items() if name != options.batch}
    summary = compared_with_annotations(named.summary(), model.labels_, unused)
    save(model, summary=summary)
    known = (model.labels_, table.target) if wanted.target is None else (labels, wanted.target)
    summary = compared_with_labels(with_cautions(summary, cautions), *known)

    def store(adata: Any) -> None:
        if wanted is table:
            store_clusters(adata, named, "cluster", batch_key=options.batch)
        else:
            store_labels(adata, labels, summary, "cluster", batch_key=options.batch)

    output.deliver(
        summary,
        title=title,
        notes=wanted.notes,
        columns=lambda: [(wanted.id_name, wanted.ids), ("cluster", labels)],
        sections=lambda: _sections(named),
        writers=h5ad_writers(wanted, store),
    )


def _sections(model: "CountClustering") -> list["Section"]:
    from rmtlearn import plot
    from rmtlearn.cli._commands.inspect import count_scree_section
    from rmtlearn.report import Section

    sections = [
        Section(
            "The cells",
            "Each dot is a cell, in the two strongest components. Clusters that overlap here may "
            "be apart in the others.",
            lambda ax: plot.embedding(model.embedding_, model.labels_, ax=ax),
        )
    ]
    if weakest := dict(list(model.gap_positions_.items())[:_MAX_GAPS_DRAWN]):
        sections.append(
            Section(
                "Gaps between the closest clusters",
                "The cells of two clusters along the line between them, the weakest gap first; "
                "gray cells belong to other clusters. Heights are square roots of counts.",
                lambda ax: plot.cluster_gaps(weakest, ax=ax),
            )
        )
    each = max(1, _MAX_GENES_DRAWN // model.n_clusters_)
    if genes := list(dict.fromkeys(gene for best in model.markers_ for gene in best[:each])):
        changes, names = model.log2_fold_changes_[:, genes], list(model.feature_names_in_[genes])
        is_marker = model.q_values_[:, genes] <= model.false_discovery_rate
        sections.append(
            Section(
                "Marker genes",
                "The best markers of each cluster. Red is higher than in the other cells, and a "
                "dot means that the gene passed the test there.",
                lambda ax: plot.marker_genes(changes, is_marker, names, ax=ax),
            )
        )
    return [*sections, count_scree_section(model)]
