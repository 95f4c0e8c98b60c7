"""What the fitted estimators need for new rows, as plain arrays."""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.data.validation import check_fraction
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.effects import Effects
from rmtlearn.neural_network._echo_state.network import Network
from rmtlearn.neural_network._echo_state.steps import REPLAY, Scale, blocks_of_steps, futures
from rmtlearn.neural_network._echo_state.uncertainty import DRIFT_SPAN, Band, roughness

# Older errors have no more say in the width of an interval.
_REMEMBERED_ERRORS = 10 * DRIFT_SPAN


@dataclass(frozen=True)
class SequencePredictor:
    """A network between two scales, and a band for each output. `shape` is that of a step's."""

    input_scale: Scale
    network: Network
    output_scale: Scale
    bands: tuple[Band, ...]
    own_future: bool
    shape: tuple[int, ...]

    def run(
        self, before: Array, X: Array, *, linear: bool = False, offsets: Array | None = None
    ) -> Array:
        """The outputs for the rows that follow `before`, and the size of their errors.

        Both are in standard units, as are the `offsets` that are added to the outputs.
        """
        predict = self.network.predict_linear if linear else self.network.predict
        outputs, sizes = result = np.empty((2, len(X), len(self.bands)))
        for rows in blocks_of_steps(0, len(X), X.shape[1] + len(self.bands)):
            steps, count = np.vstack([before, X[rows]]), rows.stop - rows.start
            inputs, before = self.input_scale.apply(steps), steps[-REPLAY:]
            outputs[rows] = predict(inputs, count) + (0 if offsets is None else offsets[rows])
            rough = roughness(inputs, count, self.own_future)
            for j, band in enumerate(self.bands):
                sizes[rows, j] = band.sizes(outputs[rows, j], rough[:, j % rough.shape[1]])
        return result

    def in_units(self, outputs: Array, sizes: Array, level: float | None) -> Array:
        """The predictions in the user's units, followed by their bounds if `level` is given."""
        stacked = outputs[None]
        if level is not None:
            check_fraction("level", level)
            low, high = np.transpose([band.ends(level) for band in self.bands])
            stacked = np.stack([outputs, outputs + low * sizes, outputs + high * sizes])
        return self.output_scale.undo(stacked).reshape(-1, len(outputs), *self.shape)


@dataclass(frozen=True)
class ForecastPredictor:
    """A network that forecasts the series less the effects of their known inputs.

    `known` holds those inputs for the rows of the estimator's history, and `n_unseen` counts the
    last of these rows, from which the fit made no forecast. No forecast is below a series'
    `floor`; its `mean` is the naive guess that a backtest compares with.
    """

    sequence: SequencePredictor
    floor: Array
    mean: Array
    effects: Effects | None
    known: Array
    known_names: Array | None
    n_unseen: int

    def updated(self, known: Array) -> "ForecastPredictor":
        """After more rows, with these known inputs."""
        n_unseen = min(self.n_unseen + len(known), _REMEMBERED_ERRORS)
        kept = np.vstack([self.known, known])[-REPLAY - n_unseen :].copy()
        return replace(self, known=kept, n_unseen=n_unseen)

    def forecasts(
        self, history: Array, X: Array, known: Array, level: float | None, *, linear: bool = False
    ) -> Array:
        """The forecasts made just before each row of X, then their bounds.

        `known` starts with X. Where it ends before a forecast's step, the forecast is NaN.
        """
        # The forecasts from those rows are made again, to see how large their errors have been.
        rows, start = np.vstack([history, X[:-1]]), len(history) - self.n_unseen - 1
        sequence, rest, offsets = self.sequence, rows, None
        if self.effects:
            effects = self.effects(np.vstack([self.known, known]))
            rest, offsets = rows - effects[: len(rows)], self._ahead(effects, start, len(rows))
        outputs, sizes = sequence.run(rest[:start], rest[start:], linear=linear, offsets=offsets)
        self._follow_errors(sequence.input_scale.apply(rows[start:]), outputs, sizes)
        result = sequence.in_units(outputs, sizes, level)[:, -len(X) :]
        # A series that has since gone below its floor never had one.
        lowest = np.minimum.accumulate(rows)[-len(X) :]
        floors = np.where(lowest < self.floor, -np.inf, self.floor)
        return np.maximum(result, floors.reshape(len(X), 1, *sequence.shape[1:]))

    def _ahead(self, effects: Array, start: int, stop: int) -> Array:
        """The effects on the steps after each of these rows, laid out and scaled as outputs."""
        horizon = self.sequence.shape[0]
        padded = np.pad(effects, [(0, horizon), (0, 0)], constant_values=np.nan)
        scaled = padded / self.sequence.input_scale.divisor
        return futures(scaled, horizon)[start:stop].reshape(stop - start, -1)

    def _follow_errors(self, origins: Array, outputs: Array, sizes: Array) -> None:
        """Rescale each size by the errors of those forecasts whose outcome was known by then."""
        bursts: dict[int, Array] = {}
        for j, band in enumerate(self.sequence.bands):
            step, series = divmod(j, origins.shape[1])
            truth = origins[step + 1 :, series]
            drift, burst = band.drift((truth - outputs[: len(truth), j]) / sizes[: len(truth), j])
            # The errors one step ahead are the first to show a burst.
            burst = bursts.setdefault(series, burst)
            sizes[:, j] *= np.maximum(np.r_[np.ones(step), drift], burst)
