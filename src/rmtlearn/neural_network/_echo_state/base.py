"""The fit that the regressor and the forecaster share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import as_generator, check_choice, check_count, check_fraction
from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.linear import Candidates, lag_models, longest_lag
from rmtlearn.neural_network._echo_state.network import extended, linear_network, nonlinear_parts
from rmtlearn.neural_network._echo_state.readout import mean_residuals, mean_square
from rmtlearn.neural_network._echo_state.steps import (
    REPLAY,
    Scale,
    Stretch,
    Training,
    blocks_of_steps,
    with_replay,
)
from rmtlearn.neural_network._echo_state.uncertainty import (
    Band,
    error_interval,
    p_value_of_gain,
    roughness,
)

# The slowest reservoir has forgotten its start after this many steps.
_WARM_UP = 100
# With fewer steps, the same few errors choose the model and judge it.
_FEW_STEPS = 50
# The errors of the latest steps may be this many times the earlier ones before that is reported.
_DRIFT, _LATEST_SHARE = 3.0, 0.2


class EchoStateBase(BaseEstimator):
    """Fits a network on standardized steps, and runs it over new ones."""

    activation: str
    n_units: int
    n_reservoirs: int
    n_lags: int | str
    random_state: Any
    _input_scale: Scale
    _cautions: tuple[str, ...]

    def _check_settings(self) -> None:
        check_choice("activation", self.activation, ["auto", "linear"])
        check_count("n_units", self.n_units, minimum=2)
        check_count("n_reservoirs", self.n_reservoirs)
        check_count("n_lags", self.n_lags, auto=True)

    def _fit_steps(
        self, X: Array, n_steps: int, targets: Callable[[slice], Array], output_scale: Scale
    ) -> None:
        """Fit the first `n_steps` rows of X to `targets(rows)`, which are in standard units."""
        self._output_scale, self.history_ = output_scale, np.array(X[-REPLAY:], dtype=float)
        self._n_samples, n_lags = len(X), self._checked_lags(n_steps, X.shape[1])
        training = Training.of(
            lambda rows: Stretch(self._input_scale.apply(X[with_replay(rows)]), targets(rows)),
            first=max(n_lags - 1, min(_WARM_UP, n_steps // 10)),
            stop=n_steps,
        )
        linear_residuals, residuals = self._fit_network(training, n_lags)
        self._judge(training.latest, linear_residuals, residuals)

    def _checked_lags(self, n_steps: int, n_inputs: int) -> int:
        if isinstance(self.n_lags, str):
            return longest_lag(n_steps)
        if self.n_lags > (most := min(n_steps // 2, REPLAY)):
            raise ValueError(f"n_lags can be at most {most:,} for these rows; got {self.n_lags}.")
        size = self.n_lags * n_inputs
        require_memory(8 * size * (6 * size + 3 * n_steps), f"{size:,} lags", "Lower n_lags.")
        return self.n_lags

    def _fit_network(self, training: Training, n_lags: int) -> tuple[Array, Array]:
        """Return the out-of-fold residuals of the linear parts alone, and of the whole."""
        progress("Learning the memory curve")
        latest = training.latest
        models = lag_models(training, n_lags, fixed=self.n_lags != "auto")
        best = min(models.values(), key=lambda each: _error(each.residuals))
        lags, own_past = best.part, self._own_past(latest, n_lags)
        self._network, linear_residuals = linear_network({**own_past, **models})
        parts = {}
        if self.activation == "auto":
            parts = nonlinear_parts(
                training,
                lags,
                min(linear_residuals, best.residuals, key=_error),
                n_units=self.n_units,
                n_reservoirs=self.n_reservoirs,
                rng=as_generator(self.random_state),
            )
        self._network, residuals = extended(self._network, linear_residuals, parts, latest.targets)
        self.memory_curve_, self.n_lags_ = lags.memory_curve, lags.memory.curve.shape[1]
        self.weights_ = self._network.shares
        self.designs_ = {name: x.part.description for name, x in self._network.nonlinear.items()}
        return linear_residuals, residuals

    def _judge(self, stretch: Stretch, linear_residuals: Array, residuals: Array) -> None:
        """Set the predicted error, the tests and the intervals from out-of-fold residuals."""
        progress("Sizing the intervals")
        spread, tested = self._output_scale.spread, self._tested_outputs()
        guesses = mean_residuals(stretch.targets)
        self.p_value_ = p_value_of_gain(residuals[:, tested], guesses[:, tested])
        self.nonlinearity_p_value_ = p_value_of_gain(residuals, linear_residuals)
        self._errors = {
            "model": mean_square(residuals),
            "linear": mean_square(linear_residuals),
            "mean": mean_square(guesses),
        }
        self.residuals_ = residuals * spread
        self.predicted_error_ = _error(self.residuals_)
        self.predicted_error_interval_ = error_interval(self.residuals_)
        self.predicted_relative_error_ = float(
            self._errors["model"].sum() / max(np.sum(spread > 0), 1)
        )
        outputs, rough = stretch.targets - residuals, self._roughness(stretch.inputs, len(stretch))
        self._bands = [
            Band.fit(outputs[:, j], rough[:, j % rough.shape[1]], residuals[:, j])
            for j in range(len(spread))
        ]
        _check_evidence(residuals)

    def _run(self, before: Array, X: Array, *, linear: bool = False) -> Array:
        """The outputs for the rows that follow `before`, and the size of their errors."""
        predict = self._network.predict_linear if linear else self._network.predict
        outputs, sizes = result = np.empty((2, len(X), len(self._bands)))
        for rows in blocks_of_steps(0, len(X), X.shape[1] + len(self._bands)):
            steps, count = np.vstack([before, X[rows]]), rows.stop - rows.start
            inputs, before = self._input_scale.apply(steps), steps[-REPLAY:]
            outputs[rows], rough = predict(inputs, count), self._roughness(inputs, count)
            for j, band in enumerate(self._bands):
                sizes[rows, j] = band.sizes(outputs[rows, j], rough[:, j % rough.shape[1]])
        return result

    def _in_units(self, outputs: Array, sizes: Array, level: float | None) -> Array:
        """The predictions in the user's units, followed by their bounds if `level` is given."""
        if level is None:
            return self._output_scale.undo(outputs[None])
        check_fraction("level", level)
        low, high = np.transpose([band.ends(level) for band in self._bands])
        bounded = np.stack([outputs, outputs + low * sizes, outputs + high * sizes])
        return self._output_scale.undo(bounded)

    def _own_past(self, stretch: Stretch, n_lags: int) -> Candidates:
        """Further linear parts, for targets that are the inputs' own future."""
        return {}

    def _tested_outputs(self) -> slice:
        """The outputs on which `p_value_` rests."""
        return slice(None)

    def _roughness(self, inputs: Array, count: int) -> Array:
        """What the width of an interval may follow, for all outputs or for each series."""
        return roughness(inputs, count).mean(axis=1, keepdims=True)


def _error(residuals: Array) -> float:
    return float(mean_square(residuals).mean())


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
