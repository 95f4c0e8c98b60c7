"""Notes and progress on standard error, and results on standard output."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rmtlearn._core.reporting.messages import logger

# A quick run stays quiet; a slow one says what it is doing, at most this often.
_PROGRESS_SECONDS = 2.0
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def note(text: str) -> None:
    """Write a line to standard error."""
    print(_inert(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Write the result to standard output."""
    print(_inert(text), flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Print the library's progress while the block runs."""
    handler, level = _ProgressLines(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _ProgressLines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.started = self.last_shown = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        now = time.monotonic()
        if now - self.last_shown >= _PROGRESS_SECONDS:
            self.last_shown = now
            note(f"[{now - self.started:3.0f} s] {record.getMessage()}")


def _inert(text: str) -> str:
    """Spell out control characters, so that a name in a file cannot drive the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)
