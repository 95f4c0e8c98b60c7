"""Parquet: one file, or a folder of them, which can be left on disk as a Dask array."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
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
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


def read_file(file: Path | io.BytesIO, name: str) -> Grid:
    """Read one file into memory."""
    return _read([file], name, lazy=False)


def files_in(folder: Path) -> list[Path]:
    """A folder's Parquet files in the order of their numbers: part.2 comes before part.10."""
    found = (path for path in folder.rglob("*") if path.suffix in (".parquet", ".parq", ".pq"))
    shown = (p for p in found if not any(part[0] in "._" for part in p.relative_to(folder).parts))
    return sorted(filter(Path.is_file, shown), key=_natural_order)


def read_folder(folder: Path, files: list[Path], options: Options, name: str) -> Grid:
    """Partitions, such as site=A/, become columns."""
    _refuse_versioned(folder, files, name)
    partitions = [
        {
            unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, value in re.findall(r"([^/=]+)=([^/]*)/", path.relative_to(folder).as_posix())
        }
        for path in files
    ]
    return _read([path.resolve() for path in files], name, options.lazy, partitions)


def _refuse_versioned(folder: Path, files: list[Path], name: str) -> None:
    """Such a table keeps its superseded files, and only its log says which are current."""
    root = folder.resolve()
    while "=" in root.name:  # a partition of the table
        root = root.parent
    holders = {root, *(folder / up for path in files for up in path.relative_to(folder).parents)}
    for holder in holders | ({root.parent} if root.name == "data" else set()):
        for log, kind in _LOGS.items():
            if any(holder.glob(log)):
                raise ValueError(
                    f"{name} is in the {kind} format, whose files include deleted and replaced "
                    "rows. Export its current version as Parquet, and give that."
                )


def _read(
    files: list[Any], name: str, lazy: bool, partitions: Sequence[dict[str, str]] = ()
) -> Grid:
    import pyarrow.parquet as pq

    with parsing(name, _KIND):
        footers = [pq.read_metadata(file) for file in files]
        schemas = [footer.schema.to_arrow_schema() for footer in footers]
        from_pandas = [schema.pandas_metadata or {} for schema in schemas]
        types, periods = _types(schemas), _periods(from_pandas[0])
        sizes = [footer.num_rows for footer in footers]
        annotations = _range_index(from_pandas, sizes, types)
        indices = [
            *annotations,
            *(i for i in from_pandas[0].get("index_columns", ()) if i in schemas[0].names),
        ]
    for file, schema in zip(files, schemas, strict=True):
        if sorted(schema.names) != sorted(schemas[0].names):
            raise ValueError(f"In {name}, {file.name} and {files[0].name} have different columns.")
    if not sum(sizes):
        raise ValueError(f"{name} has a header and no rows.")
    numeric = [n for n, kind in types.items() if _is_number(kind) and n not in (*indices, *periods)]
    lists = [n for n, kind in types.items() if _is_list_of_numbers(kind)]
    n_listed = sum(_n_values(footer) for footer in footers) if lists else 0
    n_bytes = 80.0 * (len(types) - len(numeric) + 1) + (0 if lazy else 24 * len(numeric))
    require_memory(sum(sizes) * n_bytes + 24.0 * n_listed, f"Reading {name}")

    def parts(column: str) -> list[pa.ChunkedArray]:
        with parsing(name, _KIND):
            return [pq.ParquetFile(file).read([column])[0] for file in files]

    def spell(column: str) -> Array:
        if column in periods:
            return np.concatenate([_period_starts(part, periods[column]) for part in parts(column)])
        return np.concatenate(list(map(as_text, parts(column))))

    is_typed = {*numeric, *lists}
    annotations |= {column: spell(column) for column in types if column not in is_typed}
    for key in partitions[0] if partitions else ():
        annotations[key] = np.repeat(np.array([p.get(key, "") for p in partitions], object), sizes)
    chunks = [
        (file, *chunk)
        for file, footer in zip(files, footers, strict=True)
        for chunk in _chunks(footer)
    ]
    dtype = np.float32 if all(types[column] == pa.float32() for column in numeric) else np.float64
    return Grid(
        name,
        _matrix(chunks, numeric, dtype, name, lazy and not lists),
        header=[column.strip() for column in numeric],
        spell_column=lambda column: spell(numeric[column]),
        annotations=annotations,
        id_name=indices[0] if len(indices) == 1 and not is_unnamed(indices[0]) else None,
        is_table=True,
        order=list(types),
        lists={
            column: pa.chunked_array(
                [chunk for part in parts(column) for chunk in part.cast(types[column]).chunks],
                types[column],
            )
            for column in lists
        },
    )


def _types(schemas: list[pa.Schema]) -> dict[str, pa.DataType]:
    """Each column's type, from the first file in which it is not empty throughout."""
    types: dict[str, pa.DataType] = {}
    for field in (field for schema in schemas for field in schema):
        if pa.types.is_null(types.setdefault(field.name, field.type)):
            types[field.name] = field.type
    return types


def _periods(from_pandas: dict[str, Any]) -> dict[str, str]:
    """The columns of pandas' periods, which are stored as counts, with their types."""
    types = {
        c["field_name"]: str(c["numpy_type"])
        for c in from_pandas.get("columns", ())
        if "field_name" in c
    }
    return {column: kind for column, kind in types.items() if kind.startswith("period[")}


def _period_starts(column: pa.ChunkedArray, kind: str) -> Array:
    counts = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
    starts = pd.PeriodIndex.from_ordinals(counts, freq=pd.PeriodDtype(kind).freq).to_timestamp()
    return np.where(starts.isna(), "", starts.astype(str)).astype(object)


def _range_index(
    from_pandas: list[dict[str, Any]], sizes: list[int], taken: Collection[str]
) -> dict[str, Array]:
    """An index that pandas stored as its two ends, unless it is the default one."""
    indices = [(about.get("index_columns") or [None])[0] for about in from_pandas]
    if not all(isinstance(index, dict) for index in indices):
        return {}
    ranges = [range(index["start"], index["stop"], index["step"]) for index in indices]
    title = indices[0]["name"]
    is_default = title is None and (ranges[0].start, ranges[0].step) == (0, 1)
    if is_default or list(map(len, ranges)) != sizes or title in taken:
        return {}
    numbers = np.concatenate([np.arange(each.start, each.stop, each.step) for each in ranges])
    return {"__index_level_0__" if title is None else str(title): as_text(numbers)}


def _n_values(footer: Any) -> int:
    groups = map(footer.row_group, range(footer.num_row_groups))
    return sum(group.column(j).num_values for group in groups for j in range(group.num_columns))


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
    return pa.types.is_null(kind) or any(test(kind) for test in tests)


def _is_list_of_numbers(kind: pa.DataType) -> bool:
    tests = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    is_list = any(test(kind) for test in tests)
    return is_list and (
        pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
    )


def _natural_order(path: Path) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
