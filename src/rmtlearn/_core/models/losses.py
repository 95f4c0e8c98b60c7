"""Convex losses as interchangeable objects. Every method is entrywise and keeps float32.

The five classification losses take the margin t = y·score. Huber's takes the residual.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from rmtlearn._core.data.validation import pick_choice
from rmtlearn._core.typing import Array

# Each halves the bracket, so that it ends at the precision of float64.
_BISECTIONS = 56


class Loss(ABC):
    """A convex function ℓ with its derivatives and its proximal map."""

    name: ClassVar[str]

    @abstractmethod
    def value(self, t: Array) -> Array:
        """ℓ(t)."""

    @abstractmethod
    def derivative(self, t: Array) -> Array:
        """ℓ′(t)."""

    @abstractmethod
    def curvature(self, t: Array) -> Array:
        """ℓ″(t), which is 0 where ℓ is straight."""

    @abstractmethod
    def prox(self, point: Array, step: float) -> Array:
        """The t that minimizes step · ℓ(t) + (t − point)²/2."""

    @property
    def smoothed(self) -> "Loss":
        """What Newton's method minimizes: ℓ itself, unless it has no curvature."""
        return self


@dataclass(frozen=True)
class Square(Loss):
    """(1 − t)²."""

    name = "square"

    def value(self, t: Array) -> Array:
        return (1 - t) ** 2

    def derivative(self, t: Array) -> Array:
        return 2 * (t - 1)

    def curvature(self, t: Array) -> Array:
        return np.full_like(t, 2)

    def prox(self, point: Array, step: float) -> Array:
        return (point + 2 * step) / (1 + 2 * step)


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """max(1 − t, 0)²."""

    name = "squared_hinge"

    def value(self, t: Array) -> Array:
        return np.maximum(1 - t, 0) ** 2

    def derivative(self, t: Array) -> Array:
        return 2 * np.minimum(t - 1, 0)

    def curvature(self, t: Array) -> Array:
        return 2 * (t < 1).astype(t.dtype)

    def prox(self, point: Array, step: float) -> Array:
        return np.maximum(point, Square().prox(point, step))


@dataclass(frozen=True)
class Hinge(Loss):
    """max(1 − t, 0)."""

    name = "hinge"

    def value(self, t: Array) -> Array:
        return np.maximum(1 - t, 0)

    def derivative(self, t: Array) -> Array:
        return np.sign(np.minimum(t - 1, 0))

    def curvature(self, t: Array) -> Array:
        return np.zeros_like(t)

    def prox(self, point: Array, step: float) -> Array:
        return point + np.clip(1 - point, 0, step)

    @property
    def smoothed(self) -> Loss:
        return SmoothedHinge()


@dataclass(frozen=True)
class Logistic(Loss):
    """log(1 + exp(−t))."""

    name = "logistic"

    def value(self, t: Array) -> Array:
        # Several times faster than np.logaddexp.
        return np.maximum(-t, 0) + np.log1p(np.exp(-np.abs(t)))

    def derivative(self, t: Array) -> Array:
        return -special.expit(-t)

    def curvature(self, t: Array) -> Array:
        tail = np.exp(-np.abs(t))
        return tail / (1 + tail) ** 2

    def prox(self, point: Array, step: float) -> Array:
        # −ℓ′ lies under both 1 and exp(−t), which bounds the move.
        low, high = point, np.minimum(point + step, Exponential().prox(point, step))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            past = middle + step * self.derivative(middle) > point
            low, high = np.where(past, low, middle), np.where(past, middle, high)
        return (low + high) / 2


@dataclass(frozen=True)
class SmoothedHinge(Loss):
    """log(1 + exp(sharpness · (1 − t)))/sharpness, within log(2)/sharpness of the hinge."""

    name = "smoothed_hinge"
    sharpness: float = 10.0

    def value(self, t: Array) -> Array:
        return Logistic().value(self.sharpness * (t - 1)) / self.sharpness

    def derivative(self, t: Array) -> Array:
        return Logistic().derivative(self.sharpness * (t - 1))

    def curvature(self, t: Array) -> Array:
        return self.sharpness * Logistic().curvature(self.sharpness * (t - 1))

    def prox(self, point: Array, step: float) -> Array:
        stretched = Logistic().prox(self.sharpness * (point - 1), self.sharpness * step)
        return 1 + stretched / self.sharpness


@dataclass(frozen=True)
class Exponential(Loss):
    """exp(−t), capped short of overflow so that a line search can reject a wild step."""

    name = "exponential"

    def value(self, t: Array) -> Array:
        return np.exp(np.minimum(-t, np.log(np.finfo(t.dtype).max) / 2))

    def derivative(self, t: Array) -> Array:
        return -self.value(t)

    def curvature(self, t: Array) -> Array:
        return self.value(t)

    def prox(self, point: Array, step: float) -> Array:
        # The move m solves m + log m = log step − point, which defines Wright's ω.
        return point + special.wrightomega(float(np.log(step)) - point)


@dataclass(frozen=True)
class Huber(Loss):
    """u²/2 for a residual u within ±delta, and straight beyond. Infinite delta is least squares."""

    name = "huber"
    delta: float

    def value(self, t: Array) -> Array:
        clipped = self.derivative(t)
        return clipped * (t - clipped / 2)

    def derivative(self, t: Array) -> Array:
        return np.clip(t, -float(self.delta), float(self.delta))

    def curvature(self, t: Array) -> Array:
        return (np.abs(t) <= self.delta).astype(t.dtype)

    def prox(self, point: Array, step: float) -> Array:
        return point - step * self.derivative(point / (1 + step))


MARGIN_LOSSES: dict[str, Loss] = {
    loss.name: loss for loss in [Square(), SquaredHinge(), Hinge(), Logistic(), Exponential()]
}


def get_loss(name: str) -> Loss:
    """Look a classification loss up by name."""
    return MARGIN_LOSSES[pick_choice("loss", name, MARGIN_LOSSES)]
