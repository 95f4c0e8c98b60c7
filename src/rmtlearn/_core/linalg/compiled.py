"""Compile an inner loop. Import this only where one is needed: numba is slow to load."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and cache the code beside the source or in the user's cache folder."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither place can be written to
        return numba.njit(**options)(function)
