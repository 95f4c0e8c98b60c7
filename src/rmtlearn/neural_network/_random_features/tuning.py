"""Which ridges a readout tries, and how their left-out predictions are judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.assess.calibration import Calibration, cross_entropies
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.typing import Array

# In units of the trace of the features' scatter: from interpolation to little but the mean.
_RIDGES = np.logspace(-10, 0.5, 22)
# Classes are best told apart at a ridge a little under that of least squared error, so these many
# on each side of it are judged again, by the cross-entropy of their calibrated scores.
_BELOW, _ABOVE = 3, 1


@dataclass(frozen=True)
class Trials:
    """Some ridges, the loss of each, and the left-out scores behind it, if there are any."""

    alphas: Array
    losses: Array
    scores: Sequence[Array] = ()

    @property
    def best(self) -> int:
        return int(self.losses.argmin())

    @property
    def alpha(self) -> float:
        return float(self.alphas[self.best])


def ridges(alpha: float | None, trace: float) -> Array:
    """The user's ridge, or else all those worth trying."""
    # The features have norms near 1, so a smaller trace than this is rounding error.
    return max(trace, 1e-8) * _RIDGES if alpha is None else np.array([alpha])


def judge(alphas: Array, scores: Sequence[Array], truth: FitData) -> Trials:
    """By squared error, and for classes then by cross-entropy."""
    errors = [np.square(rival - truth.targets).mean(axis=1) for rival in scores]
    trials = Trials(alphas, np.average(errors, axis=1, weights=truth.weights), scores)
    if not truth.is_classes:
        return trials
    best = trials.best
    if truth.has_small_class:
        best = int(cross_entropies(np.array(scores), truth.targets, truth.row_weights).argmin())
    near = slice(max(best - _BELOW, 0), best + _ABOVE + 1)
    labels = truth.targets.argmax(axis=1)
    losses = [Calibration.of(rival, labels, truth.weights).loss for rival in scores[near]]
    return Trials(alphas[near], np.array(losses), scores[near])
