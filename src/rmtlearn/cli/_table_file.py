"""The options that say how to read a table, the same on every command."""

import atexit
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from rmtlearn.cli._output import heeding_cautions
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn.io import Table

_CONNECT_SECONDS = 10
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}

Predict = Annotated[
    Path | None,
    Option(
        metavar="OTHER_FILE",
        help="Fit on FILE, and write the result for this file's rows. Columns are matched by name.",
    ),
]
Groups = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="Keep rows with the same value together, as one patient's. It may be in --labels.",
    ),
]
Categories = Annotated[
    bool, Option("--categories", help="Use the columns of text as features too.")
]


def _use(flag: str, metavar: str | None, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, rich_help_panel="Rows and columns")


def _form(flag: str, metavar: str | None, text: str, **settings: Any) -> Any:
    panel = "The file's form (found if not given)"
    return Option(
        flag, metavar=metavar, help=text, show_default=False, rich_help_panel=panel, **settings
    )


@dataclass(frozen=True)
class TableFile:
    """A table on disk, and how to read it. The fields are named as in `read_table`."""

    file: Annotated[
        Path,
        Argument(
            help="A table with one sample a row: text, xlsx, Parquet, JSON lines, npy, npz, Zarr, "
            "ARFF, LIBSVM, GCT, GEO, Matrix Market, 10x or h5ad; - for standard input.",
            show_default=False,
        ),
    ]
    target: Annotated[
        str | None,
        _use("--target", "COLUMN", "The column of labels or values to predict; never a feature."),
    ] = None
    labels: Annotated[
        Path | None,
        _use("--labels", "FILE", "The target from a file: CLS, one a line, or a sample sheet."),
    ] = None
    id_column: Annotated[str | None, _use("--id", "COLUMN", "The column that names the rows.")] = (
        None
    )
    ignore: Annotated[
        list[str] | None,
        _use("--ignore", "COLUMN", "Leave out a column. Repeat it, or list them with commas."),
    ] = None
    keep: Annotated[
        list[str] | None,
        _use("--keep", "COLUMN", "Use a column that looks like an index or a date."),
    ] = None
    group_pattern: Annotated[
        str | None,
        _use(
            "--group-pattern", "REGEX", "Find each row's group in its id: '(.+)_' in 309_1 is 309."
        ),
    ] = None
    transpose: Annotated[
        bool, _use("--transpose", None, "The samples are the columns, as with genes in rows.")
    ] = False
    missing: Annotated[
        Literal["drop-rows", "drop-columns", "mean"] | None,
        _use("--missing", "HOW", "For missing cells: drop-rows, drop-columns or mean."),
    ] = None
    na_values: Annotated[
        list[str] | None, _use("--na", "TEXT", "Another spelling of a missing value, such as -999.")
    ] = None
    pivot: Annotated[
        str | None,
        _form(
            "--pivot", "ROW,COLUMN,VALUE", "The columns of a long table, or no to leave it long."
        ),
    ] = None
    sheet: Annotated[
        str | None,
        _form("--sheet", "NAME", "The sheet of a workbook, array of an npz or matrix of an h5ad."),
    ] = None
    table: Annotated[
        int | None, _form("--table", "NUMBER", "Which of several stacked tables.", min=1)
    ] = None
    header: Annotated[
        bool | None, _form("--header/--no-header", None, "Whether the first row names the columns.")
    ] = None
    separator: Annotated[
        str | None, _form("--separator", "MARK", "What parts the cells: a character, tab or space.")
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        _form("--decimal", "MARK", "The decimal mark: a point or a comma."),
    ] = None
    date_order: Annotated[
        Literal["day-first", "month-first"] | None,
        _form("--date-order", "ORDER", "For 01/02/2024: day-first or month-first."),
    ] = None
    encoding: Annotated[
        str | None, _form("--encoding", "NAME", "The encoding of the text, such as cp1250.")
    ] = None
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Work on this Dask cluster, for a Parquet folder or Zarr.",
            rich_help_panel="Large data",
        ),
    ] = None

    @property
    def paths(self) -> list[Path]:
        """Every file that these options read."""
        return [self.file, self.labels] if self.labels else [self.file]

    def read(
        self,
        *,
        groups: str | Literal[False] | None = False,
        categories: bool | None = None,
        keep_missing: bool = False,
        **settings: Any,
    ) -> "Table":
        """Read the table and say how. `settings` are those of `read_table`.

        A command that can use groups or text columns passes its `groups` or `categories`, given or
        not. With `keep_missing`, missing cells stay NaN unless --missing says otherwise. `lazy`
        says that the command can fit a Dask array.
        """
        if self.scheduler:
            self._connect(settings.get("lazy", False))
        settings |= {"groups": groups or None, "categories": bool(categories)}
        if groups is False:
            settings["group_pattern"] = None
        table = self._read(self.file, keep_missing, settings)
        notes = list(table.notes)
        if groups is False:
            notes = [text for text in notes if "--group-pattern" not in text]
            if self.group_pattern:
                notes.append("--group-pattern has no effect: this command does not use groups.")
        if categories is False and table.text_columns:
            notes.append("To use the columns of text as features, add --categories.")
        return _told(replace(table, notes=tuple(notes)))

    def read_like(
        self, training: "Table", other: Path, *, keep_missing: bool = False, **settings: Any
    ) -> "Table":
        """Read another file the same way, with the columns of `training` in their order."""
        from rmtlearn._core.data.blocks import is_lazy

        target = None if self.labels else self.target
        own = {"labels": None, "target": target, "group_pattern": None, "like": training}
        return _told(
            self._read(other, keep_missing, own | {"lazy": is_lazy(training.X)} | settings)
        )

    def _read(self, path: Path, keep_missing: bool, settings: dict[str, Any]) -> "Table":
        from rmtlearn.io import read_table

        options: dict[str, Any] = {"missing": "keep"} if keep_missing else {}
        options |= {
            name: value
            for name, value in asdict(self).items()
            if value is not None and name not in ("file", "scheduler")
        }
        if self.separator:
            options["separator"] = _SEPARATORS.get(self.separator, self.separator)
        with heeding_cautions():
            return read_table(path, **options | settings)

    def _connect(self, lazy: bool) -> None:
        """Make the cluster the place where Dask works, for the rest of the run."""
        from rmtlearn.io._extras import import_extra

        if not self.file.is_dir():
            raise ValueError(
                f"--scheduler needs a Parquet folder or a Zarr array, not {self.file}."
            )
        if not lazy:
            raise ValueError("--scheduler is of no use here: this method needs all rows in memory.")
        distributed = import_extra("distributed", "dask", "--scheduler")
        # Dask may fuse one task differently in consecutive graphs, and a scheduler that still
        # holds the first then fails on the second.
        import_extra("dask", "dask", "--scheduler").config.set({"optimization.fuse.active": False})
        atexit.register(distributed.Client(self.scheduler, timeout=_CONNECT_SECONDS).close)


def _told(table: "Table") -> "Table":
    note("\n".join(table.notes))
    return table
