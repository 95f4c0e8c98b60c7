"""The linear parts of a network: what it falls back on outside the training range."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.folds import RidgeFolds, forward_start
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.blend import inflated, wanders
from rmtlearn.neural_network._echo_state.memory import Memory, learn_memory
from rmtlearn.neural_network._echo_state.steps import Stretch, Training
from rmtlearn.neural_network._echo_state.trend import DampedTrend

# A ridge of 1 trusts the memory curve as it was fitted; the last one leaves only the mean.
_RIDGES = np.logspace(0, 6, 13)
# Lags of all inputs together. The search for the memory curve costs the cube of this.
_LAG_BUDGET = 400
# Inputs that are too many for long lags are also read through this many common factors.
_N_FACTORS = 4
# Lags of all the series' own models together.
_OWN_LAG_BUDGET = 2000
# Enough lags to show a season: two years of months.
SEASON_LAGS = 26
_MOST_LAGS = 200
# About ten independent errors for each weight of a blend.
_ENOUGH_SPANS = 50


class LinearPart(Protocol):
    def predict(self, inputs: Array, count: int) -> Array:
        """The outputs at the last `count` steps."""


_Part = TypeVar("_Part", bound=LinearPart, covariant=True)


@dataclass(frozen=True)
class Candidate(Generic[_Part]):
    """A fitted part, its out-of-fold residuals, and those of later steps from their past alone."""

    part: _Part
    residuals: Array
    forward_residuals: Array


Candidates = dict[str, Candidate[LinearPart]]


@dataclass(frozen=True)
class LagModel:
    """A ridge regression on the lags of the inputs, or of their projections on `axes`."""

    axes: Array | None
    memory: Memory
    readout: Project
    ridge: float

    def view(self, inputs: Array) -> Array:
        return _projected(inputs, self.axes)

    def features(self, inputs: Array, count: int) -> Array:
        return self.memory.states(self.view(inputs), count)

    def predict(self, inputs: Array, count: int) -> Array:
        return self.readout(self.features(inputs, count))

    @property
    def coefficients(self) -> Array:
        """The weight of each lag of each viewed input: (n_inputs, n_lags, n_outputs)."""
        return (self.memory.filters @ self.readout.matrix).reshape(*self.memory.curve.shape, -1)

    @property
    def memory_curve(self) -> Array:
        """The prior variance of each lag of each input."""
        return self.memory.curve if self.axes is None else self.axes**2 @ self.memory.curve


@dataclass(frozen=True)
class OwnPast:
    """For each series a model of its own lags, or of its own changes from step to step."""

    models: tuple[LagModel, ...]
    changes: bool

    def predict(self, inputs: Array, count: int) -> Array:
        own = _changes(inputs) if self.changes else inputs
        each = [model.predict(own[:, [j]], count) for j, model in enumerate(self.models)]
        if self.changes:
            each = [moves + inputs[-count:, [j]] for j, moves in enumerate(each)]
        return _interleaved(each)


@dataclass(frozen=True)
class LastValue:
    """Every series stays where it is."""

    horizon: int

    def predict(self, inputs: Array, count: int) -> Array:
        return np.tile(inputs[-count:], self.horizon)


def longest_lag(n_steps: int) -> int:
    """A tenth of the steps; a quarter if they are few, so that a short series shows its seasons."""
    return max(1, min(_MOST_LAGS, max(n_steps // 10, min(n_steps // 4, SEASON_LAGS))))


def lag_models(training: Training, n_lags: int, *, fixed: bool) -> dict[str, Candidate[LagModel]]:
    """Regress on the lags of all inputs, and on longer lags of their common factors.

    Unless `fixed`, `n_lags` is cut to what the number of inputs allows.
    """
    inputs = training.latest.inputs
    views: dict[str, Array | None] = {"lags": None}
    if inputs.shape[1] > 2 * _N_FACTORS:
        principal = PrincipalAxes.of(inputs, _LAG_BUDGET)
        if len(principal.eigenvalues):
            axes = principal.right / np.sqrt(principal.eigenvalues[0] / len(inputs))
            views = {"lags": axes if inputs.shape[1] > _LAG_BUDGET else None}
            views["lags of common factors"] = axes[:, :_N_FACTORS]
    models = {}
    for name, view in views.items():
        affordable = max(1, _LAG_BUDGET // (inputs if view is None else view).shape[1])
        models[name] = fit_lag_model(training, n_lags if fixed else min(n_lags, affordable), view)
    return models


def own_past_models(stretch: Stretch, n_lags: int, *, fixed: bool) -> Candidates:
    """The parts that only a forecast has, as its targets are the inputs' own future.

    Changes serve a series that trends or wanders, and so has no mean to return to.
    """
    count, n_series = len(stretch), stretch.inputs.shape[1]
    if not fixed:
        n_lags = min(n_lags, max(SEASON_LAGS, _OWN_LAG_BUDGET // n_series))
    last_value = LastValue(stretch.targets.shape[1] // n_series)
    moves = stretch.targets - last_value.predict(stretch.inputs, count)
    parts: Candidates = {"last value": Candidate(last_value, moves, moves[forward_start(count) :])}
    parts["own changes"] = _fit_own_past(_changes(stretch.inputs), moves, n_lags, changes=True)
    if n_series > 1:
        parts["own lags"] = _fit_own_past(stretch.inputs, stretch.targets, n_lags, changes=False)
    trend = DampedTrend.fit(stretch.inputs, last_value.horizon)
    misses = stretch.targets - trend.predict(stretch.inputs, count)
    parts["trend"] = Candidate(trend, misses, inflated(misses[forward_start(count) :]))
    return parts


def blend_sources(stretch: Stretch) -> Array:
    """For each output of a forecast, the one whose errors set its blend: as a rule, itself.

    A trend's errors over overlapping spans are much the same error. So its far steps take the
    blend of the last step for which enough spans fit end to end.
    """
    count, n_series = len(stretch), stretch.inputs.shape[1]
    outputs = np.arange(stretch.targets.shape[1]).reshape(-1, n_series)
    last = max((count - forward_start(count)) // _ENOUGH_SPANS, 1)
    borrowed = np.minimum(outputs, outputs[:last][-1])
    return np.where(wanders(stretch.targets[:, :n_series]), borrowed, outputs).ravel()


def _fit_own_past(
    inputs: Array, targets: Array, n_lags: int, *, changes: bool
) -> Candidate[OwnPast]:
    n_series, each = inputs.shape[1], []
    for j in range(n_series):
        progress(f"Fitting series {j + 1:,} on its own {'changes' if changes else 'lags'}")
        own = Training(Stretch(inputs[:, [j]], targets[:, j::n_series].copy()))
        each.append(fit_lag_model(own, n_lags))
    return Candidate(
        OwnPast(tuple(fitted.part for fitted in each), changes),
        _interleaved([fitted.residuals for fitted in each]),
        _interleaved([fitted.forward_residuals for fitted in each]),
    )


def fit_lag_model(
    training: Training, n_lags: int, axes: Array | None = None
) -> Candidate[LagModel]:
    latest = training.latest
    memory = learn_memory(_projected(latest.inputs, axes), latest.targets, n_lags)

    def features(inputs: Array, count: int) -> Array:
        return memory.states(_projected(inputs, axes), count)

    folds = RidgeFolds(
        features(latest.inputs, len(latest)), latest.targets, training.rows(features)
    )
    penalties = np.outer(_RIDGES, np.ones(memory.filters.shape[1]))
    chosen, residuals = folds.scan(penalties)
    ridge = float(np.median(_RIDGES[chosen]))
    model = LagModel(axes, memory, folds.readout(penalties, chosen), ridge)
    forward = inflated(folds.forward_residuals(penalties, chosen), latest.targets)
    return Candidate(model, residuals, forward)


def _projected(inputs: Array, axes: Array | None) -> Array:
    return inputs if axes is None else inputs @ axes


def _interleaved(series: list[Array]) -> Array:
    """Lay the steps ahead of several series out as outputs: all series at step 1, then at 2, …."""
    return np.stack(series, axis=-1).reshape(len(series[0]), -1)


def _changes(inputs: Array) -> Array:
    return np.diff(inputs, axis=0, prepend=inputs[:1])
