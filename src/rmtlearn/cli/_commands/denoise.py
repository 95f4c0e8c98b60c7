"""`rmtlearn denoise`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.cli._command import Significance
from rmtlearn.cli._commands.inspect import (
    count_scree_section,
    read_without_labels,
    spectrum_section,
)
from rmtlearn.cli._counts import CountOptions, with_note
from rmtlearn.cli._h5ad import h5ad_writers
from rmtlearn.cli._output import Output, with_cautions, with_feature_names
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn.decomposition import SpikedPCA
    from rmtlearn.report import Section


def denoise(
    source: TableFile,
    output: Output,
    options: CountOptions,
    saving: Save,
    k: Annotated[
        int | None,
        Option("-k", min=1, help="Use only this many components; by default, all that help."),
    ] = None,
    noise_variance: Annotated[
        float | None,
        Option(metavar="VALUE", help="The variance of the noise in every cell, if it is known."),
    ] = None,
    significance: Significance = 0.01,
    predict: Predict = None,
) -> None:
    """Remove the noise from a table, and say how many of its components are real."""
    from rmtlearn.decomposition import CountPCA, SpikedPCA
    from rmtlearn.integrations._anndata_slots import record_of

    if options.counts and noise_variance is not None:
        raise ValueError(
            "--noise-variance is of no use with --counts, whose noise has no one size."
        )
    saving.check(output, *source.paths, predict)
    table, wanted = read_without_labels(source, output, options, predict)
    if predict and not output.out:
        wanted = with_note(wanted, "--predict has no effect without --out.")
    known = "auto" if noise_variance is None else noise_variance
    model = (
        CountPCA(k or "auto") if options.counts else SpikedPCA(k or "auto", noise_variance=known)
    )
    model.set_params(significance=significance)
    model.fit(table.X, **options.batch_of(table))
    named = with_feature_names(model, table)
    with collect_cautions() as cautions:
        if output.out:
            denoised = named.denoise(wanted.X, **options.batch_of(wanted))
        elif not options.counts:
            model.denoise(table.X[:1])  # one row is enough to hear any caution about denoising
    saving.write(model, source, table, batch=options.batch)
    summary = with_cautions(named.summary(), cautions)

    def store(adata: Any) -> None:
        adata.layers["denoised"] = denoised
        adata.uns["denoised"] = record_of(summary, {"batch_key": options.batch})

    output.deliver(
        summary,
        title=f"Signal and noise in {source.file.name}",
        notes=wanted.notes,
        columns=lambda: [(wanted.id_name, wanted.ids), (table.feature_names, denoised)],
        sections=lambda: (
            [count_scree_section(model)] if options.counts else denoising_sections(model)
        ),
        writers=h5ad_writers(wanted, store),
    )


def denoising_sections(model: "SpikedPCA") -> list["Section"]:
    """The figures of a denoising report."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    before, after = model.eigenvalues_, model.denoised_eigenvalues_
    return [
        spectrum_section(model),
        Section(
            "Before and after",
            "The variance along each component. Strong ones are kept almost whole and weak ones "
            "are shrunk; one with no blue dot was removed.",
            lambda ax: plot.eigenvalue_shrinkage(before, after, ax=ax),
        ),
    ]
