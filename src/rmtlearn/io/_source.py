"""From a path, or "-" for standard input, to the bytes or the text that it holds."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import charset_normalizer

from rmtlearn._core.data.memory import require_memory
from rmtlearn.io._names import quoted

Source: TypeAlias = str | PathLike[str]

_GZIP_MARK = b"\x1f\x8b"
_PIECE_BYTES = 2**25
# A file is held as bytes, as text and as numbers while it is parsed.
_COPIES_IN_MEMORY = 4
# Counts that are 99% zeros shrink about 50 times; only one pattern repeated shrinks this much.
_LARGEST_EXPANSION = 300
_HARMLESS_BYTES = 2**28
# Windows-1252 is Latin-1 as spreadsheets write it. A table has too few words to tell it from
# other single-byte encodings, so those need --encoding.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_ACCENTED_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f][^\0-@]{0,20}")
_SEARCHED_CHARACTERS = 100_000


class Text(NamedTuple):
    """A file's text, with line feeds alone, and a note if it was not UTF-8."""

    text: str
    notes: tuple[str, ...]


def is_standard_input(path: Source) -> bool:
    """Whether `path` is "-"."""
    return str(path) == "-"


def source_name(path: Source) -> str:
    """What messages call the file."""
    return "standard input" if is_standard_input(path) else Path(path).name or str(path)


def read_text(path: Source, encoding: str | None = None) -> Text:
    """Read a text file, gzipped or not."""
    return decode(read_bytes(path), source_name(path), encoding)


def read_bytes(path: Source) -> bytes:
    """Read a file and undo gzip. One that is empty or would not fit in memory is refused."""
    name = source_name(path)
    if is_standard_input(path):
        data = _read_to_end(sys.stdin.buffer, name)
    elif Path(path).is_dir():
        raise ValueError(f"{path} is a folder, not a file.")
    elif Path(path).is_file():
        require_room_to_read(Path(path).stat().st_size, name)
        data = Path(path).read_bytes()
    else:
        with Path(path).open("rb") as pipe:
            data = _read_to_end(pipe, name)
    if data.startswith(_GZIP_MARK):
        data = _expand(data, name)
    if not data:
        raise ValueError(f"{name} is empty.")
    return data


def decode(data: bytes, name: str, encoding: str | None = None) -> Text:
    """Turn bytes into text: in `encoding`, or else in Unicode or Windows-1252."""
    if encoding:
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding: {name} is not {encoding}: {error}.") from error
        notes = [f"{name} was read as {encoding}."]
    else:
        # With no chunk to score as prose, the first encoding that fits is taken.
        match = charset_normalizer.from_bytes(
            data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        text = "\0" if match is None else str(match)
        notes = [_about(match.encoding, text, name)] if match and match.encoding != "utf_8" else []
    if "\0" in text:
        raise ValueError(
            f"{name} holds binary data, or text in an encoding that --encoding must name."
        )
    if not text or text.isspace():
        raise ValueError(f"{name} is empty.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Text(text, tuple(notes))


def require_room_to_read(n_bytes: float, name: str) -> None:
    """Refuse a file whose contents, of this size, could not be parsed in memory."""
    require_memory(_COPIES_IN_MEMORY * n_bytes, f"Reading {name}")


def _about(encoding: str, text: str, name: str) -> str:
    if encoding != "cp1252":
        return f"{name} is not UTF-8, and was read as {encoding.upper().replace('_', '-')}."
    word = _ACCENTED_WORD.search(text[:_SEARCHED_CHARACTERS])
    return (
        f"{name} is not UTF-8, and was read as Windows-1252 (cp1252). If "
        f"{quoted(word[0]) if word else 'a name'} looks wrong, name the encoding, as in "
        "--encoding cp1250."
    )


def _expand(data: bytes, name: str) -> bytes:
    """Gunzip. The final size is projected from the part done, so a huge one is refused early."""
    packed = io.BytesIO(data)

    def final_size(size: int) -> float:
        projected = size * len(data) / packed.tell()
        if projected > max(_HARMLESS_BYTES, _LARGEST_EXPANSION * len(data)):
            raise MemoryError(
                f"{name} expands to about {projected / 1e9:,.1f} GB, {projected / len(data):,.0f} "
                f"times its size, and would need {_COPIES_IN_MEMORY * projected / 1e9:,.1f} GB of "
                "memory. If it really holds data, unpack it first."
            )
        return projected

    try:
        with gzip.open(packed) as file:
            return _read_to_end(file, name, final_size)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} is a damaged or truncated gzip file: {error}.") from error


def _read_to_end(file: Any, name: str, final_size: Callable[[int], float] = float) -> bytes:
    contents = io.BytesIO()
    while contents.write(file.read(_PIECE_BYTES)):
        require_room_to_read(final_size(contents.tell()), name)
    return contents.getvalue()
