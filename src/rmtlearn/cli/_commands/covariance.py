"""`rmtlearn covariance`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rmtlearn.cli._output import Output, with_row_ids
from rmtlearn.cli._returns import Returns, oldest_first, read_ragged, with_named_columns
from rmtlearn.cli._saving import Save
from rmtlearn.cli._table_file import TableFile

if TYPE_CHECKING:
    from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance
    from rmtlearn.io import Table
    from rmtlearn.report import Section

Method = Literal["shrinkage", "robust", "maronna", "huber", "tyler", "regularized_tyler"]

# With more columns than this, a picture of the matrix has less than a pixel for each.
_PICTURED_COLUMNS = 1500


def covariance(
    source: TableFile,
    output: Output,
    saving: Save,
    returns: Returns = False,
    method: Annotated[
        Method,
        Option(
            metavar="NAME",
            help="shrinkage; robust, for heavy tails and outliers; or one of the classical "
            "maronna, huber, tyler and regularized_tyler.",
        ),
    ] = "shrinkage",
    half_life: Annotated[
        float | None,
        Option(metavar="ROWS", help="Halve a row's weight this many rows before the latest."),
    ] = None,
) -> None:
    """Estimate a covariance matrix that can be inverted, even with fewer rows than columns."""
    from rmtlearn.covariance._gaussian import require_square_matrix

    output.check(*source.paths)
    saving.check(output, *source.paths)
    settings = {"returns": returns, "lazy": method == "shrinkage"}
    if half_life is None:
        table = read_ragged(source, output, **settings)
    else:
        table = oldest_first(read_ragged(source, output, in_time_order=True, **settings))
    require_square_matrix(table.X.shape[1])
    model = _fit(table, method, half_life)
    names = table.feature_names
    saving.write(model, source, table, returns=returns)
    output.deliver(
        with_row_ids(model.summary(), table.ids),
        title=f"Covariance of {source.file.name}",
        notes=table.notes,
        columns=lambda: [("id", names), (names, model.covariance_)],
        sections=lambda: covariance_sections(model, table),
    )


def covariance_sections(
    model: "NonlinearShrinkage | RobustCovariance", table: "Table"
) -> list["Section"]:
    """The figures of a covariance report."""
    from rmtlearn import plot
    from rmtlearn.covariance import RobustCovariance
    from rmtlearn.report import Section

    spectrum = Section(
        "Variance in each direction",
        "The sample overstates its strongest directions and understates its weakest, which an "
        "inverse then magnifies. Directions in which it has no variance show only an estimate.",
        lambda ax: plot.eigenvalue_shrinkage(model.sample_eigenvalues_, model.eigenvalues_, ax=ax),
    )
    sections = [spectrum]
    if model.n_features_in_ <= _PICTURED_COLUMNS:
        caption = "Red columns rise together, and blue ones move apart. Blocks are groups."
        sections.append(
            Section(
                "Correlations",
                caption,
                lambda ax: plot.correlations(model.covariance_, names=table.feature_names, ax=ax),
            )
        )
    if isinstance(model, RobustCovariance):
        sections.append(
            Section(
                "How far each row lies",
                "Each row is measured from the others. A plain covariance lets the far ones rule.",
                lambda ax: plot.outlier_distances(model.dist_, ids=table.ids, ax=ax),
            )
        )
    return sections


def _fit(
    table: "Table", method: Method, half_life: float | None
) -> "NonlinearShrinkage | RobustCovariance":
    from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance

    X = with_named_columns(table)
    if method == "shrinkage":
        return NonlinearShrinkage(half_life=half_life).fit(X)
    return RobustCovariance("auto" if method == "robust" else method, half_life=half_life).fit(X)
