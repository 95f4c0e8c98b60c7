"""Write results so that a file is either whole or absent."""

import csv
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rmtlearn._core.typing import Array

# Named columns of a result, in order. Pairs and not a dict, since a user's names may repeat.
Columns = Sequence[tuple[str, Array]]


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, or whose folder is missing."""
    if path.exists() and any(path.samefile(source) for source in inputs if source.exists()):
        raise ValueError(f"{path} is an input of this run; choose another name for the output.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {path.parent} does not exist.")


@contextmanager
def atomic_text_file(path: Path) -> Iterator[TextIO]:
    """Yield a file that takes the place of `path` only if the block succeeds."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".rmtlearn-") as folder:
        draft = Path(folder, path.name)
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        os.replace(draft, path)  # noqa: PTH105


def write_csv(file: TextIO, columns: Columns) -> None:
    """Write the columns under a header."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(name for name, _ in columns)
    writer.writerows(zip(*(values for _, values in columns), strict=True))
