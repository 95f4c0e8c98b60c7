"""Matrix Market files, whose header is checked before anything is allocated for it."""

import io

from scipy import sparse
from scipy.io import mminfo, mmread

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Matrix

# A value and two indices, then the same again in compressed form.
_BYTES_PER_ENTRY = 40
# An index pointer, and the name that each row and column is given.
_BYTES_PER_NAME = 100


def is_matrix_market(text: str) -> bool:
    """Whether the text opens with the format's banner."""
    return text[:100].lstrip().lower().startswith("%%matrixmarket")


def parse_matrix_market(text: str, name: str) -> Matrix:
    """Return a CSR array, or a NumPy array for the dense layout. Symmetry is filled in."""
    data = text.strip().encode() + b"\n"
    try:
        n_rows, n_columns, n_entries, _, field, _ = mminfo(io.BytesIO(data))
        require_memory(
            _BYTES_PER_ENTRY * n_entries + _BYTES_PER_NAME * (n_rows + n_columns),
            f"{name} declares {n_rows:,} rows, {n_columns:,} columns and {n_entries:,} entries, "
            "which",
        )
        if field == "complex":
            raise ValueError("its entries are complex numbers")
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be read as Matrix Market: {error}") from error
    return sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix
