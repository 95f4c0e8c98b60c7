"""`rmtlearn cluster`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.cli._answers import leaves_of
from rmtlearn.cli._command import Significance
from rmtlearn.cli._count_clusters import cluster_counts
from rmtlearn.cli._counts import CountOptions
from rmtlearn.cli._h5ad import check_output, h5ad_writers
from rmtlearn.cli._known_labels import compared_with_annotations, compared_with_labels
from rmtlearn.cli._output import Output, with_cautions, with_feature_names
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn.cluster import AdaptiveSpectralClustering
    from rmtlearn.report import Section

_MAX_FEATURES_DRAWN, _MAX_GAPS_DRAWN = 20, 6


def cluster(
    source: TableFile,
    output: Output,
    options: CountOptions,
    saving: Save,
    k: Annotated[
        int | None, Option("-k", min=1, help="The number of clusters; found if not given.")
    ] = None,
    max_clusters: Annotated[
        int | None,
        Option(min=2, metavar="NUMBER", help="The most clusters to look for; 20 if not given."),
    ] = None,
    tree: Annotated[
        bool, Option("--tree", help="Add to --out a column for each coarser and finer level.")
    ] = False,
    significance: Significance = 0.01,
    predict: Predict = None,
) -> None:
    """Group the rows into clusters, or find that there are none."""
    from rmtlearn.cluster import AdaptiveSpectralClustering

    if options.counts and (tree or max_clusters):
        raise ValueError("--tree and --max-clusters do not work with --counts.")
    if tree and not output.out:
        raise ValueError("--tree adds columns to the file of --out, so it needs --out.")
    if k and max_clusters and not tree:
        raise ValueError("With -k, --max-clusters only sets the depth of --tree; leave one out.")
    check_output(output, *source.paths, predict)
    saving.check(output, *source.paths, predict)
    table, wanted = options.read(source, predict)
    title = f"Clusters in {source.file.name}"
    if options.counts:
        save = partial(saving.write, source=source, table=table, batch=options.batch)
        return cluster_counts(table, wanted, output, options, k, significance, title, save)
    model = AdaptiveSpectralClustering(
        k or "auto", significance=significance, random_state=output.seed
    )
    model.set_params(max_clusters=max_clusters or model.max_clusters).fit(table.X)
    named = with_feature_names(model, table)
    summary = compared_with_annotations(named.summary(), model.labels_, table.annotations)
    saving.write(model, source, table, summary=summary, tree=tree)

    with collect_cautions() as cautions:
        leaves = leaves_of(model, wanted) if predict else model.leaves_
    labels = model.tree_[model.n_clusters_ - 1][leaves]
    counts = range(2, len(model.tree_) + 1) if tree else ()
    levels = [(f"cluster_of_{count}", model.tree_[count - 1][leaves]) for count in counts]
    known = (model.labels_, table.target) if wanted.target is None else (labels, wanted.target)
    summary = compared_with_labels(with_cautions(summary, cautions), *known)

    def store(adata: Any) -> None:
        from rmtlearn.integrations._anndata_slots import store_labels

        store_labels(adata, labels, summary, "cluster")
        for name, level in levels:
            adata.obs[name] = level.astype(str)

    return output.deliver(
        summary,
        title=title,
        notes=wanted.notes,
        columns=lambda: [(wanted.id_name, wanted.ids), ("cluster", labels), *levels],
        sections=lambda: cluster_sections(named),
        writers=h5ad_writers(wanted, store),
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
    weakest = dict(list(model.gap_positions_.items())[:_MAX_GAPS_DRAWN])
    sections += [
        Section(
            "Gaps between the closest clusters",
            "The rows of two clusters along the line between them, the weakest gap first; gray "
            "rows belong to other clusters. Separated groups have a dip in the middle, and parts "
            "of one cloud have none. Heights are square roots of counts.",
            lambda ax: plot.cluster_gaps(weakest, ax=ax),
        ),
        Section(
            "The tree of splits",
            "Going down, each level splits one cluster in two. The box is the result, and widths "
            "are numbers of rows. Splits below the box were not tested.",
            lambda ax: plot.cluster_tree(model.tree_, model.leaves_, model.n_clusters_, ax=ax),
        ),
        Section(
            "Cluster sizes",
            "The number of rows in each cluster.",
            lambda ax: plot.group_sizes(model.labels_, ax=ax),
        ),
    ]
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
