"""The one loop that needs numba. Imported when a reservoir is first run."""

import numpy as np

from rmtlearn._core.linalg.compiled import compiled
from rmtlearn._core.typing import Array


@compiled
def run_in_place(drive: Array, sources: Array, gains: Array, leak: float) -> None:
    """Replace each row of `drive` by the state that it leads to, starting from rest.

    Unit k is fed by the two units sources[:, k], with the weights gains[:, k].
    """
    n_units = drive.shape[1]
    state = np.zeros(n_units)
    for row in drive:
        for k in range(n_units):
            row[k] += gains[0, k] * state[sources[0, k]] + gains[1, k] * state[sources[1, k]]
        for k in range(n_units):
            # Equal to tanh up to the third order, and five times as fast since it vectorizes.
            activity = row[k] / np.sqrt(1 + 2 / 3 * row[k] ** 2)
            state[k] += leak * (activity - state[k])
            row[k] = state[k]
