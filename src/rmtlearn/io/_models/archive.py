"""The container: an uncompressed ZIP of one JSON document and the .npy arrays that it names."""

import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy

from rmtlearn import __version__
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array
from rmtlearn.io._write import atomic_path

FORMAT = 1
_DOCUMENT = "rmtlearn-model.json"
# The document is written first, so its name stands here even in a file that was cut short.
_NAME_OFFSET = 30
# Parsed JSON takes some ten times its size in memory.
_MAX_DOCUMENT_BYTES = 2**27
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
PLAIN_DTYPES = "biufcSUMm"


def write_archive(path: Path, content: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Write the file whole or not at all. The same model always gives the same bytes."""
    document = {"format": FORMAT, "written_by": __version__, **content}
    text = json.dumps(document, allow_nan=False, separators=(",", ":"))
    if len(text) > _MAX_DOCUMENT_BYTES:
        raise ValueError(_too_much_text(path, len(text)))
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as file:
                # A view keeps its order of axes, on which the rounding of products depends.
                whole = array if array.flags.forc else array.copy("K")
                npy.write_array(file, whole, allow_pickle=False)


def read_archive(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the document and the arrays. No more is allocated than the file holds."""
    with path.open("rb") as file:
        started = file.read(_NAME_OFFSET + len(_DOCUMENT))[_NAME_OFFSET:] == _DOCUMENT.encode()
        try:
            with zipfile.ZipFile(file) as archive:
                if _DOCUMENT in archive.namelist():
                    return _contents(archive, path)
        except (zipfile.BadZipFile, EOFError, OSError, RuntimeError, UnicodeError) as error:
            if started:
                raise ValueError(damaged(path, error)) from error
    if started:
        raise ValueError(damaged(path, "its index is lost"))
    raise ValueError(
        f"{path} is not a model file. Those are written by --save and `save_model`; a pickle is "
        "never read."
    )


def damaged(path: Path, cause: object) -> str:
    """The message for a model file that cannot be read."""
    return f"{path} is cut short or damaged ({cause}). Copy it again, or save the model anew."


def _contents(archive: zipfile.ZipFile, path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    members, size = archive.infolist(), path.stat().st_size
    claimed = sum(member.file_size for member in members)
    if claimed > size or any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError(
            f"{path} is compressed, or larger than it can be: it has {size:,} bytes and claims "
            f"{claimed:,}. A model file is read only as it was written."
        )
    require_memory(claimed, f"Loading {path}")
    if (length := archive.getinfo(_DOCUMENT).file_size) > _MAX_DOCUMENT_BYTES:
        raise ValueError(_too_much_text(path, length))
    document = _document(archive.read(_DOCUMENT), path)
    arrays = {}
    for member in members:
        if member.filename != _DOCUMENT:
            with archive.open(member) as file:
                try:
                    arrays[member.filename] = _array(file, member.file_size)
                except (ValueError, KeyError, SyntaxError, TokenError) as error:
                    raise ValueError(damaged(path, f"{member.filename}: {error}")) from error
    return document, arrays


def _document(text: bytes, path: Path) -> dict[str, Any]:
    try:
        document = json.loads(text)
        is_newer = document["format"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(damaged(path, "its description cannot be read")) from error
    if is_newer:
        raise ValueError(
            f"{path} has format {document['format']}, from a newer rmtlearn. Version {__version__} "
            f"reads up to format {FORMAT}: upgrade it."
        )
    return document


def _array(file: IO[bytes], size: int) -> Array:
    shape, _, dtype = _HEADER_READERS[npy.read_magic(file)](file)
    if dtype.kind not in PLAIN_DTYPES:
        raise ValueError("it holds Python objects, which are never loaded")
    if (claimed := math.prod(shape) * max(dtype.itemsize, 1)) != size - file.tell():
        raise ValueError(f"its size is {size - file.tell():,} bytes, and it claims {claimed:,}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _too_much_text(path: Path, length: int) -> str:
    return (
        f"{path} is too large: {length:,} bytes of names and settings, where a model file may "
        f"have {_MAX_DOCUMENT_BYTES:,}."
    )
