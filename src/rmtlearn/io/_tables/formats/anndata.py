"""AnnData, as h5ad or Zarr: cells in rows, with the columns of `obs` as annotations."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rmtlearn._core.data import memory
from rmtlearn._core.typing import Matrix
from rmtlearn.io._extras import import_extra
from rmtlearn.io._names import listed, quoted
from rmtlearn.io._source import require_room_to_read
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.grid import Grid, as_text
from rmtlearn.io._tables.options import Options

# A matrix that takes more than this share of the memory is left on disk, if the caller allows.
_LARGEST_HELD = 0.25


def is_anndata(stored: Any) -> bool:
    """Whether an HDF5 file or a Zarr group is laid out as AnnData."""
    return "obs" in stored and "var" in stored


def read(stored: Any, options: Options, name: str, is_on_disk: bool) -> Grid:
    """Read X, or the layer, `raw` or entry of `obsm` that is asked for, and no other matrix."""
    anndata = import_extra("anndata", "anndata", "Reading AnnData")
    paths = {"X": "X"} if "X" in stored else {}
    paths |= {"raw": "raw/X"} if "raw/X" in stored or "raw.X" in stored else {}
    for group in ("layers", "obsm"):
        entries = stored.get(group, ())
        # Before version 0.7, obsm was one array of records.
        for key in getattr(getattr(entries, "dtype", None), "names", None) or entries:
            paths.setdefault(key, f"{group}/{key}")
    wanted = (options.sheet or "X").removeprefix(".").replace("raw.X", "raw")
    path = wanted if wanted in paths.values() else paths.get(wanted)
    if path is None:
        raise ValueError(
            f"{name} has no matrix {wanted!r}. For --sheet it has {listed(list(paths)) or 'none'}."
        )
    with parsing(name, "AnnData"), warnings.catch_warnings(action="ignore"):
        if "encoding-type" in stored["obs"].attrs:
            matrix = _matrix(anndata, stored[path], options.lazy and is_on_disk, name)
            obs, var = (
                anndata.io.read_elem(stored[key])
                for key in ("obs", "raw/var" if path == "raw/X" else "var")
            )
        else:
            matrix, obs, var = _old_layout(anndata.read_h5ad(stored.filename), path)
        columns = var.index
        if path.startswith("obsm/"):
            columns = getattr(matrix, "columns", [f"{wanted}_{j}" for j in range(matrix.shape[1])])
            matrix = matrix.to_numpy(float) if isinstance(matrix, pd.DataFrame) else matrix
        if sparse.issparse(matrix):
            matrix.check_format(full_check=True)
            matrix = sparse.csr_array(matrix)
        if matrix.shape != (len(obs), len(columns)):
            raise ValueError("its matrix and its names differ in size")
        annotations = {str(column): as_text(obs[column]) for column in obs}
    id_name = next(key for key in (obs.index.name or "id", "obs_names", "") if key not in obs)
    others = [key for key in paths if paths[key] != path and options.sheet is None]
    choice = f"{quoted(wanted)} was read; --sheet chooses another: {listed(others)}."
    return Grid(
        name,
        matrix,
        header=list(map(str, columns)),
        annotations={**annotations, id_name: np.array(list(map(str, obs.index)), object)},
        id_name=id_name,
        notes=(choice,) if others else (),
        heeds=("sheet",),
    )


def _matrix(anndata: Any, element: Any, may_be_lazy: bool, name: str) -> Matrix:
    parts = [element] if hasattr(element, "dtype") else [element[key] for key in element]
    n_bytes = sum(getattr(part, "nbytes", 0) for part in parts)
    is_by_rows = element.attrs.get("encoding-type") in ("array", "csr_matrix")
    if may_be_lazy and is_by_rows and n_bytes > _LARGEST_HELD * memory.memory_limit():
        import_extra("dask.array", "dask", f"Reading {name} by parts")
        return anndata.experimental.read_elem_lazy(element)
    require_room_to_read(n_bytes / 2, name)
    return anndata.io.read_elem(element)


def _old_layout(whole: Any, path: str) -> tuple[Matrix, pd.DataFrame, pd.DataFrame]:
    """The parts of a file from before version 0.7, which can only be read whole."""
    group, _, key = path.partition("/")
    holder = whole.raw if group == "raw" else whole
    return holder.X if group in ("X", "raw") else getattr(whole, group)[key], whole.obs, holder.var
