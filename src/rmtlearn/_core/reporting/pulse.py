"""Progress from inside a loop, which may take a millisecond or an hour."""

import time

from rmtlearn._core.reporting.messages import progress

# A loop that is over sooner than this says nothing, and a longer one speaks this often.
PULSE_SECONDS = 2.0


class Pulse:
    """Call it at every turn of a loop: it passes one call on to `progress` every few seconds."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, state: str) -> None:
        if time.monotonic() - self._last >= PULSE_SECONDS:
            progress(state)
            self._last = time.monotonic()
