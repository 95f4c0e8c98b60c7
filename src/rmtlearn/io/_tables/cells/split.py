"""Cut text into cells."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array
from rmtlearn.io._numbers import swapped

# Text is cut up a block at a time, so that the working copies stay small.
_BLOCK_CHARACTERS = 2**21
_BYTES_PER_CELL = 40
_BYTES_PER_LINE = 150


class Block(NamedTuple):
    """The trimmed cells of some rows end to end, how many each row has, and its line from 1."""

    cells: pa.Array
    sizes: Array
    lines: Array

    @classmethod
    def of(cls, rows: list[list[str]], lines: Array) -> "Block":
        nested = pa.array([row or [""] for row in rows], pa.large_list(pa.large_string()))
        return cls(pc.utf8_trim_whitespace(nested.flatten()), _sizes(nested), lines)


def split_text(text: str, separator: str, name: str) -> Iterator[Block]:
    """Yield the rows of the text in blocks. The separator " " stands for any run of blanks."""
    head = text[:_BLOCK_CHARACTERS]
    n_cells = len(head.split()) if separator == " " else head.count(separator)
    needed = _BYTES_PER_CELL * n_cells + _BYTES_PER_LINE * head.count("\n")
    require_memory(needed * len(text) / len(head), f"Reading {name}")
    first_line = 1
    for part in _parts(text):
        if '"' in part and '\n""' in part:  # a missing value in a table of one column
            part = re.sub(r'(?m)^""$', "NA", part)
        block = _split_plain(part, separator) or _split_quoted(part, separator, name, first_line)
        yield block._replace(lines=block.lines + first_line)
        first_line += len(block.lines) if '"' not in part else part.count("\n") + 1


def _parts(text: str) -> Iterator[str]:
    """Cut the text at line ends that are not inside quotes."""
    start = end = quotes = 0
    while end < len(text):
        previous, end = end, text.find("\n", end + _BLOCK_CHARACTERS) + 1 or len(text)
        if text.find('"', previous, end) >= 0:
            quotes += text.count('"', previous, end)
        if quotes % 2 == 0 or end == len(text):
            yield text[start : end - (text[end - 1] == "\n")]
            start = end


def _split_plain(part: str, separator: str) -> Block | None:
    """Split with Arrow, which is several times faster; None unless quotes only wrap cells."""
    text = _with_quoted_separators_hidden(part, separator) if '"' in part else part
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    cells = rows.flatten()
    if not part.isascii() or any(blank in part for blank in " \t" if blank != separator):
        cells = pc.utf8_trim_whitespace(cells)
    if '"' in part:
        opened = cells.filter(pc.starts_with(cells, '"'))
        wrapped = pc.and_(pc.ends_with(opened, '"'), pc.greater(pc.binary_length(opened), 1))
        if 2 * wrapped.true_count != part.count('"'):
            return None
        if "\0" in text:
            cells = swapped(cells, "\0", separator)
        cells = pc.ascii_trim(cells, '" \t')
    return Block(cells, _sizes(rows), np.arange(len(rows)))


def _with_quoted_separators_hidden(part: str, separator: str) -> str:
    if not separator.isascii():
        return part
    data = np.frombuffer(bytearray(part, "utf-8"), np.uint8)
    spans = np.diff(np.flatnonzero(data == ord('"')), prepend=0, append=len(data))
    is_inside = np.repeat(np.arange(len(spans)) % 2 == 1, spans)
    data[is_inside & (data == ord(separator))] = 0
    return data.tobytes().decode()


def _split_quoted(part: str, separator: str, name: str, first_line: int) -> Block:
    if separator == " ":
        part = re.sub(r"(?m) +$", "", part.replace("\t", " "))
    else:
        part = re.sub(
            rf'(?m)(?<=[^\s"{re.escape(separator)}]") +(?={re.escape(separator)}|$)', "", part
        )
    csv.field_size_limit(max(csv.field_size_limit(), len(part)))
    lines = (line + "\n" for line in part.split("\n"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(
            f"{name} has a misplaced or unclosed quote on line {first_line + starts[-1]}: {error}."
        ) from error
    return Block.of(rows, np.array(starts[:-1]))


def _sizes(rows: pa.Array) -> Array:
    return np.diff(rows.offsets.to_numpy())
