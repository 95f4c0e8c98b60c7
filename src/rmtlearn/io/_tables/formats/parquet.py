"""Parquet: one file, or a folder of them, which can be left on disk as a Dask array."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.io._extras import import_extra
from rmtlearn.io._names import is_unnamed
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.grid import Grid, as_text
from rmtlearn.io._tables.options import Options

# Small row groups are read together, up to 64 MB of float64, to keep Dask's tasks few.
_CHUNK_CELLS = 2**23
_KIND = "a Parquet file"


def read_file(file: Path | io.BytesIO, options: Options, name: str) -> Grid:
    """Read one file into memory."""
    return _read([file], name, lazy=False)


def read_folder(folder: Path, options: Options, name: str) -> Grid:
    """Read the files in the order of their numbers, so that part.2 comes before part.10."""
    found = [path for pattern in ("*.parquet", "*.parq", "*.pq") for path in folder.rglob(pattern)]
    hidden = (
        path for path in found if any(part[0] in "._" for part in path.relative_to(folder).parts)
    )
    files = sorted({path for path in found if path.is_file()} - set(hidden), key=_natural_order)
    if not files:
        raise ValueError(f"{folder} is a folder that holds neither Parquet files nor a Zarr array.")
    partitions = [
        dict(re.findall(r"([^/=]+)=([^/]*)/", path.relative_to(folder).as_posix()))
        for path in files
    ]
    return _read([path.resolve() for path in files], name, options.lazy, partitions)


def _read(
    files: list[Any], name: str, lazy: bool, partitions: list[dict[str, str]] | None = None
) -> Grid:
    import pyarrow.parquet as pq

    with parsing(name, _KIND):
        footers = [pq.read_metadata(file) for file in files]
        schemas = [footer.schema.to_arrow_schema() for footer in footers]
        indices = (schemas[0].pandas_metadata or {}).get("index_columns", [])
        every_name = schemas[0].names
    for file, schema in zip(files, schemas, strict=True):
        if sorted(schema.names) != sorted(every_name):
            raise ValueError(f"In {name}, {file.name} and {files[0].name} have different columns.")
    indices = [index for index in indices if index in every_name]
    numeric = [
        field.name for field in schemas[0] if _is_number(field.type) and field.name not in indices
    ]
    sizes = [footer.num_rows for footer in footers]
    if not sum(sizes):
        raise ValueError(f"{name} has a header and no rows.")
    dtype = (
        np.float32 if all(schemas[0].field(n).type == pa.float32() for n in numeric) else np.float64
    )
    n_held = len(every_name) - len(numeric) + 1
    require_memory(
        sum(sizes) * (80.0 * n_held + (0 if lazy else 24 * len(numeric))), f"Reading {name}"
    )

    about = set(every_name) - set(numeric)

    def spell(column: str) -> Array:
        with parsing(name, _KIND):
            return np.concatenate(
                [as_text(pq.ParquetFile(file).read([column])[0]) for file in files]
            )

    annotations = {column: spell(column) for column in dict.fromkeys(every_name) if column in about}
    for key in partitions[0] if partitions else ():
        annotations[key] = np.repeat(
            np.array([p.get(key, "") for p in partitions or ()], object), sizes
        )
    chunks = [
        (file, *chunk)
        for file, footer in zip(files, footers, strict=True)
        for chunk in _chunks(footer)
    ]
    return Grid(
        name,
        _matrix(chunks, numeric, dtype, name, lazy),
        header=[column.strip() for column in numeric],
        spell_column=lambda column: spell(numeric[column]),
        annotations=annotations,
        id_name=indices[0] if len(indices) == 1 and not is_unnamed(indices[0]) else None,
        is_table=True,
        order=every_name,
    )


def _chunks(footer: Any) -> Iterator[tuple[list[int], int]]:
    """Yield runs of row groups, each with its number of rows."""
    groups, n_rows = [], 0
    for group in range(footer.num_row_groups):
        groups.append(group)
        n_rows += footer.row_group(group).num_rows
        if n_rows * footer.num_columns >= _CHUNK_CELLS:
            yield groups, n_rows
            groups, n_rows = [], 0
    if n_rows:
        yield groups, n_rows


def _matrix(
    chunks: list[tuple[Any, list[int], int]], columns: list[str], dtype: Any, name: str, lazy: bool
) -> Matrix:
    if not lazy:
        return np.concatenate(
            [_read_chunk(file, groups, columns, dtype, name) for file, groups, _ in chunks]
        )
    dask = import_extra("dask", "dask", "Reading a Parquet folder by parts")
    dask_array = import_extra("dask.array", "dask", "Reading a Parquet folder by parts")
    names = dask.delayed(columns, traverse=False)
    return dask_array.concatenate(
        [
            dask_array.from_delayed(
                dask.delayed(_read_chunk)(file, groups, names, dtype, name),
                (n_rows, len(columns)),
                dtype,
            )
            for file, groups, n_rows in chunks
        ]
    )


def _read_chunk(file: Any, groups: list[int], columns: list[str], dtype: Any, name: str) -> Array:
    import pyarrow.parquet as pq

    with parsing(name, _KIND):
        table = pq.ParquetFile(file).read_row_groups(groups, columns).select(columns)
        chunk = np.empty((len(columns), table.num_rows), dtype)
        for values, column in zip(chunk, table.columns, strict=True):
            values[:] = column.cast(pa.float64(), safe=False).to_numpy()
    return np.ascontiguousarray(chunk.T)


def _is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _natural_order(path: Path) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
