"""`rmtlearn outliers`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from rmtlearn.cli._output import Output, with_row_ids
from rmtlearn.cli._returns import Returns, read_unlabeled
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import Predict, TableFile

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.covariance import OutlierDetector
    from rmtlearn.io._write import Columns
    from rmtlearn.report import Section


def outliers(
    source: TableFile,
    output: Output,
    saving: Save,
    significance: Annotated[
        float, Option(metavar="LEVEL", help="The share of ordinary rows that may be flagged.")
    ] = 0.05,
    returns: Returns = False,
    predict: Predict = None,
) -> None:
    """Flag the unusual rows, with a p-value for each."""
    from rmtlearn._core.data.blocks import gather
    from rmtlearn.covariance import OutlierDetector

    output.check(*source.paths, predict)
    saving.check(output, *source.paths, predict)
    table = read_unlabeled(source, output, returns=returns, lazy=True)
    wanted = source.read_like(table, predict, returns=returns) if predict else table
    model = OutlierDetector(significance).fit(table.X)
    distances = gather(-model.score_samples(wanted.X)) if predict else model.dist_
    saving.write(model, source, table, returns=returns)
    output.deliver(
        with_row_ids(model._summary_of(distances if predict else None), wanted.ids),
        title=f"Outliers in {(predict or source.file).name}",
        notes=table.notes + (wanted.notes if predict else ()),
        columns=lambda: [(wanted.id_name, wanted.ids), *outlier_columns(model, distances)],
        sections=lambda: outlier_sections(distances, model.threshold_, wanted.ids),
    )


def outlier_columns(model: "OutlierDetector", distances: "Array") -> "Columns":
    """The result for each row, given its distance."""
    return [
        ("outlier", (distances > model.threshold_).astype(int)),
        ("p_value", model._predictor.p_values(distances)),
        ("distance", distances),
    ]


def outlier_sections(distances: "Array", threshold: float, ids: "Array") -> list["Section"]:
    """The figures of an outlier report."""
    from rmtlearn import plot
    from rmtlearn.report import Section

    return [
        Section(
            "Distances against the threshold",
            "Rows just above the line may be there by chance; those far above it are not. A run of "
            "flagged rows points to a batch or a period that differs.",
            lambda ax: plot.outlier_distances(distances, threshold, ids=ids, ax=ax),
        )
    ]
