"""Cell Ranger's counts, as a folder of three files or as one HDF5 file. They stay sparse."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from rmtlearn._core.typing import Matrix
from rmtlearn.io._matrix_market import parse_matrix_market
from rmtlearn.io._names import listed, quoted
from rmtlearn.io._source import read_text, require_room_to_read
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.grid import Grid
from rmtlearn.io._tables.options import Options

_MATRIX = re.compile(r"(.*)matrix\.mtx(\.gz)?")
_GENES = "Gene Expression"


def matrices_in(folder: Path) -> list[Path]:
    """The folder's matrices or, if it has none, those further down."""
    found = list(folder.glob("*matrix.mtx*")) or folder.rglob("*matrix.mtx*")
    usable = (path for path in found if _MATRIX.fullmatch(path.name) and path.name[0] != ".")
    # One file may be there both packed and unpacked.
    return list({str(path).removesuffix(".gz"): path for path in sorted(usable)}.values())


def read_folder(folder: Path, matrices: list[Path], options: Options, name: str) -> Grid:
    """The files may share a prefix, as GEO gives them. --sheet picks one of several matrices."""
    kind = options.sheet
    if len(matrices) > 1:
        titles = [str(path.relative_to(folder)) for path in matrices]
        matrices = [m for m, title in zip(matrices, titles, strict=True) if (kind or "") in title]
        if len(matrices) != 1:
            raise ValueError(
                f"{name} has the matrices {listed(titles)}. Give a part of one's name in --sheet."
            )
        kind = None
    barcodes = _beside(matrices[0], ["barcodes"])
    features = _beside(matrices[0], ["features", "genes"])
    matrix = parse_matrix_market(read_text(matrices[0]).text, matrices[0].name)
    return _grid(
        matrix,
        [row[0] for row in barcodes],
        [row[:2][-1] for row in features],
        [row[2] if len(row) > 2 else _GENES for row in features],
        kind,
        name,
    )


def groups_in(stored: Any) -> list[str]:
    """The groups of an HDF5 file that hold counts: "matrix", or in old ones each genome."""
    return [
        key for key in stored if all(f"{key}/{part}" in stored for part in ("barcodes", "indptr"))
    ]


def read_hdf5(stored: Any, options: Options, name: str) -> Grid:
    """--sheet picks one of several genomes, or else a type of feature."""
    groups, kind = groups_in(stored), options.sheet
    if len(groups) > 1 and kind not in groups:
        raise ValueError(f"{name} has the genomes {listed(groups)}. Choose one with --sheet.")
    group, kind = (stored[kind], None) if kind in groups else (stored[groups[0]], kind)
    with parsing(name, "Cell Ranger's HDF5"):
        require_room_to_read(4 * group["data"].size, name)
        parts = tuple(group[key][:] for key in ("data", "indices", "indptr"))
        matrix = sparse.csc_array(parts, shape=tuple(group["shape"][:]))
        matrix.check_format(full_check=True)
        genes = group["features/name" if "features" in group else "gene_names"].asstr("utf-8")[:]
        kinds = group.get("features/feature_type")
        kinds = [_GENES] * len(genes) if kinds is None else kinds.asstr("utf-8")[:]
        barcodes = group["barcodes"].asstr("utf-8")[:]
    return _grid(matrix, barcodes, genes, kinds, kind, name)


def _beside(matrix: Path, stems: list[str]) -> list[list[str]]:
    """The cells of the first of these files that lies beside the matrix."""
    prefix = matrix.name[: matrix.name.rindex("matrix")]
    names = [f"{prefix}{stem}.tsv{packed}" for stem in stems for packed in ("", ".gz")]
    path = next(filter(Path.exists, map(matrix.with_name, names)), None)
    if path is None:
        raise ValueError(f"{matrix.parent} has {matrix.name} but no {names[0]}.")
    return [line.split("\t") for line in read_text(path).text.split("\n") if line.strip()]


def _grid(
    matrix: Matrix,
    barcodes: Sequence[str],
    genes: Sequence[str],
    kinds: Sequence[str],
    kind: str | None,
    name: str,
) -> Grid:
    if matrix.shape != (len(genes), len(barcodes)):
        raise ValueError(
            f"{name} names {len(genes):,} genes and {len(barcodes):,} cells, and its matrix is "
            f"{matrix.shape[0]:,} × {matrix.shape[1]:,}."
        )
    present = Counter(kinds)
    kind = kind or (_GENES if _GENES in present else kinds[0])
    if kind not in present:
        raise ValueError(f"--sheet: {name} has no {kind!r}. It has {listed(list(present))}.")
    # Single precision holds counts exactly, in half the room.
    is_exact = matrix.dtype.kind in "iu" and matrix.max() < 2**24
    X = sparse.csr_array(matrix.T, dtype=np.float32 if is_exact else float)
    if X.nnz < 2**31:
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
    grid = Grid(
        name,
        X,
        header=_distinct(genes),
        annotations={"barcode": np.array(barcodes, object)},
        id_name="barcode",
        notes=("These are 10x counts: each cell became a row, and each gene a column.",),
        heeds=("sheet",),
    )
    if others := [other for other in present if other != kind]:
        grid = grid.with_columns([place for place, each in enumerate(kinds) if each == kind])
        grid = grid.noting(f"Only {quoted(kind)} was read; --sheet chooses {listed(others)}.")
    return grid


def _distinct(symbols: Sequence[str]) -> list[str]:
    """Number the symbols that several genes share, as scanpy does: TBCE, TBCE-1."""
    earlier = pd.DataFrame({"symbol": symbols}).groupby("symbol").cumcount()
    return [f"{symbol}-{n}" if n else symbol for symbol, n in zip(symbols, earlier, strict=True)]
