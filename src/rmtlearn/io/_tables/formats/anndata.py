"""AnnData's h5ad: cells in rows, with the columns of `obs` as annotations."""

import io
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse

from rmtlearn.io._extras import import_extra
from rmtlearn.io._names import listed
from rmtlearn.io._source import require_room_to_read
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.grid import Grid, as_text
from rmtlearn.io._tables.options import Options


def read_h5ad(file: Path | io.BytesIO, options: Options, name: str) -> Grid:
    """Read X, or the layer that is asked for, and none of the file's other matrices."""
    read = import_extra("anndata.io", "anndata", "Reading h5ad").read_elem
    h5py = import_extra("h5py", "anndata", "Reading h5ad")
    with (
        parsing(name, "an h5ad file"),
        h5py.File(file, "r") as stored,
        warnings.catch_warnings(action="ignore"),
    ):
        layers = list(stored.get("layers", ()))
        matrix = stored.get("X" if options.sheet in (None, "X") else f"layers/{options.sheet}")
        if matrix is not None:
            parts = matrix.values() if isinstance(matrix, h5py.Group) else [matrix]
            require_room_to_read(sum(part.nbytes for part in parts) / 2, name)
            matrix, obs, var = read(matrix), read(stored["obs"]), read(stored["var"])
            if sparse.issparse(matrix):
                matrix.check_format(full_check=True)
                matrix = sparse.csr_array(matrix)
            if matrix.shape != (len(obs), len(var)):
                raise ValueError("its matrix and its names differ in size")
    if matrix is None:
        raise ValueError(
            f"{name} has no matrix {options.sheet or 'X'!r}. "
            f"Its layers, for --sheet: {listed(layers) or 'none'}."
        )
    id_name = str(obs.index.name or "id")
    annotations = {str(column): as_text(obs[column]) for column in obs}
    return Grid(
        name,
        matrix,
        header=list(map(str, var.index)),
        annotations={**annotations, id_name: np.array(list(map(str, obs.index)), object)},
        id_name=id_name,
    )
