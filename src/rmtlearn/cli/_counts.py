"""The options that say a table holds counts, the same on `cluster`, `denoise` and `inspect`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn._core.typing import Matrix
    from rmtlearn.io import Table

_PANEL = "Counts"
_ROWS_LOOKED_AT = 200
# Ratings, genotypes and pixels are whole numbers too, but many of them sit at their upper limit.
_MOST_AT_THE_TOP = 0.001


@dataclass(frozen=True)
class CountOptions:
    """Whether the table holds raw counts, and where each row's batch is."""

    counts: Annotated[
        bool,
        Option(
            "--counts",
            help="The values are raw counts, as of genes in cells: allow for depth and noise.",
            rich_help_panel=_PANEL,
        ),
    ] = False
    batch: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="With --counts, remove the effect of this column. It may be in --labels.",
            rich_help_panel=_PANEL,
        ),
    ] = None

    def read(self, source: TableFile, other: Path | None = None) -> tuple["Table", "Table"]:
        """Read the table to fit, and the one that the result is for, with the notes of both."""
        if self.batch and not self.counts:
            raise ValueError("--batch works only with --counts.")
        aside: dict[str, Any] = {"set_aside": [self.batch]} if self.batch else {}
        table = source.read(lazy=True, **aside)
        if not self.counts and _looks_like_counts(table.X):
            table = with_note(
                table,
                "The values look like counts. If they are, add --counts: without it, rows differ "
                "mostly by their totals.",
            )
        if not other:
            return table, table
        wanted = source.read_like(table, other, **aside)
        if self.batch and self.batch not in wanted.annotations:
            raise ValueError(f"{other.name} has no column {self.batch!r}, which --batch needs.")
        return table, replace(wanted, notes=table.notes + wanted.notes)

    def batch_of(self, table: "Table") -> dict[str, Any]:
        """The keyword that gives an estimator the batches, if there are any."""
        return {"batch": table.annotations[self.batch]} if self.batch else {}


def with_note(table: "Table", text: str) -> "Table":
    """Say something now, and again in the report."""
    note(text)
    return replace(table, notes=(*table.notes, text))


def _looks_like_counts(X: "Matrix") -> bool:
    from rmtlearn._core.data.blocks import dense, gather
    from rmtlearn._core.sizes import FEW_FEATURES

    if X.shape[1] < FEW_FEATURES:
        return False
    values = dense(gather(X[: max(1, min(_ROWS_LOOKED_AT, 2**22 // X.shape[1]))]))
    at_the_top = (values == values.max()).sum()
    is_unbounded = at_the_top <= max(2, _MOST_AT_THE_TOP * (values > 0).sum())
    return bool(is_unbounded and values.min() >= 0 and (values == values.round()).all())
