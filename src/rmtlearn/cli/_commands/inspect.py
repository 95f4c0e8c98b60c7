"""`rmtlearn inspect`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rmtlearn.cli._command import Significance
from rmtlearn.cli._counts import CountOptions, with_note
from rmtlearn.cli._h5ad import check_output, h5ad_writers
from rmtlearn.cli._output import Output, with_feature_names
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn.decomposition import SpikedPCA
    from rmtlearn.diagnostics import Inspection
    from rmtlearn.io import Table
    from rmtlearn.io._write import Columns
    from rmtlearn.report import Section

_SCREE_LENGTH = 30


def inspect(
    source: TableFile, output: Output, options: CountOptions, significance: Significance = 0.01
) -> None:
    """Say what in a table is signal, whether its tails are heavy, and which estimator suits it.

    --out has each row's relative distance from the mean, the relative size of its noise, and its
    score on every real component. With --counts, it has each row's depth and its scores.
    """
    from rmtlearn import diagnostics
    from rmtlearn._core.data.blocks import gather
    from rmtlearn.decomposition import CountPCA
    from rmtlearn.integrations._anndata_slots import store_components

    table, _ = read_without_labels(source, output, options)
    batch = options.batch_of(table)
    if options.counts:
        pca: Any = CountPCA(significance=significance).fit(table.X, **batch)
        summary, of_rows = with_feature_names(pca, table).summary(), {"depth": pca.depth_}
    else:
        found = diagnostics.inspect(table.X, significance=significance)
        pca, summary = found.pca, replace(found, pca=with_feature_names(found.pca, table)).summary()
        of_rows = {"distance": found.row_distances, "noise_scale": pca.row_scale_}

    def columns() -> "Columns":
        scores = gather(pca.transform(table.X, **batch)).T
        numbered = ((f"component_{number}", score) for number, score in enumerate(scores, 1))
        return [(table.id_name, table.ids), *of_rows.items(), *numbered]

    def store(adata: Any) -> None:
        adata.obs = adata.obs.assign(**of_rows)
        scores = pca.transform(table.X, **batch)
        store_components(adata, with_feature_names(pca, table), scores, batch_key=options.batch)

    output.deliver(
        summary,
        title=f"A first look at {source.file.name}",
        notes=table.notes,
        columns=columns,
        sections=lambda: (
            [count_scree_section(pca)] if options.counts else inspection_sections(found)
        ),
        writers=h5ad_writers(table, store),
    )


def read_without_labels(
    source: TableFile, output: Output, options: CountOptions, predict: Path | None = None
) -> tuple["Table", "Table"]:
    """`CountOptions.read`, for a command that uses neither labels nor random draws."""
    check_output(output, *source.paths, predict)
    table, wanted = options.read(source, predict)
    idle = {
        "--labels has no effect: this command does not use labels.": source.labels
        and not options.batch,
        "--target only keeps its column out of the features here.": source.target
        and not source.labels,
        "--seed has no effect: this command gives the same result every time.": output.seed,
    }
    for text in filter(idle.get, idle):
        wanted = with_note(wanted, text)
    return table if predict else wanted, wanted


def inspection_sections(found: "Inspection") -> list["Section"]:
    """The figures of an inspection report."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    leading = found.pca.eigenvalues_[: found.n_components + _SCREE_LENGTH]
    return [
        spectrum_section(found.pca),
        Section(
            "The leading components",
            "The variance along each principal component. Those above the line are more than "
            "independent columns would give.",
            lambda ax: plot.scree(leading, found.pca.noise_edge_, ax=ax),
        ),
        Section(
            "Distances from the mean",
            "In high dimension most rows lie about equally far from the mean. A long tail on the "
            "right is rows that would dominate a covariance or a clustering.",
            lambda ax: plot.row_distances(found.row_distances, ax=ax),
        ),
    ]


def spectrum_section(model: "SpikedPCA") -> "Section":
    """The eigenvalues over the law of pure noise."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    return Section(
        "Signal and noise",
        "Each eigenvalue is the variance along one component. Pure noise would fill the curve "
        "(the Marchenko–Pastur law); a wider heap means weak structure mixed in with it.",
        lambda ax: plot.spectrum(
            model.eigenvalues_, model.noise_law_, edge=model.noise_edge_, ax=ax
        ),
    )


def count_scree_section(model: Any) -> "Section":
    """The leading eigenvalues of a `CountPCA` or a `CountClustering`."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    return Section(
        "Signal against noise",
        "The variance along each leading component, once every cell and gene is equally noisy. "
        "Independent genes stay under the line.",
        lambda ax: plot.scree(model.eigenvalues_, model.noise_edge_, ax=ax),
    )
