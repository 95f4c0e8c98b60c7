"""The plain-words accounts of a fitted regressor and a fitted forecaster."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.reporting.summary import (
    Listing,
    Summary,
    count_of,
    format_p_value,
    format_value,
)
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.blend import NEGLIGIBLE
from rmtlearn.neural_network._echo_state.readout import spread_out

if TYPE_CHECKING:
    from rmtlearn.neural_network._echo_state.base import EchoStateBase
    from rmtlearn.neural_network._echo_state.forecaster import EchoStateForecaster

_SIGNIFICANCE = 0.05
# A step ahead is worth forecasting if that removes this share of the mean's squared error.
_USEFUL_GAIN = 0.05
# The memory is said to reach as far back as the lags that hold this share of its curve.
_MOST_OF_MEMORY = 0.95
_LISTED_ROWS = 12
_GUESSES = ("model", "linear", "last value", "mean")


def regression_summary(model: "EchoStateBase") -> Summary:
    spread = model._output_scale.spread
    if not spread.any():
        return _assemble(model, "The target is constant, so there is nothing to predict.", [])
    if model.p_value_ >= _SIGNIFICANCE:
        verdict = (
            "The target cannot be predicted from these inputs or their past: the model does no "
            f"better than the target's mean ({format_p_value(model.p_value_)})."
        )
        return _assemble(model, verdict, [_expected_error(model)])
    verdict = (
        f"The inputs and their past explain {_gain(model._errors, 'mean')} of the target's "
        f"variance ({format_p_value(model.p_value_)})."
    )
    return _assemble(model, verdict, [_expected_error(model), _linearity(model), _reach(model)])


def forecast_summary(model: "EchoStateForecaster") -> Summary:
    horizon, n_series = model._shape[0], model.n_features_in_
    spread = model._input_scale.spread
    errors = {name: model._errors[name].reshape(horizon, n_series) for name in _GUESSES}
    verdict, predictable = _forecast_verdict(model, errors)
    details = [_expected_error(model)] if spread.any() else []
    if predictable:
        details += [_useful_steps(errors), _linearity(model), _reach(model)]
    if n_series == 1:
        key, title, labels = "steps", "Typical error by step ahead", np.arange(1, horizon + 1)
        typical = {name: np.sqrt(each[:, 0]) * spread for name, each in errors.items()}
    else:
        key, title, labels = "series", "Typical error by series", feature_names(model)
        typical = {name: np.sqrt(each.mean(axis=0)) * spread for name, each in errors.items()}
    shown = spread_out(len(labels), _LISTED_ROWS)
    if len(shown) < len(labels):
        title += f" ({len(shown)} of {len(labels):,})"
    rows = [
        {"step" if n_series == 1 else "series": labels[i]}
        | {name.replace(" ", "_"): typical[name][i] for name in _GUESSES}
        for i in shown
    ]
    return _assemble(
        model,
        verdict,
        details,
        Listing(f"error_by_{key}", title, rows),
        horizon=horizon,
        predictable=predictable,
        last_value_p_value=model.last_value_p_value_,
    )


def _forecast_verdict(model: "EchoStateForecaster", errors: dict[str, Array]) -> tuple[str, bool]:
    several = model.n_features_in_ > 1
    subject, its = ("These series", "their") if several else ("This series", "its")
    if not model._input_scale.spread.any():
        return f"{subject} never changed, so the forecast is the same value.", False
    better_guess = min(["mean", "last value"], key=lambda name: errors[name].sum())
    p_value = model.p_value_ if better_guess == "mean" else model.last_value_p_value_
    if p_value >= _SIGNIFICANCE:
        verdict = (
            f"{subject} cannot be predicted from {its} past: the forecasts are not clearly better "
            f"than {its} {better_guess} ({format_p_value(p_value)}). Rely on the intervals alone."
        )
        return verdict, False
    verdict = (
        f"{subject} can be predicted: the forecasts remove {_gain(errors, better_guess)} of the "
        f"squared error of guessing {its} {better_guess} ({format_p_value(p_value)})."
    )
    return verdict, True


def _assemble(
    model: "EchoStateBase", verdict: str, details: list[str], *listings: Listing, **facts: Any
) -> Summary:
    parts = [{"part": name, "weight": w} for name, w in model.weights_.items() if w >= 0.005]
    facts = {
        "n_samples": model._n_samples,
        "n_features": model.n_features_in_,
        "predicted_error": model.predicted_error_,
        "predicted_error_interval": model.predicted_error_interval_,
        "predicted_relative_error": model.predicted_relative_error_,
        "p_value": model.p_value_,
        "nonlinearity_p_value": model.nonlinearity_p_value_,
        "n_lags": model.n_lags_,
        "designs": model.designs_,
        **facts,
    }
    tables = [*listings, Listing("weights", "What the model is made of", parts)]
    return Summary(verdict, list(filter(None, details)), model._cautions, facts, tables)


def _gain(errors: dict[str, Array], over: str) -> str:
    gain = 1 - errors["model"].sum() / (errors[over].sum() + NEGLIGIBLE)
    return "over 99.9%" if gain > 0.999 else f"{max(gain, 0):.{1 if gain > 0.99 else 0}%}"


def _expected_error(model: "EchoStateBase") -> str:
    typical, low, high = np.sqrt([model.predicted_error_, *model.predicted_error_interval_])
    return (
        f"Expect a typical error (root mean square) of {format_value(typical)}, likely between "
        f"{format_value(low)} and {format_value(high)}. This was measured on stretches of time "
        "left out of the fit, and holds only if the future behaves like the past."
    )


def _useful_steps(errors: dict[str, Array]) -> str:
    useful = errors["model"].sum(axis=1) < (1 - _USEFUL_GAIN) * errors["mean"].sum(axis=1)
    if useful[-1] or not useful.any():
        return ""
    last = int(np.flatnonzero(useful)[-1]) + 1
    return f"Beyond {count_of(last, 'step')} ahead, the forecast is little better than the mean."


def _linearity(model: "EchoStateBase") -> str:
    if model.activation == "linear":
        return "Only linear models were tried."
    if model.nonlinearity_p_value_ >= _SIGNIFICANCE:
        return "Nothing nonlinear was found: a linear model does about as well."
    return (
        f"The pattern is nonlinear: the model removes {_gain(model._errors, 'linear')} of a linear "
        f"model's squared error ({format_p_value(model.nonlinearity_p_value_)})."
    )


def _reach(model: "EchoStateBase") -> str:
    memory = np.cumsum(model.memory_curve_.sum(axis=0))
    steps = int(np.searchsorted(memory, _MOST_OF_MEMORY * memory[-1])) + 1
    recent = "the latest step" if steps == 1 else f"the last {steps:,} steps"
    return f"Its linear memory rests mostly on {recent}, of the {model.n_lags_:,} that it can see."
