"""The options that say how to read a table, the same on every command."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn.io import Table

_PANEL = "Reading the file"

Predict = Annotated[
    Path | None,
    Option(
        metavar="OTHER_FILE",
        help="Fit on FILE, and write the result for this file's rows. Columns are matched by name.",
    ),
]
Groups = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Keep rows with the same value together, as one patient's."),
]


@dataclass(frozen=True)
class TableFile:
    """A table on disk, and how to read it."""

    file: Annotated[Path, Argument(help="A table with one sample a row.", show_default=False)]
    target: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column of labels or values to predict; never a feature.",
            rich_help_panel=_PANEL,
        ),
    ] = None

    @property
    def paths(self) -> list[Path]:
        """Every file that these options read."""
        return [self.file]

    def read(
        self,
        *,
        groups: str | None = None,
        returns: bool = False,
        lazy: bool = False,
        numeric_target: bool = False,
    ) -> "Table":
        """Read the table and say how.

        `returns` turns prices into returns. `lazy` says that the command can fit a Dask array.
        """
        from rmtlearn.io import read_table

        table = read_table(self.file, target=self.target, groups=groups)
        if numeric_target and table.target is not None:
            table = replace(table, target=table.target.astype(float))
        note("\n".join(table.notes))
        return table

    def read_like(self, training: "Table", other: Path, *, returns: bool = False) -> "Table":
        """Read another file the same way, with the columns of `training` in their order."""
        from rmtlearn.io import read_table

        table = read_table(other)
        note("\n".join(table.notes))
        return table
