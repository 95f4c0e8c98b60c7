"""Turn a plain function into a command: shared options, progress, and errors as one message."""

import functools
import gc
import importlib
import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import is_dataclass
from types import ModuleType
from typing import Annotated, Any

import typer

from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.cli._terminal import note, showing_progress

_BAD_INPUT = 2

# Choices and flags may be spelled with hyphens, as in a shell, or underscores, as in Python.
CONTEXT_SETTINGS = {"token_normalize_func": lambda token: token.replace("_", "-")}

Significance = Annotated[
    float,
    typer.Option(metavar="LEVEL", help="How often structure may be found in data that has none."),
]


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Wrap `function` for Typer. A parameter that is a dataclass stands for all of its fields."""
    parameters = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
    }

    @functools.wraps(function)
    def command(**options: Any) -> None:
        _load_libraries()
        try:
            for name, group in groups.items():
                options[name] = group(**{p.name: options.pop(p.name) for p in _fields(group)})
            # The summary prints the cautions, so they are not shown as Python warnings too.
            with showing_progress(), collect_cautions(), warnings.catch_warnings():
                # The reader has matched the columns already.
                warnings.filterwarnings("ignore", "X does not have valid feature names")
                copy_context().run(function, **options)
        except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
            note(f"Error: {_describe(error)}")
            raise typer.Exit(_BAD_INPUT) from None

    flat = [p for p in parameters if p.name not in groups]
    flat += [p for group in groups.values() for p in _fields(group)]
    keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in flat]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in flat}
    return command


def _load_libraries() -> None:
    """Import what every command needs, then resume the garbage collection that `main` paused.

    Imports are most of a small run. Their objects live until exit, so they are frozen, and no
    collection visits them again.
    """
    if not gc.isenabled():
        with _postponed("scipy.stats"):
            importlib.import_module("sklearn.base")
        importlib.import_module("rmtlearn.io")
        gc.freeze()
        gc.enable()


@contextmanager
def _postponed(name: str) -> Iterator[None]:
    """Skip a slow module that is imported in the block, unless it is also used there."""

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    def load(attribute: str) -> Any:
        withdraw()
        return getattr(importlib.import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        withdraw()


def _fields(group: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(group).parameters.values())


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) or "There is not enough memory for this job."
