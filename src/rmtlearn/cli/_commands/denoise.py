"""`rmtlearn denoise`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.cli._output import Output, with_feature_names
from rmtlearn.cli._table_file import Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn.decomposition import SpikedPCA
    from rmtlearn.report import Section


def denoise(
    source: TableFile,
    output: Output,
    k: Annotated[
        int | None,
        Option("-k", min=1, help="Use only this many components; by default, all that help."),
    ] = None,
    noise_variance: Annotated[
        float | None,
        Option(metavar="VALUE", help="The variance of the noise in every cell, if it is known."),
    ] = None,
    predict: Predict = None,
) -> None:
    """Remove the noise from a table, and say how many of its components are real."""
    from rmtlearn.decomposition import SpikedPCA

    output.check(*source.paths, predict)
    table = source.read(lazy=True)
    wanted = source.read_like(table, predict) if predict else table
    known = "auto" if noise_variance is None else noise_variance
    with collect_cautions() as cautions:
        model = SpikedPCA(k or "auto", noise_variance=known).fit(table.X)
        # With nowhere to write the result, one row is enough to hear any caution about it.
        denoised = model.denoise(wanted.X if output.out else wanted.X[:1])
    output.deliver(
        replace(with_feature_names(model, table).summary(), cautions=cautions),
        title=f"Signal and noise in {source.file.name}",
        notes=table.notes + (wanted.notes if predict else ()),
        columns=lambda: [(wanted.id_name, wanted.ids), (table.feature_names, denoised)],
        sections=lambda: denoising_sections(model),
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
