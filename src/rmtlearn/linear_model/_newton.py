"""Newton's method for any smooth convex loss, and the approximate leave-one-out that it gives.

A Newton step is a weighted ridge regression. The exact leave-one-out of the last such regression
approximates that of the loss (Rahnama Rad and Maleki, 2020), and is exact for least squares.
"""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.models.losses import Huber, Loss, Square
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.ridge.reweighted import NO_WEIGHT, Fit, Space
from rmtlearn._core.typing import Array

_MAX_STEPS, _MAX_HALVINGS = 200, 40
# Where a loss is straight, its working target lies this many units away, by the type of the floats.
_MAX_PULL: dict[type, float] = {np.float32: 1e3, np.float64: 1e6}


@dataclass(frozen=True)
class Objective:
    """Σ weight·loss + alpha·‖β‖²/2 for each column of targets: ±1 for a margin, or values."""

    space: Space
    targets: Array
    loss: Loss
    alpha: float
    weights: Array

    @property
    def is_least_squares(self) -> bool:
        return self.loss in (Square(), Huber(np.inf))

    def minimize(self, start: Fit | None, tolerance: float) -> Fit:
        """Descend from `start`, or from least squares, until a step gains under `tolerance`."""
        if start is None or self.is_least_squares:
            start = self.space.solve(self._starting_weights, self.targets, self.alpha)
        if self.is_least_squares:
            return start
        return Fit.joined([one._descend(fit, tolerance) for one, fit in self._columns(start)])

    def left_out(self, fit: Fit | None, assessed: Array, groups: Array | None) -> Array:
        """The scores of the assessed rows, each without its group. Least squares needs no fit."""
        if fit is None or self.is_least_squares:
            models = [(self._starting_weights, self.targets)]
        else:
            models = [one._quadratic(column.scores) for one, column in self._columns(fit)]
        return np.hstack([self.space.left_out(*m, self.alpha, assessed, groups) for m in models])

    @property
    def _starting_weights(self) -> Array:
        return stiffness(self.loss) * self.weights

    def _columns(self, fit: Fit) -> list[tuple["Objective", Fit]]:
        pairs = enumerate(self.targets.T)
        return [(replace(self, targets=one[:, None]), fit.column(index)) for index, one in pairs]

    def _descend(self, fit: Fit, tolerance: float) -> Fit:
        value = self._value(fit)
        for _ in range(_MAX_STEPS):
            negligible = tolerance * self._magnitude(fit)
            trial = self.space.solve(*self._quadratic(fit.scores), self.alpha)
            for halvings in range(_MAX_HALVINGS):
                if (reached := self._value(trial)) <= value + (0 if halvings else negligible / 10):
                    break
                trial = fit.halfway_to(trial)
            # A shortened step says little of what is left, unless it gained nothing at all.
            if value - reached <= (0 if halvings else negligible):
                return trial if reached < value else fit
            fit, value = trial, reached
        caution(f"The {self.loss.name} loss was not fully minimized. Try a larger alpha.")
        return fit

    def _value(self, fit: Fit) -> float:
        misfit = np.vdot(self.weights, self.loss.smoothed.value(self._argument(fit.scores)))
        return float(misfit) + self.alpha * self.space.squared_length(fit) / 2

    def _magnitude(self, fit: Fit) -> float:
        """The size of the objective, but for wild targets, which would dwarf any step's gain."""
        pulls = self.loss.smoothed.derivative(self._argument(fit.scores)) / stiffness(self.loss)
        return (
            float(np.vdot(self.weights, pulls**2)) + self.alpha * self.space.squared_length(fit) / 2
        )

    def _argument(self, scores: Array) -> Array:
        return scores - self.targets if isinstance(self.loss, Huber) else scores * self.targets

    def _quadratic(self, scores: Array) -> tuple[Array, Array]:
        """The weights and targets of the ridge regression that matches the loss at `scores`."""
        loss, argument = self.loss.smoothed, self._argument(scores)
        gradient = loss.derivative(argument) * (1 if isinstance(loss, Huber) else self.targets)
        gradient = gradient * self.weights[:, None]
        least = np.maximum(np.abs(gradient) / _MAX_PULL[self.space.design.dtype], NO_WEIGHT)
        weights = np.maximum(loss.curvature(argument) * self.weights[:, None], least)
        return weights[:, 0], scores - gradient / weights


def stiffness(loss: Loss) -> float:
    """The weight in the least-squares fit that a loss resembles when the ridge is large."""
    return 1.0 if isinstance(loss, Huber) else -float(loss.derivative(np.zeros(1))[0])
