"""Type names used across the library."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# An array, a DataFrame, a SciPy sparse matrix or a Dask array: they share no typed interface.
Matrix: TypeAlias = Any

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
