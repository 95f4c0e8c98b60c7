"""JSON records, one a line or in a list."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rmtlearn.io._tables.cells.split import Block
from rmtlearn.io._tables.cells.to_grid import grid_of_cells
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

SIGNATURE = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\[')


def read(text: str, options: Options, name: str) -> tuple[Grid, Options]:
    """Lists of numbers are kept as such. The other values go the way of a text file's cells."""
    is_list = text.lstrip()[0] == "["
    records: list[Any] = []
    for number, line in enumerate([text] if is_list else text.split("\n"), 1):
        with parsing(name, "JSON" if is_list else f"a JSON record on line {number}"):
            records += json.loads(line) if is_list else [json.loads(line)] if line.strip() else []
    if records and isinstance(records[0], list):
        raise ValueError(f"{name} is a JSON list of lists. Save a record for each row, one a line.")
    with parsing(name, "a list of JSON records"):
        frame = pd.json_normalize(records)
    if len(frame) < 2 and not options.like:
        raise ValueError(f"{name} is one JSON object. Save a record for each row, one a line.")
    lists = {}
    for key, cells in frame.items():
        if any(isinstance(cell, list) for cell in cells):
            with suppress(pa.ArrowException):  # lists of something else are text
                lists[key] = pa.chunked_array(
                    [pa.array(cells, pa.large_list(pa.float64()), from_pandas=True)]
                )
    rest = frame.drop(columns=list(lists))
    grid = Grid(name, np.empty((len(frame), 0)), header=[], is_table=True)
    if rest.shape[1]:
        # A cell is never empty, so that no record is skipped as an empty line.
        rows = [list(rest), *rest.map(_spell).to_numpy().tolist()]
        block = Block.of(rows, np.arange(len(rows)))
        settings = replace(options, decimal=".", header=True, transpose=True)
        grid = grid_of_cells([block], None, settings, name, is_plain=True)
    return replace(grid, lists=lists, lines=None, heeds=()), options


def _spell(cell: Any) -> str:
    if isinstance(cell, float):
        return "NA" if np.isnan(cell) else repr(cell).removesuffix(".0")
    return "NA" if cell is None or cell == "" else str(cell)
