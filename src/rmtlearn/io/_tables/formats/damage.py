"""Report the failure of a library's parser as a fault of the file."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from rmtlearn.io._source import require_room_to_read


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Wrap a library call. On damaged bytes, parsers raise errors of almost any type."""
    try:
        yield
    except (MemoryError, ModuleNotFoundError, PermissionError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust code is not an Exception
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ValueError(f"{name} is damaged or truncated, or is not {kind}: {cause}.") from error


def open_archive(data: bytes, name: str) -> zipfile.ZipFile:
    """Open a zip archive whose contents would fit in memory."""
    with parsing(name, "a zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    require_room_to_read(sum(member.file_size for member in archive.infolist()), name)
    return archive
