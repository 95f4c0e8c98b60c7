"""Read a CSV or TSV file as a data matrix."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from rmtlearn.io._table import Table


def read_table(
    path: str | PathLike[str], *, target: str | None = None, groups: str | None = None
) -> Table:
    """Read a table with a header; a first column of text gives the ids."""
    path = Path(path)
    text_columns = dict.fromkeys(filter(None, [target, groups]), str)
    frame = pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",", dtype=text_columns)
    if absent := set(text_columns) - set(frame):
        raise ValueError(f"{path.name} has no column {absent.pop()!r}.")
    taken = {name: frame.pop(name).replace({np.nan: None}).to_numpy() for name in text_columns}
    id_name, ids, dates = "id", np.arange(1, len(frame) + 1).astype(str), None
    if not pd.api.types.is_numeric_dtype(frame.iloc[:, 0]):
        id_name = frame.columns[0]
        ids = frame.pop(id_name).to_numpy(str)
        parsed = pd.to_datetime(ids, format="ISO8601", errors="coerce")
        dates = None if parsed.hasnans else parsed
    frame = frame.select_dtypes("number")
    note = f"Read {path.name}: {len(frame):,} rows and {frame.shape[1]:,} numeric columns."
    return Table(
        X=frame.to_numpy(float),
        feature_names=frame.columns.to_numpy(object),
        ids=ids,
        id_name=id_name,
        target=taken.get(target or ""),
        groups=taken.get(groups or ""),
        dates=dates,
        notes=(note,),
    )
