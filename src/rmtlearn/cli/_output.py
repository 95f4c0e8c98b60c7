"""The options that say where results go, the same on every command."""

import copy
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from rmtlearn import Summary
from rmtlearn._core.reporting.messages import collect_cautions, progress
from rmtlearn.cli._terminal import note, show

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.io import Table
    from rmtlearn.io._write import Columns
    from rmtlearn.report import Section

_Model = TypeVar("_Model")
_PANEL = "Output"
SEE_OUT = "; see --out."
_about_inputs: ContextVar[tuple[str, ...]] = ContextVar("about_inputs", default=())


@dataclass(frozen=True)
class Output:
    """Where a command's results go."""

    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the result as CSV, or as .tsv or .gz.",
            rich_help_panel=_PANEL,
        ),
    ] = None
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Write a report with figures.", rich_help_panel=_PANEL),
    ] = None
    as_json: Annotated[
        bool, Option("--json", help="Print the summary as one JSON object.", rich_help_panel=_PANEL)
    ] = False
    seed: Annotated[
        int, Option(min=0, help="Seed of the random draws.", rich_help_panel=_PANEL)
    ] = 0

    def check(self, *inputs: Path | None, formats: Sequence[str] = ()) -> None:
        """Refuse, before any work, an output that cannot be written or would replace an input.

        `formats` are the extensions, such as ".h5ad", for which `deliver` will be given a writer.
        """
        from rmtlearn.io._write import check_extension, check_writable

        if self.out and self.report and realpath(self.out) == realpath(self.report):
            raise ValueError("--out and --report name the same file.")
        for path in filter(None, (self.out, self.report)):
            check_writable(path, filter(None, inputs))
        if self.out:
            check_extension(self.out, "--out", [".csv", ".tsv", ".csv.gz", ".tsv.gz", *formats])
        if self.report:
            check_extension(self.report, "--report", [".html"])

    def deliver(
        self,
        summary: Summary,
        *,
        title: str,
        notes: Sequence[str],
        columns: Callable[[], "Columns"],
        sections: Callable[[], Sequence["Section"]],
        writers: Mapping[str, Callable[[Path], object]] | None = None,
    ) -> None:
        """Write the files that were asked for, then print the summary.

        `columns` and `sections` are called only if their file is wanted. `writers` maps an
        extension to a function that writes the result, in that format, to the path it is given.
        """
        from rmtlearn.io._write import atomic_path, atomic_text_file, write_table

        cautions = dict.fromkeys([*_about_inputs.get(), *summary.cautions])
        ending = SEE_OUT if self.out else "; add --out FILE to keep the results."
        details = [text.replace(SEE_OUT, ending) for text in summary.details]
        summary = replace(summary, details=details, cautions=list(cautions))
        # Neither file takes its place until both are written.
        with ExitStack() as files:
            if self.out:
                progress(f"Writing {self.out}")
                draft = files.enter_context(atomic_path(self.out))
                if writer := (writers or {}).get(self.out.suffix.lower()):
                    writer(draft)
                else:
                    write_table(draft, columns())
            if self.report:
                from rmtlearn.report import render

                progress("Drawing the report")
                page = render(summary, sections(), title=title, notes=notes)
                files.enter_context(atomic_text_file(self.report)).write(page)
        show(json.dumps(summary.to_dict(), indent=2) if self.as_json else str(summary))
        for path in filter(None, (self.out, self.report)):
            note(f"Wrote {path}.")


@contextmanager
def heeding_cautions() -> Iterator[None]:
    """Put the cautions raised in the block, where an input is read, into the command's summary."""
    with collect_cautions() as cautions:
        yield
    _about_inputs.set((*_about_inputs.get(), *cautions))


def with_feature_names(model: _Model, table: "Table") -> _Model:
    """A copy of a fitted model that calls its features as the file does, whatever X's type."""
    named: Any = copy.copy(model)
    named.feature_names_in_ = table.feature_names
    return named


def distinct_names(names: "Array") -> list[str]:
    """Number the names that repeat, which scikit-learn would refuse."""
    import pandas as pd

    repeated = pd.Index(names).duplicated()
    return [f"{name} ({j + 1})" if repeated[j] else str(name) for j, name in enumerate(names)]


def with_row_ids(summary: Summary, ids: "Array") -> Summary:
    """Replace the row numbers in a summary's tables, under the heading "row", by the file's ids."""
    listings = [
        replace(listing, rows=[{**row, "row": ids[row["row"]]} for row in listing.rows])
        if listing.rows and "row" in listing.rows[0]
        else listing
        for listing in summary.listings
    ]
    return replace(summary, listings=listings)


def with_cautions(summary: Summary, about_new_rows: Sequence[str]) -> Summary:
    """Put these first. If the rows are unlike the fitted ones, withdraw what the fit promised."""
    from rmtlearn._core.assess.guard import UNLIKE

    cautions = [*about_new_rows, *summary.cautions]
    if not any(text.startswith(UNLIKE) for text in about_new_rows):
        return replace(summary, cautions=cautions)
    void = dict.fromkeys(key for key in summary.facts if key.startswith("predicted_"))
    promise = "No error" if void else "Nothing"
    verdict = f"{promise} can be promised for these rows: some are unlike the fitted ones."
    return Summary(verdict, (), cautions, {**summary.facts, **void}, summary.listings)


def with_findings(summary: Summary, *details: str, **facts: Any) -> Summary:
    """Add to a summary what only the command knows, such as the agreement with known labels."""
    return replace(summary, details=[*summary.details, *details], facts={**summary.facts, **facts})
