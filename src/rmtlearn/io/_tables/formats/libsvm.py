"""LIBSVM and SVMlight, read by scikit-learn."""

import io
import re

import numpy as np
from scipy import sparse

from rmtlearn._core.data.memory import require_memory
from rmtlearn.io._tables.formats.damage import parsing
from rmtlearn.io._tables.grid import Grid, as_text
from rmtlearn.io._tables.options import Options

_LABEL, _PAIR, _END = (
    r"[-+]?\d[-+\d.,eE]*",
    r"[ \t]+(?:qid|\d+):[-+\d.eE]+",
    r"[ \t]*(?:#.*)?(?:\n|\Z)",
)
# Short lines may come first, but one with two pairs must follow: "3 12:30" is a time of day.
SIGNATURE = re.compile(
    rf"(?:(?:{_LABEL}(?:{_PAIR})?)?{_END}){{0,50}}{_LABEL}(?:{_PAIR}){{2,}}+{_END}"
)
# The label is column "0", so a feature with that index needs another name.
_FIRST = "index 0"


def read(text: str, options: Options, name: str) -> tuple[Grid, Options]:
    """Features are named by their indices, which another file shares though it may use fewer."""
    from sklearn.datasets import load_svmlight_file

    with parsing(name, "a LIBSVM file with one label a line"):
        X, y, queries = load_svmlight_file(
            io.BytesIO(text.encode()), zero_based=True, query_id=True
        )
    fitted = options.like.feature_names if options.like else ()
    width = max([X.shape[1], *(int(index) + 1 for index in fitted if index.isdecimal())])
    require_memory(100.0 * width, f"{name} has the index {width - 1:,}, which")
    first = 0 if X.indices.min() == 0 or _FIRST in fitted else 1
    X = sparse.csr_array((X.data, X.indices - first, X.indptr), (X.shape[0], width - first))
    # scikit-learn's estimators take only 32-bit indices.
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X, np.int32, "a LIBSVM file")
    grid = Grid(
        name,
        X,
        header=[_FIRST, *map(str, range(1, width))][first:],
        annotations={"0": as_text(y)} | ({"qid": as_text(queries)} if len(queries) else {}),
        notes=() if options.target else ("The labels are column 0, for --target 0.",),
    )
    return grid, options
