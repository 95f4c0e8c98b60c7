"""What `covariance`, `outliers` and `risk` share in reading a table that may hold returns."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn._core.reporting.messages import caution
from rmtlearn.cli._output import Output, heeding_cautions
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn.io import Table

Returns = Annotated[bool, Option("--returns", help="The columns are prices: use their returns.")]


def with_notes(table: "Table", *notes: str) -> "Table":
    """Say something more of how the table was read, now and in the report."""
    for text in notes:
        note(text)
    return replace(table, notes=(*table.notes, *notes))


def read_unlabeled(source: TableFile, output: Output, **settings: Any) -> "Table":
    """Read for a command that uses no labels and no seed, and name the flags that do nothing."""
    idle = {
        "--labels has no effect: this command does not use labels.": source.labels,
        "--target only keeps its column out of the features here.": source.target
        and not source.labels,
        "--seed has no effect: this command gives the same result every time.": output.seed,
    }
    return with_notes(source.read(**settings), *filter(idle.get, idle))


def read_ragged(source: TableFile, output: Output, **settings: Any) -> "Table":
    """Read for an estimator that infers empty cells itself, unless --missing is given."""
    from rmtlearn._core.data.blocks import gather, is_lazy

    table = read_unlabeled(source, output, keep_missing=True, **settings)
    if source.missing == "mean" and any(text.startswith("Filled") for text in table.notes):
        with heeding_cautions():
            caution(
                "--missing mean understates risk: a filled cell has too little variance, so a "
                "column with many looks safe. Leave out --missing, and empty cells are inferred."
            )
    if is_lazy(table.X) and gather((table.X != table.X).any()):
        from rmtlearn.covariance._hazards import require_room

        require_room(*table.X.shape)
        return with_notes(replace(table, X=gather(table.X)), "Loaded whole, to infer empty cells.")
    return table


def oldest_first(table: "Table") -> "Table":
    """Sort the rows by their dates, if they have any."""
    if table.dates is None:
        return with_notes(table, "There are no dates, so the last row is taken as the latest.")
    if table.dates.is_monotonic_increasing:
        return table
    order = table.dates.argsort(kind="stable")
    table = replace(table, X=table.X[order], ids=table.ids[order], dates=table.dates[order])
    return with_notes(table, "Sorted the rows by date, oldest first.")


def with_named_columns(table: "Table") -> Any:
    """X as a data frame if it is in memory, so that messages call the columns by their names."""
    import numpy as np
    import pandas as pd

    is_named = not table.n_unnamed_columns and len(set(table.feature_names)) == table.X.shape[1]
    if type(table.X) is not np.ndarray or not is_named:
        return table.X
    return pd.DataFrame(table.X, columns=list(map(str, table.feature_names)), copy=False)
