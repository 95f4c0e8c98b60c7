"""One module for each family of formats, each of which gives a grid."""

import io
from dataclasses import replace
from pathlib import Path

from rmtlearn.io._extras import import_extra
from rmtlearn.io._matrix_market import is_matrix_market, parse_matrix_market
from rmtlearn.io._source import Source, decode, is_standard_input, read_bytes, source_name
from rmtlearn.io._tables.formats import (
    anndata,
    arff,
    arrays,
    gct,
    geo,
    json_lines,
    libsvm,
    parquet,
    tenx,
    workbook,
)
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.formats.delimited import read_delimited
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_LONGEST_MARK = 8
_ZIP, _NPY, _PARQUET, _HDF5 = b"PK\x03\x04", b"\x93NUMPY", b"PAR1", b"\x89HDF\r\n\x1a\n"
_TEXT_FORMATS = (gct, geo, arff, json_lines, libsvm)
_FORM_OPTIONS = ("sheet", "table", "header", "separator", "decimal", "encoding")


def read_grid(path: Source, options: Options) -> tuple[Grid, Options]:
    """Read a file in the format that its first bytes show, which may add to the options."""
    grid, settled = _read(path, options, source_name(path))
    heeded = (*grid.heeds, "encoding") if options.labels else grid.heeds
    idle = [key for key in _FORM_OPTIONS if getattr(options, key) is not None and key not in heeded]
    notes = (f"--{key} has no effect on a file in the format of {grid.file_name}." for key in idle)
    return grid.noting(*notes), settled


def _read(path: Source, options: Options, name: str) -> tuple[Grid, Options]:
    file = Path(path)
    if not is_standard_input(path) and file.is_dir():
        return _read_folder(file, options, name)
    # Some formats can be read from disk in part. A pipe cannot be opened twice.
    if not is_standard_input(path) and file.is_file():
        with file.open("rb") as opened:
            mark = opened.read(_LONGEST_MARK)
        if result := _read_in_place(file, mark, options, name):
            return result
    data = read_bytes(path)
    if data.startswith(_ZIP) and arrays.is_npz(data, name):
        return arrays.read_npz(data, options, name), options
    if workbook.is_workbook(data):
        return workbook.read_workbook(data, options, name), options
    if result := _read_in_place(io.BytesIO(data), data[:_LONGEST_MARK], options, name):
        return result
    # Keep no reference to the bytes or the text, so that each is freed once it is parsed.
    *contents, notes = decode(data, name, options.encoding)
    del data
    if is_matrix_market(contents[0]):
        grid = Grid(name, parse_matrix_market(contents.pop(), name))
        if any(file.parent.glob("*barcodes.tsv*")) and not is_standard_input(path):
            notes += ("Hint: for 10x counts with their cells and genes named, give the folder.",)
    elif form := next((form for form in _TEXT_FORMATS if form.SIGNATURE.match(contents[0])), None):
        grid, options = form.read(contents.pop(), options, name)
    else:
        grid = read_delimited(contents.pop(), options, name)
    return replace(grid.noting(*notes), heeds=(*grid.heeds, "encoding")), options


def _read_folder(folder: Path, options: Options, name: str) -> tuple[Grid, Options]:
    if arrays.is_zarr(folder):
        return arrays.read_zarr(folder, options, name), options
    files = parquet.files_in(folder)
    # Space Ranger leaves a Parquet file of positions in a folder beside its counts.
    if (matrices := tenx.matrices_in(folder)) and not any(path.parent == folder for path in files):
        return tenx.read_folder(folder, matrices, options, name), replace(options, transpose=False)
    if not files:
        raise ValueError(f"{folder} is a folder that holds no Parquet files, 10x counts or Zarr.")
    return parquet.read_folder(folder, files, options, name), options


def _read_in_place(
    file: Path | io.BytesIO, mark: bytes, options: Options, name: str
) -> tuple[Grid, Options] | None:
    if mark.startswith(_NPY):
        return arrays.read_npy(file, options, name), options
    # A header may begin with the gene PAR1; in Parquet, a control byte follows.
    if mark.startswith(_PARQUET) and mark[4:5] < b" " and not mark[4:5].isspace():
        return parquet.read_file(file, name), options
    if mark != _HDF5:
        return None
    h5py = import_extra("h5py", "anndata", "Reading HDF5")
    with parsing(name, "an HDF5 file"):
        stored = h5py.File(file, "r")
    with stored:
        if anndata.is_anndata(stored):
            return anndata.read(stored, options, name, isinstance(file, Path)), options
        if tenx.groups_in(stored):
            return tenx.read_hdf5(stored, options, name), replace(options, transpose=False)
    raise ValueError(f"{name} is an HDF5 file, but neither AnnData nor Cell Ranger's counts.")
