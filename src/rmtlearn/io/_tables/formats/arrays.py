"""Bare matrices: NumPy's npy and npz, SciPy's sparse npz, and Zarr."""

import io
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Matrix
from rmtlearn.io._extras import import_extra
from rmtlearn.io._names import listed, quoted
from rmtlearn.io._tables.formats import anndata
from rmtlearn.io._tables.formats.damage import open_archive, parsing
from rmtlearn.io._tables.grid import Grid, as_text
from rmtlearn.io._tables.options import Options

_NAME_ARRAYS = ("feature_names", "features", "columns", "genes")
_ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")


def read_npy(file: Path | io.BytesIO, options: Options, name: str) -> Grid:
    """A file on disk is mapped, not read."""
    with (
        parsing(name, "an npy file"),
        file.open("rb") if isinstance(file, Path) else io.BytesIO(file.getvalue()) as opened,
    ):
        dtype = _declared_type(opened)
    _require_numbers(dtype, name)
    with parsing(name, "an npy file"):
        array = np.load(file, mmap_mode="r" if isinstance(file, Path) else None)
    return _grid_of_matrix(array, name)


def is_npz(data: bytes, name: str) -> bool:
    """Whether a zip archive holds arrays, as opposed to a workbook."""
    return any(member.endswith(".npy") for member in open_archive(data, name).namelist())


def read_npz(data: bytes, options: Options, name: str) -> Grid:
    """Read the matrix; an array with a value for each of its rows can be named like a column."""
    archive = open_archive(data, name)
    with parsing(name, "an npz file"):
        types = {
            m.removesuffix(".npy"): _declared_type(archive.open(m))
            for m in archive.namelist()
            if m.endswith(".npy")
        }
        if {"format", "shape", "data"} <= set(types):
            return Grid(name, _sparse_matrix(data, name))
        stored = np.load(io.BytesIO(data))
        arrays = {key: stored[key] for key, dtype in types.items() if not dtype.hasobject}
    objects = [key for key in types if key not in arrays]
    if objects and (not arrays or (options.sheet or "X") in objects):
        _require_numbers(np.dtype(object), name)
    key = _choose_array(arrays, options.sheet, name)
    _require_numbers(arrays[key].dtype, name)
    grid = _grid_of_matrix(arrays.pop(key), name)
    n_rows, n_columns = grid.numbers.shape
    lists = {
        other: as_text(array.astype(str))
        for other, array in arrays.items()
        if array.ndim == 1 and array.dtype.kind != "V"
    }
    header = next(
        (lists.pop(other) for other in _NAME_ARRAYS if len(lists.get(other, ())) == n_columns), None
    )
    notes = [f"The matrix is the array {quoted(key)}."] if len(types) > 1 else []
    notes += [f"Left out as Python objects: {listed(objects)}."] if objects else []
    return Grid(
        name,
        grid.numbers,
        header=None if header is None else header.tolist(),
        annotations={other: text for other, text in lists.items() if len(text) == n_rows},
        notes=(*notes, *grid.notes),
        heeds=("sheet",),
    )


def is_zarr(folder: Path) -> bool:
    """Whether the folder is a Zarr array or group."""
    return any((folder / mark).exists() for mark in _ZARR_MARKS)


def read_zarr(folder: Path, options: Options, name: str) -> Grid:
    """Return a Dask array over the chunks. Workers find them by the folder's full path."""
    zarr = import_extra("zarr", "dask", "Reading Zarr")
    dask_array = import_extra("dask.array", "dask", "Reading Zarr")
    with parsing(name, "a Zarr array"):
        stored = zarr.open(str(folder.resolve()), mode="r")
        arrays = dict(stored.arrays()) if isinstance(stored, zarr.Group) else None
    if arrays is not None and anndata.is_anndata(stored):
        return anndata.read(stored, options, name, is_on_disk=True)
    array = stored if arrays is None else arrays[_choose_array(arrays, options.sheet, name)]
    _require_numbers(array.dtype, name)
    if not options.lazy:
        require_memory(16.0 * array.size, f"Holding {name}")
    read = partial(_read_block, name)
    grid = _grid_of_matrix(
        dask_array.from_array(array, array.chunks, name=False, getitem=read), name
    )
    return replace(grid, heeds=() if arrays is None else ("sheet",))


def _read_block(name: str, array: Any, block: tuple[slice, ...]) -> Matrix:
    with parsing(name, "a Zarr array"):
        return array[block]


def _declared_type(file: Any) -> np.dtype:
    is_first_version = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)[2]


def _require_numbers(dtype: np.dtype, name: str) -> None:
    if dtype.hasobject:
        raise ValueError(
            f"{name} holds Python objects, which are not loaded since they can run code. "
            "Save it again as numbers: array.astype(float)."
        )
    if dtype.kind not in "biuf":
        raise ValueError(f"{name} holds values of type {dtype}, not real numbers.")


def _choose_array(arrays: dict[str, Any], wanted: str | None, name: str) -> str:
    matrices = [key for key, array in arrays.items() if array.ndim > 1] or list(arrays)
    if wanted is None:
        wanted = matrices[0] if len(matrices) == 1 else "X" if "X" in arrays else "x"
    if wanted not in arrays:
        raise ValueError(
            f"Choose an array of {name} with --sheet. It has {listed(list(arrays)) or 'none'}."
        )
    return wanted


def _sparse_matrix(data: bytes, name: str) -> Matrix:
    matrix = sparse.load_npz(io.BytesIO(data))
    require_memory(100.0 * sum(matrix.shape), f"Reading {name}")
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError("it is not a matrix of real numbers")
    return sparse.csr_array(matrix)


def _grid_of_matrix(array: Matrix, name: str) -> Grid:
    """A series is one column, and each image in a stack is one row."""
    if array.ndim == 0 or array.size == 0:
        raise ValueError(
            f"{name} holds an array of shape {array.shape}, which has no rows to read."
        )
    if array.ndim == 2:
        return Grid(name, array)
    notes = (f"Each {' × '.join(map(str, array.shape[1:]))} slice became one row.",)
    return Grid(name, array.reshape(array.shape[0], -1), notes=notes if array.ndim > 2 else ())
