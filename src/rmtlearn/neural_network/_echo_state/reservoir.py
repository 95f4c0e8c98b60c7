"""Nonlinear reservoirs: try small ones of several designs, then build the best at full size."""

from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.folds import Leverage, RidgeFolds
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.blend import error_ratio, inflated, wanders
from rmtlearn.neural_network._echo_state.linear import Candidate, LagModel, LinearPart
from rmtlearn.neural_network._echo_state.steps import Stretch, Training, novelty_limit, some_of

# Ridges on the states, relative to their variance. Noise-free series want the very smallest.
_RIDGES = np.logspace(1, -14, 16)
# Pilots try every second ridge. A large reservoir may want one up to this many times a pilot's.
_PILOT_RIDGES, _RIDGE_MARGIN = _RIDGES[::2], 5000
# Designs rank alike at any size, so they are tried small, and on a few of the outputs.
_PILOT_UNITS, _PILOT_OUTPUTS = 100, 16
# A small reservoir must lower the linear error to this share before a large one is built.
_PROMISING = 0.99
# Biases break the odd symmetry of the units, without which they could not multiply two inputs.
_BIAS_SPREAD = 0.5
# Enough rows to place the 99% quantile of the leverage.
_LEVERAGE_ROWS = 1000


@dataclass(frozen=True)
class Design:
    """How long a reservoir remembers, and how hard the input drives it."""

    spectral_radius: float
    leak_rate: float
    input_scale: float


# A short, a long and a slow memory, each from nearly linear to saturated.
_DESIGNS = [
    Design(radius, leak, scale)
    for radius, leak in [(0.6, 1.0), (0.95, 1.0), (0.9, 0.4)]
    for scale in (0.06, 0.3, 1.2)
]


@dataclass(frozen=True)
class Reservoir:
    """Leaky saturating units, mixed by an orthogonal matrix with two entries a row.

    Theory asks only that the matrix be orthogonal and well mixed; this one costs O(n_units).
    """

    design: Design
    input_weights: Array
    biases: Array
    sources: Array
    gains: Array

    def __post_init__(self) -> None:
        # The compiled loop checks no index, and these arrays may come from a model file.
        shape = (2, self.input_weights.shape[1])
        in_range = 0 <= self.sources.min() <= self.sources.max() < shape[1]
        if not (in_range and self.sources.shape == self.gains.shape == shape):
            raise ValueError("A reservoir's links do not match its units.")

    @classmethod
    def draw(
        cls, design: Design, n_inputs: int, n_units: int, rng: np.random.Generator
    ) -> "Reservoir":
        # Units are paired at random, and each pair feeds its sum and its difference to two others.
        n_pairs = (n_units + 1) // 2
        pairs = np.resize(rng.permutation(n_units), (2, n_pairs))
        sources = pairs.repeat(2, axis=1)[:, :n_units].astype(np.uint32)
        signs = np.tile([[1, 1], [1, -1]], n_pairs)[:, :n_units] * rng.choice([-1, 1], n_units)
        return cls(
            design,
            rng.normal(0, design.input_scale / np.sqrt(n_inputs), (n_inputs, n_units)),
            rng.normal(0, _BIAS_SPREAD, n_units),
            sources,
            signs * design.spectral_radius / np.sqrt(2),
        )

    def states(self, inputs: Array, count: int) -> Array:
        """The states at the last `count` steps."""
        from rmtlearn.neural_network._echo_state.recurrence import run_in_place

        drive = inputs @ self.input_weights
        drive += self.biases
        run_in_place(drive, self.sources, self.gains, self.design.leak_rate)
        return drive[-count:]


