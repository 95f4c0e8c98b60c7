"""The fit that the regressor and the forecaster share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import as_generator, check_choice, check_count
from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.ridge.folds import mean_residuals, mean_square
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.linear import (
    Candidate,
    LinearPart,
    blend_sources,
    lag_models,
    longest_lag,
    own_past_models,
)
from rmtlearn.neural_network._echo_state.network import (
    Network,
    extended,
    linear_network,
    nonlinear_parts,
)
from rmtlearn.neural_network._echo_state.steps import REPLAY, Scale, Stretch, Training, with_replay
from rmtlearn.neural_network._echo_state.uncertainty import error_interval, p_value_of_gain

# The slowest reservoir has forgotten its start after this many steps.
_WARM_UP = 100
# With fewer steps, the same few errors choose the model and judge it.
_FEW_STEPS = 50
# The errors of the latest steps may be this many times the earlier ones before that is reported.
_DRIFT, _LATEST_SHARE = 3.0, 0.2


@dataclass(frozen=True)
class Fitted:
    """A network and its out-of-fold residuals, whole and of its linear parts, on a stretch."""

    network: Network
    stretch: Stretch
    residuals: Array
    linear_residuals: Array


class EchoStateBase(BaseEstimator):
    """Fits a network on standardized steps, and blend_sources it."""

    activation: str
    n_units: int
    n_reservoirs: int
    n_lags: int | str
    random_state: Any
    _cautions: tuple[str, ...]

    def _check_settings(self) -> None:
        check_choice("activation", self.activation, ["auto", "linear"])
        check_count("n_units", self.n_units, minimum=2)
        check_count("n_reservoirs", self.n_reservoirs)
        check_count("n_lags", self.n_lags, auto=True)

    def _fit_network(
        self,
        X: Array,
        scale: Scale,
        n_steps: int,
        targets: Callable[[slice], Array],
        *,
        own_future: bool = False,
    ) -> Fitted:
        """Fit the first `n_steps` rows of X to `targets(rows)`, which are in standard units."""
        self._n_samples, n_lags = len(X), self._checked_lags(n_steps, X.shape[1])
        training = Training.of(
            lambda rows: Stretch(scale.apply(X[with_replay(rows)]), targets(rows)),
            first=max(n_lags - 1, min(_WARM_UP, n_steps // 10)),
            stop=n_steps,
        )
        progress("Learning the memory curve")
        latest, fixed = training.latest, self.n_lags != "auto"
        models = lag_models(training, n_lags, fixed=fixed)
        own_past = own_past_models(latest, n_lags, fixed=fixed) if own_future else {}
        linear = linear_network(
            own_past | models, blend_sources(latest) if own_future else slice(None)
        )
        best = min(models.values(), key=_its_error)
        parts = {}
        if self.activation == "auto":
            rival: Candidate[LinearPart] = min(linear, best, key=_its_error)
            rng = as_generator(self.random_state)
            parts = nonlinear_parts(
                training, best.part, rival, self.n_units, self.n_reservoirs, rng
            )
        network, residuals = extended(linear.part, linear.residuals, parts, latest.targets)
        self.memory_curve_, self.n_lags_ = best.part.memory_curve, best.part.memory.curve.shape[1]
        self.weights_ = network.shares
        self.designs_ = {name: each.part.description for name, each in network.nonlinear.items()}
        return Fitted(network, latest, residuals, linear.residuals)

    def _checked_lags(self, n_steps: int, n_inputs: int) -> int:
        if isinstance(self.n_lags, str):
            return longest_lag(n_steps)
        if self.n_lags > (most := min(n_steps // 2, REPLAY)):
            raise ValueError(f"n_lags can be at most {most:,} for these rows; got {self.n_lags}.")
        size = self.n_lags * n_inputs
        require_memory(8 * size * (6 * size + 3 * n_steps), f"{size:,} lags", "Lower n_lags.")
        return self.n_lags

    def _judge(self, fitted: Fitted, unit: Array, spread: Array, tested: slice) -> None:
        """Set the predicted error, and the tests; `p_value_` rests on the `tested` outputs.

        `unit` is the size of each output's standard unit, and `spread` its standard deviation.
        """
        residuals, guesses = fitted.residuals, mean_residuals(fitted.stretch.targets)
        self.p_value_ = p_value_of_gain(residuals[:, tested], guesses[:, tested])
        self.nonlinearity_p_value_ = p_value_of_gain(residuals, fitted.linear_residuals)
        self._spread, self._relative_unit = spread, unit / np.where(spread > 0, spread, 1)
        kinds = {"model": residuals, "linear": fitted.linear_residuals, "mean": guesses}
        self._errors = {name: self._relative_error(each) for name, each in kinds.items()}
        self.residuals_ = residuals * unit
        self.predicted_error_ = _error(self.residuals_)
        self.predicted_error_interval_ = error_interval(self.residuals_)
        n_varying = max(np.sum(spread > 0), 1)
        self.predicted_relative_error_ = float(self._errors["model"].sum() / n_varying)
        _check_evidence(residuals)

    def _relative_error(self, residuals: Array) -> Array:
        """Each output's mean squared error over its variance."""
        return mean_square(residuals) * self._relative_unit**2


def _error(residuals: Array) -> float:
    return float(mean_square(residuals).mean())


def _its_error(candidate: Candidate[LinearPart]) -> float:
    return _error(candidate.residuals)


def _check_evidence(residuals: Array) -> None:
    if len(residuals) < _FEW_STEPS:
        caution(
            f"Only {len(residuals)} steps were left to judge the model on, so its predicted error "
            "and intervals are rough and likely too small. Use a longer series if there is one."
        )
        return
    split = round((1 - _LATEST_SHARE) * len(residuals))
    before, after = _error(residuals[:split]), _error(residuals[split:])
    if after > _DRIFT * before + 1e-6:
        caution(
            "The errors are much larger in the last fifth of the series than before, so the "
            "predicted error is likely too low. If the series grows in proportion to its level, "
            "fit its logarithm; if it has changed, fit only the recent part."
        )
