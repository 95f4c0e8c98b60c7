"""Forecasts by analogy (Lorenz, 1969): what followed the most similar states of a linear reservoir.

A smooth readout cannot follow an abrupt event, such as a collapse, that a recurring pattern
announces. Looking the pattern up can.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.folds import folds_of
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.blend import error_ratio
from rmtlearn.neural_network._echo_state.linear import LagModel
from rmtlearn.neural_network._echo_state.memory import Memory, lagged
from rmtlearn.neural_network._echo_state.steps import Stretch, novelty_limit, some_of

# States that remember about 2, 5 and 15 steps; the last has faded after this many lags.
_RADII, _N_LAGS = (0.5, 0.8, 0.93), 50
# Analogues exist only on attractors of low dimension, and a tree is slow in more than this.
_N_DIMENSIONS = 16
# Weights fall with the fourth power of the distance, so further neighbors would not count.
_N_NEIGHBORS = 8
# Steps looked up from each fold to compare the radii.
_PILOT_STEPS = 100


@dataclass(frozen=True)
class AnaloguePart:
    """The training states, and what followed each."""

    linear: LagModel
    radius: float
    memory: Memory
    states: Array
    targets: Array
    novelty_limit: float

    def predict(self, inputs: Array, count: int) -> tuple[Array, Array]:
        """The outputs at the last `count` steps, and the squared distance to the best analogue."""
        queries = self.memory.states(self.linear.view(inputs), count)
        return _look_up(self.states, self.targets, queries)

    @property
    def description(self) -> dict[str, float]:
        return {"spectral_radius": self.radius}


def fit_analogues(
    stretch: Stretch, linear: LagModel, linear_residuals: Array
) -> tuple[AnaloguePart, Array] | None:
    """Return the best memory for analogues with its residuals, or None if they are no use."""
    progress("Looking for recurring patterns")
    inputs, targets = linear.view(stretch.inputs), stretch.targets
    n_lags = min(_N_LAGS, linear.memory.curve.shape[1])
    lags = lagged(inputs, n_lags, len(stretch))
    gram = np.atleast_2d(np.cov(lags, rowvar=False))
    memories = {radius: _fading_memory(gram, radius, n_lags) for radius in _RADII}
    ratios = {}
    for radius, memory in memories.items():
        steps, residuals, _ = _out_of_fold(lags @ memory.filters, targets, _PILOT_STEPS)
        ratios[radius] = error_ratio(residuals, linear_residuals[steps])
    radius = min(ratios, key=ratios.__getitem__)
    if ratios[radius] >= 1:
        return None
    states = lags @ memories[radius].filters
    _, residuals, distances = _out_of_fold(states, targets, len(targets))
    limit = novelty_limit(distances)
    return AnaloguePart(linear, radius, memories[radius], states, targets, limit), residuals


def _fading_memory(gram: Array, radius: float, n_lags: int) -> Memory:
    """The leading directions of the lags, weighted as an orthogonal reservoir weights them."""
    spread = np.tile(radius ** np.arange(n_lags), len(gram) // n_lags)
    _, directions = top_eigenpairs(gram * np.outer(spread, spread), _N_DIMENSIONS)
    return Memory(spread.reshape(-1, n_lags) ** 2, spread[:, None] * directions)


def _out_of_fold(states: Array, targets: Array, most: int) -> tuple[Array, Array, Array]:
    """Look up at most `most` steps of each fold in the others: the steps, residuals, distances."""
    found = []
    for fold in folds_of(len(states)):
        steps = fold.start + some_of(fold.stop - fold.start, most)
        others = np.delete(states, fold, axis=0), np.delete(targets, fold, axis=0)
        guesses, distances = _look_up(*others, states[steps])
        found.append((steps, targets[steps] - guesses, distances))
    steps, residuals, distances = map(np.concatenate, zip(*found, strict=True))
    return steps, residuals, distances


def _look_up(states: Array, targets: Array, queries: Array) -> tuple[Array, Array]:
    ranks = np.arange(1, min(_N_NEIGHBORS, len(states)) + 1)
    distances, neighbors = KDTree(states, balanced_tree=False).query(queries, ranks)
    distances += 1e-12  # exact repeats share the weight
    weights = (distances[:, :1] / distances) ** 4
    weights /= weights.sum(axis=1, keepdims=True)
    return np.einsum("ik,iko->io", weights, targets[neighbors]), distances[:, 0] ** 2
