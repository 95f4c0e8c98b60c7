"""Blend the linear parts, then add the nonlinear ones as far as they can be trusted."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.folds import mean_square
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.analogues import AnaloguePart, fit_analogues
from rmtlearn.neural_network._echo_state.blend import blend_weights, blended, inflated
from rmtlearn.neural_network._echo_state.linear import Candidate, Candidates, LagModel, LinearPart
from rmtlearn.neural_network._echo_state.reservoir import (
    ReservoirPart,
    fit_reservoir,
    promising_pilots,
)
from rmtlearn.neural_network._echo_state.steps import Training

NonlinearPart = ReservoirPart | AnaloguePart

# A part that only helps in the blend is trusted as if it had gained this share of its error.
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Guarded:
    """A nonlinear part, with the weight that it gets for each output at a familiar step.

    Beyond the training range, its error is taken to grow with the novelty (leverage or distance),
    and its weight shrinks by the ratio of that added error to its gain over the linear blend.
    """

    part: NonlinearPart
    weights: Array
    error_over_gain: Array

    def correction(self, inputs: Array, linear: Array) -> Array:
        outputs, novelty = self.part.predict(inputs, len(linear))
        excess = np.maximum(novelty / self.part.novelty_limit - 1, 0)
        return self.weights * (outputs - linear) / (1 + np.outer(excess, self.error_over_gain))


@dataclass(frozen=True)
class Network:
    """The fitted parts by name, each with its weight for each output."""

    linear: dict[str, tuple[LinearPart, Array]]
    nonlinear: dict[str, Guarded]

    def predict_linear(self, inputs: Array, count: int) -> Array:
        parts = self.linear.values()
        return np.asarray(sum(weights * part.predict(inputs, count) for part, weights in parts))

    def predict(self, inputs: Array, count: int) -> Array:
        """The outputs at the last `count` steps."""
        linear = self.predict_linear(inputs, count)
        return linear + sum(part.correction(inputs, linear) for part in self.nonlinear.values())

    @property
    def shares(self) -> dict[str, float]:
        """The weight of each part, averaged over the outputs."""
        rest = np.maximum(1 - sum(part.weights for part in self.nonlinear.values()), 0)
        weights = {name: rest * weights for name, (_, weights) in self.linear.items()}
        weights |= {name: part.weights for name, part in self.nonlinear.items()}
        return {name: float(each.mean()) for name, each in weights.items()}


def linear_network(candidates: Candidates, blend_sources: Array | slice) -> Candidate[Network]:
    """Blend linear parts.

    The weights come from true extrapolation. A fold in the middle of a trend is bracketed by its
    neighbors, which would favor the parts that return to a mean. Each output takes the weights that
    are best for the output named in `blend_sources`.
    """
    fitted = candidates.values()
    forward = [each.forward_residuals for each in fitted]
    weights = blend_weights(forward)[:, blend_sources]
    parts = {
        name: (each.part, weight)
        for name, each, weight in zip(candidates, fitted, weights, strict=True)
        if weight.any()
    }
    residuals = blended(weights, [each.residuals for each in fitted])
    return Candidate(Network(parts, {}), residuals, blended(weights, forward))


def nonlinear_parts(
    training: Training,
    lags: LagModel,
    rival: Candidate[LinearPart],
    n_units: int,
    n_reservoirs: int,
    rng: np.random.Generator,
) -> dict[str, tuple[NonlinearPart, Array]]:
    """Fit those reservoirs and analogues that promise to beat the linear `rival`."""
    parts: dict[str, tuple[NonlinearPart, Array]] = {}
    pilots = promising_pilots(training.latest, lags, rival, rng)[:n_reservoirs]
    for number, pilot in enumerate(pilots, 1):
        progress(f"Training reservoir {number} of {len(pilots)}")
        parts[f"reservoir {number}"] = fit_reservoir(training, lags, pilot, n_units, rng)
    if analogues := fit_analogues(training.latest, lags, rival.residuals):
        parts["analogues"] = analogues
    return parts


def extended(
    network: Network,
    linear_residuals: Array,
    parts: dict[str, tuple[NonlinearPart, Array]],
    targets: Array,
) -> tuple[Network, Array]:
    """Blend nonlinear parts into a linear network. Return it and its out-of-fold residuals."""
    added = [residuals for _, residuals in parts.values()]
    weights = blend_weights([linear_residuals, *(inflated(each, targets) for each in added)])
    guarded = {}
    for (name, (part, residuals)), weight in zip(parts.items(), weights[1:], strict=True):
        if weight.any():
            error = mean_square(residuals) + np.finfo(float).tiny
            gain = np.maximum(mean_square(linear_residuals) - error, _LEAST_GAIN * error)
            guarded[name] = Guarded(part, weight, error / gain)
    return Network(network.linear, guarded), blended(weights, [linear_residuals, *added])
