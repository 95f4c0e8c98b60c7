"""Which ridges a readout tries, and how their left-out predictions are judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.assess.calibration import Calibration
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


@dataclass(frozen=True)
class Tuner:
    """`alpha` is a ridge or "auto"; `classes` says whether the targets are one-hot labels."""

    alpha: float | str
    classes: bool

    def ridges(self, trace: float) -> Array:
        # The features have norms near 1, so a smaller trace than this is rounding error.
        return max(trace, 1e-8) * _RIDGES if self.alpha == "auto" else np.array([float(self.alpha)])

    def judge(self, alphas: Array, scores: Sequence[Array], targets: Array) -> Trials:
        trials = Trials(alphas, np.array([np.square(s - targets).mean() for s in scores]), scores)
        if not self.classes:
            return trials
        near = slice(max(trials.best - _BELOW, 0), trials.best + _ABOVE + 1)
        labels = targets.argmax(axis=1)
        losses = np.array([Calibration.of(rival, labels).loss for rival in scores[near]])
        return Trials(alphas[near], losses, scores[near])
