"""Write results so that a file is either whole or absent, and no input is lost."""

import gzip
import io
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from rmtlearn.io._csv import Columns, write_csv
from rmtlearn.io._source import is_standard_input

__all__ = [
    "Columns",
    "atomic_path",
    "atomic_text_file",
    "check_extension",
    "check_own_file",
    "check_writable",
    "write_csv",
    "write_table",
]

# Extensions that promise a format. A name such as labels.txt or run.2 promises none.
_FORMAT = re.compile(
    r"\.(csv|tsv|xls[xmb]?|ods|h5ad|h5|hdf5?|loom|zarr|np[yz]|mat|rds|rdata|sav|dta|parquet|pq"
    r"|feather|arrow|pkl|pickle|joblib|jsonl?|ndjson|xml|ya?ml|html|pdf|docx?|md|png|svg|jpe?g|mtx"
    r"|gct|cls|arff|gml|graphml|gexf|sqlite|db|zip|tar|bz2|xz|zst|h5mu|rda|orc|sas7bdat|tgz|7z)(\.gz)?$"
)


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, also through a link, or that could not be written."""
    if is_standard_input(path):
        raise ValueError("An output needs a file name; standard output carries the summary.")
    real = Path(os.path.realpath(path))
    if path.is_file() and any(_is_part_of(path, source) for source in inputs):
        raise ValueError(f"{path} is an input of this run; choose another name for the output.")
    if _is_stream(path):
        return
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: it is a folder.")
    if not real.parent.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {real.parent} does not exist.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"Cannot write {path}: it is read-only.")
    with _blaming(path), _draft_of(path) as draft:
        draft.write_text("trial")


def check_own_file(path: Path, inputs: Iterable[Path]) -> None:
    """`check_writable` for a binary file, which cannot be appended to an open stream."""
    if _descriptor(path) is not None:
        raise ValueError(f"A model needs a file of its own, and {path} is an open stream.")
    check_writable(path, inputs)


def check_extension(path: Path, option: str, written: Sequence[str]) -> None:
    """Refuse a name that promises some other format than those `written`."""
    if (promised := _FORMAT.search(path.name.lower())) and promised[0] not in written:
        raise ValueError(
            f"{option} cannot write {promised[0]} here. End the name in {' or '.join(written)}."
        )


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path of the same name, whose file replaces `path` only if the block succeeds."""
    if _is_stream(path):
        with _blaming(path):
            yield path
        return
    real = Path(os.path.realpath(path))
    with _blaming(path), _draft_of(path) as draft:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)


@contextmanager
def atomic_text_file(path: Path) -> Iterator[TextIO]:
    """Yield a file that takes the place of `path` only if the block succeeds."""
    with atomic_path(path) as draft, _open_text(draft) as file:
        yield file


def write_table(path: Path, columns: Columns) -> None:
    """Write CSV, or what the name asks for: tabs, gzip or both."""
    has_tabs = path.name.lower().removesuffix(".gz").endswith((".tsv", ".tab"))
    with _open_text(path) as file:
        write_csv(file, columns, "\t" if has_tabs else ",")


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a path stands for, as /dev/stdout does.

    Opening such a path anew would erase a file to which the shell is appending.
    """
    if named := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", str(path)):
        return int(named[1])
    for number in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(number), path.stat()):
                return number
    return None


def _is_stream(path: Path) -> bool:
    """Whether the path must be written to and never replaced."""
    return path.is_char_device() or path.is_fifo() or _descriptor(path) is not None


def _is_part_of(file: Path, source: Path) -> bool:
    if is_standard_input(source):
        with suppress(OSError):  # it may have no descriptor
            return os.path.samestat(os.fstat(sys.stdin.fileno()), file.stat())
        return False
    members = source.rglob("*") if source.is_dir() else [source]
    return any(member.exists() and file.samefile(member) for member in members)


def _open_text(path: Path) -> TextIO:
    file: Any
    if (number := _descriptor(path)) is not None:
        file = os.fdopen(os.dup(number), "wb")
    else:
        file = gzip.open(path, "wb", 6) if path.suffix.lower() == ".gz" else path.open("wb")  # noqa: SIM115
    # A file name that is not valid text may be quoted in a report.
    return io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    beside = Path(os.path.realpath(path)).parent
    with _unwinding(), tempfile.TemporaryDirectory(dir=beside, prefix=".rmtlearn-") as folder:
        yield Path(folder, path.name)


@contextmanager
def _unwinding() -> Iterator[None]:
    """Let SIGTERM and SIGHUP raise SystemExit where they would end the process at once."""
    is_main = threading.current_thread() is threading.main_thread()
    ending = [kind for kind in signal.Signals if kind.name in ("SIGTERM", "SIGHUP")]
    caught = [kind for kind in ending if is_main and signal.getsignal(kind) == signal.SIG_DFL]
    for kind in caught:
        signal.signal(kind, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for kind in caught:
            signal.signal(kind, signal.SIG_DFL)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Put the output's name on a failure of its draft, or on one with no name, as a full disk."""
    try:
        yield
    except OSError as error:
        if error.strerror and (not error.filename or ".rmtlearn-" in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
