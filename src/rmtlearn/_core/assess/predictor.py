"""All that a fitted supervised model needs for new rows, as plain arrays and settings."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.conformal import ClassSets, Intervals
from rmtlearn._core.assess.guard import Envelope
from rmtlearn._core.data.blocks import map_rows
from rmtlearn._core.prepare.encode import Encode
from rmtlearn._core.prepare.maps import RowMap
from rmtlearn._core.typing import Array, Matrix

# Enough simulated rows to know a share of the model's weight to a few points.
_PROBES = 200


@dataclass(frozen=True)
class Predictor:
    """`encode` makes a block of the user's rows numbers, and `model` gives those their scores.

    `width` is the number of columns that the model builds on the way.
    """

    encode: Encode
    model: RowMap
    width: int
    envelope: Envelope

    def scores(self, block: Matrix) -> Array:
        return self.model(self.encode(block))

    def weight_of(self, columns: Array) -> float:
        """The share of the scores' variance that is due to these columns, if all were independent.

        For a linear model it is their share of Σ (coefficient × spread)².
        """
        rng = np.random.default_rng(0)
        first, second = self._simulated_rows(rng), self._simulated_rows(rng)
        mixed = first.copy()
        mixed[:, columns] = second[:, columns]
        scores = [map_rows(self.scores, rows, width=self.width) for rows in (first, second, mixed)]
        theirs, others = (np.square(scores[2] - end).sum() for end in scores[:2])
        return float(theirs / (theirs + others or 1))

    def _simulated_rows(self, rng: np.random.Generator) -> Array:
        known, rows = self.envelope, np.tile(self.encode.fill.values, (_PROBES, 1))
        rows[:, known.columns] = rng.normal(known.mean, known.spread, (_PROBES, len(known.mean)))
        for category in self.encode.categories:
            rows[:, category.column] = rng.integers(max(len(category.levels), 1), size=_PROBES)
        return rows


@dataclass(frozen=True)
class ClassPredictor(Predictor):
    """Calibrated scores, one column for each of `classes`."""

    classes: Array
    calibration: Calibration
    sets: ClassSets

    def decisions(self, block: Matrix) -> Array:
        logits = self.calibration.logits(self.scores(block))
        return logits[:, 1] - logits[:, 0] if len(self.classes) == 2 else logits

    def probabilities(self, block: Matrix) -> Array:
        return self.calibration.probabilities(self.scores(block))

    def labels(self, block: Matrix) -> Array:
        return self.classes[self.calibration.logits(self.scores(block)).argmax(axis=1)]


@dataclass(frozen=True)
class ValuePredictor(Predictor):
    """Predictions, in the shape that a row's target had. `target_range` is (2, k): low and high."""

    target_shape: tuple[int, ...]
    target_range: Array
    intervals: Intervals

    def values(self, block: Matrix) -> Array:
        return self.scores(block).reshape(block.shape[0], *self.target_shape)

    def limits(self, bounds: Array, block: Matrix) -> Array:
        """The lower and upper limits, along the second axis."""
        rows = self.encode(block)
        scores = self.model(rows)
        halves = self.intervals.scale(rows, scores)[:, None] * bounds
        limits = np.stack([scores - halves, scores + halves], axis=1)
        return limits.reshape(len(scores), 2, *self.target_shape)
