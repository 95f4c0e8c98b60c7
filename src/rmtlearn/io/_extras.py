"""Import a package that is installed only on request."""

import importlib
from typing import Any


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Return the module, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{purpose} needs {module.partition(".")[0]}: pip install "rmtlearn[{extra}]"'
        ) from error
