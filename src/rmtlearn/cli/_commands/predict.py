"""`rmtlearn predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rmtlearn.cli._output import Output
from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note


def predict(
    model: Annotated[
        Path, Argument(help="A model file, from --save or save_model.", show_default=False)
    ],
    source: TableFile,
    output: Output,
    level: Annotated[
        float | None,
        Option(help="The coverage of the intervals or sets of classes; by default, the fit's."),
    ] = None,
    afresh: Annotated[
        bool, Option("--afresh", help="Do not read FILE with the options of the fit's file.")
    ] = False,
) -> None:
    """Apply a saved model to the rows of a file, which is read as the fitted file was."""
    from rmtlearn._core.data.validation import check_fraction
    from rmtlearn.cli._applied import apply
    from rmtlearn.cli._saved_run import SavedRun

    if level is not None:
        check_fraction("--level", level)
    output.check(model, *source.paths)
    found = apply(SavedRun.load(model, source, afresh=afresh), level)
    if output.seed:
        note("--seed has no effect: a saved model draws nothing.")
    output.deliver(
        found.summary,
        title=f"{model.name} applied to {source.file.name}",
        notes=found.notes,
        columns=found.columns,
        sections=found.sections,
    )
