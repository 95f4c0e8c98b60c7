"""Spreadsheets. A sheet's cells go the same way as those of a text file."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from rmtlearn._core.data import memory
from rmtlearn.io._names import listed, matching_columns, quoted
from rmtlearn.io._tables.cells.split import Block
from rmtlearn.io._tables.cells.to_grid import grid_of_cells
from rmtlearn.io._tables.formats.damage import open_archive, parsing
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>\s*<(?!/)')
# Each cell of the used range, empty or not, becomes a Rust value and a Python object.
_BYTES_PER_CELL = 150

_Sheet = tuple[str, int, list[list[Any]]]


def is_workbook(data: bytes) -> bool:
    """Whether the bytes open as a zip archive or as Excel's old format does."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def workbook_rows(data: bytes, name: str) -> list[list[str]]:
    """The cells of the first visible sheet that has any."""
    book, visible = _open(data, name)
    _, _, rows = next(_filled_sheets(book, visible, name))
    return [[_spell(cell, ".") for cell in row] for row in rows]


def read_workbook(data: bytes, options: Options, name: str) -> Grid:
    """Read the sheet that is asked for, or the first visible one that holds numbers."""
    book, visible = _open(data, name)
    titles = (
        visible if options.sheet is None else [_find_sheet(book.sheet_names, options.sheet, name)]
    )
    sheets = _filled_sheets(book, titles, name)
    first = next(sheets)
    title, first_line, rows = next(filter(_has_numbers, chain([first], sheets)), first)
    mark = options.decimal or "."
    cells = [[_spell(cell, mark) for cell in row] for row in rows]
    block = Block.of(cells, first_line + np.arange(len(rows)))
    others = [other for other in visible if other != title]
    choice = f"Sheet {quoted(title)} was read; --sheet chooses another: {listed(others)}."
    try:
        grid = grid_of_cells([block], None, options, name)
    except ValueError as error:
        raise ValueError(f"{error} {choice}" if others else str(error)) from error
    return grid.noting(choice) if others and options.sheet is None else grid


def _open(data: bytes, name: str) -> tuple[CalamineWorkbook, list[str]]:
    """The workbook and the titles of its visible sheets."""
    if data.startswith(b"PK"):
        _require_room_for_sheets(open_archive(data, name), name)
    with parsing(name, "a workbook (any other zip archive must be unpacked first)"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return book, [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]


def _filled_sheets(book: CalamineWorkbook, titles: list[str], name: str) -> Iterator[_Sheet]:
    """Yield the title, first line and rows of each sheet that has cells; of at least one."""
    is_empty = True
    for title in titles:
        with parsing(name, "a workbook"):
            sheet = book.get_sheet_by_name(title)
            rows = sheet.to_python()
        if rows and sheet.start:
            is_empty = False
            yield title, sheet.start[0] + 1, rows
    if is_empty:
        raise ValueError(f"There is nothing to read in {name}: its sheet is empty.")


def _has_numbers(sheet: _Sheet) -> bool:
    return sum(any(isinstance(cell, float | int) for cell in row) for row in sheet[2]) > 1


def _find_sheet(titles: list[str], wanted: str, name: str) -> str:
    if places := matching_columns(wanted, [title.strip() for title in titles]):
        return titles[places[0]]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise ValueError(f"--sheet: {name} has no sheet {wanted!r}. It has {listed(titles)}.")


def _spell(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


def _require_room_for_sheets(archive: zipfile.ZipFile, name: str) -> None:
    """One cell in a far corner makes a small file into a vast range, so check the ranges first."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            with parsing(name, "a workbook"), archive.open(member) as sheet:
                cells = _LAST_CELL.findall(sheet.read(4096))
                # The declared range includes cells that are only formatted, and those cost nothing.
                if cells and _range(cells)[1] > memory.memory_limit():
                    cells = _FILLED_CELL.findall(archive.read(member))
            if cells:
                corner, n_bytes = _range(cells)
                memory.require_memory(n_bytes, f"{name} has cells as far as {corner}, which")


def _range(cells: list[tuple[bytes, bytes]]) -> tuple[str, int]:
    """The far corner of these cells, and the memory that the range up to it takes."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column))
    height = max(int(row) for _, row in cells)
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))
    return f"{letters.decode()}{height}", _BYTES_PER_CELL * width * height
