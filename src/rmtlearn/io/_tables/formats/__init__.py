"""One module for each family of formats, each of which gives a grid."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rmtlearn.io._source import Source, decode, is_standard_input, read_bytes, source_name
from rmtlearn.io._tables.formats import anndata, arrays, parquet, text, workbook
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_LONGEST_MARK = 8
_ZIP, _NPY, _PARQUET = b"PK\x03\x04", b"\x93NUMPY", b"PAR1"
_HDF5 = b"\x89HDF\r\n\x1a\n"


def read_grid(path: Source, options: Options) -> tuple[Grid, Options]:
    """Read a file in the format that its first bytes show. GCT adds to the options."""
    name, file = source_name(path), Path(path)
    if not is_standard_input(path):
        if file.is_dir():
            read_folder = arrays.read_zarr if arrays.is_zarr(file) else parquet.read_folder
            return read_folder(file, options, name), options
        # These formats can be read from disk in part. A pipe cannot be opened twice.
        if file.is_file():
            with file.open("rb") as opened:
                mark = opened.read(_LONGEST_MARK)
            if reader := _reader_in_place(mark):
                return reader(file, options, name), options
    data = read_bytes(path)
    if data.startswith(_ZIP) and arrays.is_npz(data, name):
        return arrays.read_npz(data, options, name), options
    if workbook.is_workbook(data):
        return workbook.read_workbook(data, options, name), options
    if reader := _reader_in_place(data[:_LONGEST_MARK]):
        return reader(io.BytesIO(data), options, name), options
    # With no name left for the bytes or the text, each is freed once it is used.
    *contents, notes = decode(data, name, options.encoding)
    del data
    grid, options = text.read_text_table(contents.pop(), options, name)
    return grid.noting(*notes), options


def _reader_in_place(mark: bytes) -> Callable[[Any, Options, str], Grid] | None:
    if mark.startswith(_NPY):
        return arrays.read_npy
    # A header may begin with the gene PAR1; in Parquet, a control byte follows.
    if mark.startswith(_PARQUET) and mark[4:5] < b" " and not mark[4:5].isspace():
        return parquet.read_file
    return anndata.read_h5ad if mark == _HDF5 else None
