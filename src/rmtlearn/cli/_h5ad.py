"""`--out FILE.h5ad`: the table that was read, with the result where scanpy looks for it."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rmtlearn.cli._output import Output

if TYPE_CHECKING:
    from rmtlearn.io import Table

_H5AD = ".h5ad"


def check_output(output: Output, *inputs: Path | None) -> None:
    """`Output.check` for a command that can also write h5ad."""
    from rmtlearn.io._extras import import_extra

    output.check(*inputs, formats=[_H5AD])
    if output.out and output.out.suffix.lower() == _H5AD:
        import_extra("anndata", "anndata", "Writing h5ad")


def h5ad_writers(table: "Table", store: Callable[[Any], None]) -> dict[str, Callable[[Path], None]]:
    """The `writers` of `Output.deliver`. `store` adds the result to the table's AnnData."""
    return {_H5AD: partial(_write, table, store)}


def _write(table: "Table", store: Callable[[Any], None], path: Path) -> None:
    import anndata
    import pandas as pd

    known = dict(table.annotations) | ({} if table.target is None else {"target": table.target})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")
        adata = anndata.AnnData(
            table.X,
            obs=pd.DataFrame(index=pd.Index(table.ids, dtype=object)),
            var=pd.DataFrame(index=pd.Index(table.feature_names, dtype=object)),
        )
        adata.var_names_make_unique()
    store(adata)
    for name, values in known.items():
        key = name.replace("/", "_")  # which HDF5 takes for a folder
        while key in adata.obs:
            key += "_input"
        adata.obs[key] = pd.Categorical(values) if values.dtype == object else values
    adata.write_h5ad(path)
