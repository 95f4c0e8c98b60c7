"""What a fit says while it runs: progress, and cautions about its result."""

import functools
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

_Fit = TypeVar("_Fit", bound=Callable[..., Any])

logger = logging.getLogger("rmtlearn")
_cautions: ContextVar[list[str] | None] = ContextVar("cautions", default=None)
_verbose: ContextVar[bool] = ContextVar("verbose", default=False)


class TrustWarning(UserWarning):
    """A result that should not be trusted as it stands; the message says what to do.

    Those raised by a `fit` are repeated in the estimator's `summary()`.

    Examples
    --------
    >>> import warnings
    >>> from rmtlearn import TrustWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", TrustWarning)  # stop at a doubtful result
    """


def caution(message: str) -> None:
    """Warn that a result is doubtful. The message names the cause and says what to do."""
    collected = _cautions.get()
    if collected is None:
        warnings.warn(message, TrustWarning, stacklevel=3)
    elif message not in collected:
        collected.append(message)


def progress(step: str) -> None:
    """Name the step that is starting, for `verbose=True` and for the command line."""
    logger.info(step)
    if _verbose.get():
        print(step, file=sys.stderr, flush=True)


@contextmanager
def collect_cautions() -> Iterator[list[str]]:
    """Hold back the cautions raised in the block, and yield the list that receives them."""
    collected: list[str] = []
    token = _cautions.set(collected)
    try:
        yield collected
    finally:
        _cautions.reset(token)


def narrated(fit: _Fit) -> _Fit:
    """Make a `fit` honor `verbose`, and keep its cautions in `_cautions` for the summary."""

    @functools.wraps(fit)
    def narrated_fit(self: Any, *args: Any, **kwargs: Any) -> Any:
        token = _verbose.set(_verbose.get() or bool(getattr(self, "verbose", False)))
        try:
            with collect_cautions() as collected:
                result = fit(self, *args, **kwargs)
        finally:
            _verbose.reset(token)
        self._cautions = tuple(collected)
        vars(self).pop("summary", None)  # that of a loaded model describes an earlier fit
        for message in collected:
            caution(message)
        return result

    return cast(_Fit, narrated_fit)
