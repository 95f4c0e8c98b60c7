"""Matrix Market files, whose header is checked before anything is allocated for it."""

import io
import re

import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.typing import Matrix
from rmtlearn.io._names import quoted

# A value and two indices, then the same again in compressed form.
_BYTES_PER_ENTRY = 40
# An index pointer, and the name that each row and column is given.
BYTES_PER_NAME = 100
_BANNER = re.compile(r"\s*%%?matrixmarket", re.IGNORECASE)
_HEADER = re.compile(rb"(?:\s*%.*\n)*")
_PLAIN = b"0123456789 \t\n"
_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?i:nan|inf|infinity))"
_NUMBERS = rf"(?:\s|{_NUMBER}\s|%[^\n]*\n)*"


def is_matrix_market(text: str) -> bool:
    """Whether the text opens with the format's banner."""
    return bool(_BANNER.match(text))


def parse_matrix_market(text: str, name: str) -> Matrix:
    """Return a CSR array, or a NumPy array for the dense layout. Symmetry is filled in."""
    from scipy.io import mminfo, mmread

    data = text.strip().encode() + b"\n"
    try:
        n_rows, n_columns, n_entries, _, field, _ = mminfo(io.BytesIO(data))
        require_memory(
            _BYTES_PER_ENTRY * n_entries + BYTES_PER_NAME * (n_rows + n_columns),
            f"{name} declares {n_rows:,} rows, {n_columns:,} columns and {n_entries:,} entries, "
            "which",
        )
        if field == "complex":
            raise ValueError("its entries are complex numbers")
        matrix = mmread(io.BytesIO(_with_values_checked(data)), spmatrix=False)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} cannot be read as Matrix Market: {error}") from error
    return sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix


def _with_values_checked(data: bytes) -> bytes:
    """Mend or refuse the values of which SciPy would read only the start, without a word.

    Those are Fortran's 1.5D+02, a decimal comma, and R's 1e+05 in a file of integers.
    """
    header = _HEADER.match(data)[0]  # type: ignore[index]
    marks = data.translate(None, _PLAIN)[len(header.translate(None, _PLAIN)) :]
    if not marks:
        return data
    body = data[len(header) :].translate(bytes.maketrans(b"dD", b"ee"))
    if not pc.match_substring_regex(pa.scalar(body, pa.large_binary()), f"^{_NUMBERS}$").as_py():
        lines = enumerate(data.decode().split("\n"), 1)
        place, line = next(
            (place, line)
            for place, line in lines
            if not re.fullmatch(_NUMBERS, line.lower().replace("d", "e") + "\n", re.ASCII)
        )
        raise ValueError(f"line {place:,}, {quoted(line)}, holds something that is not a number.")
    if marks.strip(b"+-"):
        header = re.sub(rb"(?i)\A(.*?)\S*integer", rb"\1real", header)
    return header + body
