"""The option that keeps a fitted model, with what `rmtlearn predict` needs to read a file alike."""

from dataclasses import asdict, dataclass
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from rmtlearn import Summary
from rmtlearn.cli._output import Output, with_feature_names, with_row_ids
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.io import Table

# These belong to one run, not to files of one kind.
_NOT_KEPT = ("file", "labels", "group_pattern", "scheduler")


@dataclass(frozen=True)
class Save:
    """Where the fitted model goes, if anywhere."""

    save: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Keep the model for `rmtlearn predict`. It may hold training rows.",
            rich_help_panel="Output",
        ),
    ] = None

    def check(self, output: Output, *inputs: Path | None) -> None:
        """Refuse, before any work, a file that cannot be written or would replace another."""
        from rmtlearn.io._write import check_extension, check_own_file

        if not self.save:
            return
        if realpath(self.save) in map(realpath, filter(None, (output.out, output.report))):
            raise ValueError("--save needs a file of its own, not that of --out or --report.")
        check_own_file(self.save, filter(None, inputs))
        check_extension(self.save, "--save", [".rmt", ".zip", ".npz"])

    def write(
        self,
        model: Any,
        source: TableFile,
        table: "Table",
        *,
        ids: "Array | None" = None,
        summary: Summary | None = None,
        **settings: Any,
    ) -> None:
        """Keep a model of `table`. `settings` are the command's own options that `predict` needs.

        `ids` are those of the fitted rows, if they are not all of the table's. `summary` replaces
        the model's own.
        """
        from rmtlearn.io._models.file import ModelFile

        if not self.save:
            return
        is_named = hasattr(model, "feature_names_in_")
        named = model if is_named else with_feature_names(model, table)
        command = {"reading": _reading(source), "columns": _columns(table), "settings": settings}
        summary = with_row_ids(summary or named.summary(), table.ids if ids is None else ids)
        ModelFile(model if table.n_unnamed_columns else named, command).write(self.save, summary)
        note(f"Wrote {self.save}.")


def _reading(source: TableFile) -> dict[str, Any]:
    """The reading options that were given. With --labels, --target named a column of that file."""
    plain = asdict(TableFile(source.file))
    given = {name: value for name, value in asdict(source).items() if value != plain[name]}
    left_out = (*_NOT_KEPT, "target") if source.labels else _NOT_KEPT
    return {name: value for name, value in given.items() if name not in left_out}


def _columns(table: "Table") -> dict[str, Any]:
    from rmtlearn._core.data.blocks import is_lazy
    from rmtlearn.io._tables.lookup import text_features
    from rmtlearn.io._tables.samples import column_means

    return {
        "names": table.feature_names,
        "is_text": text_features(table),
        "means": column_means(table),
        "n_unnamed": table.n_unnamed_columns,
        "lazy": is_lazy(table.X),
    }