@dataclass(frozen=True)
class ReservoirPart:
    """A readout of a reservoir's states, beside the features of the linear model."""

    linear: LagModel
    reservoir: Reservoir
    readout: Project
    leverage: Leverage
    novelty_limit: float

    def predict(self, inputs: Array, count: int) -> tuple[Array, Array]:
        """The outputs at the last `count` steps, and the leverage of each step."""
        features = _features(self.linear, self.reservoir, inputs, count)
        return self.readout(features), self.leverage.of(features)

    @property
    def description(self) -> dict[str, float]:
        return asdict(self.reservoir.design)


@dataclass(frozen=True)
class Pilot:
    """How a small reservoir did against the linear model, and the largest ridge that it wanted."""

    design: Design
    error_ratio: float
    ridge: float


def promising_pilots(
    stretch: Stretch, linear: LagModel, rival: Candidate[LinearPart], rng: np.random.Generator
) -> list[Pilot]:
    """The designs that beat the linear `rival` even at a small size, best first.

    In a trend, the level tells the time, so a reservoir can fill a fold in from its neighbors.
    Where the targets may be one, it must also win when it predicts from the past alone.
    """
    progress("Trying small reservoirs")
    outputs = some_of(stretch.targets.shape[1], _PILOT_OUTPUTS)
    lags, inputs = linear.features(stretch.inputs, len(stretch)), linear.view(stretch.inputs)
    targets, pilots = stretch.targets[:, outputs], []
    for design in _DESIGNS:
        reservoir = Reservoir.draw(design, inputs.shape[1], _PILOT_UNITS, rng)
        features = np.hstack([lags, reservoir.states(inputs, len(stretch))])
        folds = RidgeFolds(features, targets)
        penalties = _penalties(linear, folds, _PILOT_RIDGES)
        chosen, residuals = folds.scan(penalties)
        ratio = error_ratio(residuals, rival.residuals[:, outputs])
        if ratio < _PROMISING and wanders(targets).all():
            forward = inflated(folds.forward_residuals(penalties, chosen), targets)
            if error_ratio(forward, rival.forward_residuals[:, outputs]) >= _PROMISING:
                continue
        if ratio < _PROMISING:
            pilots.append(Pilot(design, ratio, _PILOT_RIDGES[chosen].max()))
    return sorted(pilots, key=lambda pilot: pilot.error_ratio)


def fit_reservoir(
    training: Training, linear: LagModel, pilot: Pilot, n_units: int, rng: np.random.Generator
) -> tuple[ReservoirPart, Array]:
    """Draw a reservoir and train its readout. Return it with its out-of-fold residuals."""
    latest = training.latest
    reservoir = Reservoir.draw(pilot.design, len(linear.memory.curve), n_units, rng)
    features = partial(_features, linear, reservoir)
    rows = features(latest.inputs, len(latest))
    folds = RidgeFolds(rows, latest.targets, training.rows(features))
    penalties = _penalties(linear, folds, _RIDGES[_RIDGE_MARGIN * pilot.ridge > _RIDGES])
    chosen, residuals = folds.scan(penalties)
    leverage = folds.leverage(penalties[int(np.median(chosen))])
    limit = novelty_limit(leverage.of(rows[some_of(len(rows), _LEVERAGE_ROWS)]))
    part = ReservoirPart(linear, reservoir, folds.readout(penalties, chosen), leverage, limit)
    return part, residuals


def _features(linear: LagModel, reservoir: Reservoir, inputs: Array, count: int) -> Array:
    return np.hstack([linear.features(inputs, count), reservoir.states(linear.view(inputs), count)])


def _penalties(linear: LagModel, folds: RidgeFolds, ridges: Array) -> Array:
    """The linear features keep their own ridge, while that of the states runs down the scale."""
    n_linear = linear.memory.filters.shape[1]
    scatter = np.diag(folds.gram)[n_linear:-1]
    penalties = np.full((len(ridges), n_linear + len(scatter)), linear.ridge)
    # The 1 keeps a ridge on states that a constant input leaves without any variance.
    penalties[:, n_linear:] = ridges[:, None] * (scatter.mean() or 1)
    return penalties
