"""Write results so that a file is either whole or absent, and no input is lost."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from rmtlearn.io._csv import Columns, write_csv
from rmtlearn.io._source import is_standard_input

__all__ = ["Columns", "atomic_text_file", "check_writable", "write_csv"]


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, also through a link, or that could not be written."""
    if is_standard_input(path):
        raise ValueError("An output needs a file name; standard output carries the summary.")
    if _is_stream(path):
        return
    real = Path(os.path.realpath(path))
    if path.exists() and any(_is_part_of(real, source) for source in inputs):
        raise ValueError(f"{path} is an input of this run; choose another name for the output.")
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: it is a folder.")
    if not real.parent.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {real.parent} does not exist.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"Cannot write {path}: it is read-only.")
    with _blaming(path), _draft_beside(real) as draft:
        draft.write_text("trial")


@contextmanager
def atomic_text_file(path: Path) -> Iterator[TextIO]:
    """Yield a file that takes the place of `path` only if the block succeeds."""
    if _is_stream(path):
        with _blaming(path), _open(path) as file:
            yield file
        return
    real = Path(os.path.realpath(path))
    with _blaming(path), _draft_beside(real) as draft:
        with _open(draft) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)


def _is_stream(path: Path) -> bool:
    """Whether the path is a device or a pipe, which must be written to and never replaced."""
    return path.is_char_device() or path.is_fifo()


def _is_part_of(file: Path, source: Path) -> bool:
    if is_standard_input(source):
        with suppress(OSError):  # it may have no descriptor
            return os.path.samestat(os.fstat(sys.stdin.fileno()), file.stat())
        return False
    members = source.rglob("*") if source.is_dir() else [source]
    return any(member.exists() and file.samefile(member) for member in members)


def _open(path: Path) -> TextIO:
    # A file name that is not valid text may be quoted in a report.
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".rmtlearn-") as folder:
        yield Path(folder, path.name)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Put the output's name on a failure of its draft, or on one with no name, as a full disk."""
    try:
        yield
    except OSError as error:
        if error.strerror and (not error.filename or ".rmtlearn-" in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
