"""`rmtlearn inspect`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rmtlearn.cli._commands.denoise import spectrum_section
from rmtlearn.cli._output import Output, with_feature_names
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn.diagnostics import Inspection
    from rmtlearn.io import Table
    from rmtlearn.io._write import Columns
    from rmtlearn.report import Section

_SCREE_LENGTH = 30


def inspect(source: TableFile, output: Output) -> None:
    """Say what in a table is signal, whether its tails are heavy, and which estimator suits it.

    --out has each row's relative distance from the mean, the relative size of its noise, and its
    score on every real component.
    """
    from rmtlearn import diagnostics

    output.check(*source.paths)
    table = source.read(lazy=True)
    found = diagnostics.inspect(table.X)
    output.deliver(
        replace(found, pca=with_feature_names(found.pca, table)).summary(),
        title=f"A first look at {source.file.name}",
        notes=table.notes,
        columns=lambda: _columns(found, table),
        sections=lambda: inspection_sections(found),
    )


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


def _columns(found: "Inspection", table: "Table") -> "Columns":
    from rmtlearn._core.data.blocks import gather

    scores = gather(found.pca.transform(table.X))
    return [
        (table.id_name, table.ids),
        ("distance", found.row_distances),
        ("noise_scale", found.pca.row_scale_),
        *((f"component_{number}", score) for number, score in enumerate(scores.T, 1)),
    ]
