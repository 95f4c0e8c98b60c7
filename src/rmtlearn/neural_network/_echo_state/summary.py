"""The plain-words accounts of a fitted regressor and a fitted forecaster."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.reporting.summary import (
    Listing,
    Summary,
    count_of,
    format_p_value,
    format_together,
)
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._echo_state.base import EchoStateBase
from rmtlearn.neural_network._echo_state.blend import NEGLIGIBLE

_SIGNIFICANCE = 0.05
# A step ahead is worth forecasting if that removes this share of the mean's squared error.
_USEFUL_GAIN = 0.05
# The memory is said to reach as far back as the lags that hold this share of its curve.
_MOST_OF_MEMORY = 0.95
# A year of months.
_LISTED_STEPS = 12
_GUESSES = ("model", "linear", "last value", "mean")


@dataclass(frozen=True)
class KnownInputs:
    """The names of a forecaster's known inputs, their effects per unit, and the test of them."""

    names: Array
    effects: Array
    p_value: float


def regression_summary(model: EchoStateBase) -> Summary:
    if not model._spread.any():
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


def forecast_summary(
    model: EchoStateBase, last_value_p_value: float, known: KnownInputs | None
) -> Summary:
    errors = {name: model._errors[name].reshape(-1, model.n_features_in_) for name in _GUESSES}
    verdict, predictable = _forecast_verdict(model, last_value_p_value, known is not None)
    details = [_expected_error(model)] if model._spread.any() else []
    listings, facts = [_typical_errors(model, errors)], {}
    if known:
        details.append(_use_of(known))
        listings.append(_effects(model, known))
        facts["exogenous_p_value"] = known.p_value
    if predictable:
        details.append(_useful_steps(errors))
    if predictable and not known:  # otherwise these would describe only what the inputs leave
        details += [_linearity(model), _reach(model)]
    return _assemble(
        model,
        verdict,
        details,
        *listings,
        horizon=len(errors["model"]),
        predictable=predictable,
        last_value_p_value=last_value_p_value,
        **facts,
    )


def _forecast_verdict(
    model: EchoStateBase, last_value_p_value: float, has_inputs: bool
) -> tuple[str, bool]:
    several, errors = model.n_features_in_ > 1, model._errors
    subject, its = ("These series", "their") if several else ("This series", "its")
    if not model._spread.any():
        return f"{subject} never changed, so the forecast is the same value.", False
    better_guess = min(["mean", "last value"], key=lambda name: errors[name].sum())
    p_value = model.p_value_ if better_guess == "mean" else last_value_p_value
    if p_value >= _SIGNIFICANCE:
        source = f"{its} past or the known inputs" if has_inputs else f"{its} past"
        verdict = (
            f"{subject} cannot be predicted from {source}: the forecasts are not clearly better "
            f"than {its} {better_guess} ({format_p_value(p_value)}). Rely on the intervals alone."
        )
        return verdict, False
    verdict = (
        f"{subject} can be predicted: the forecasts remove {_gain(errors, better_guess)} of the "
        f"squared error of guessing {its} {better_guess} ({format_p_value(p_value)})."
    )
    return verdict, True


def _typical_errors(model: EchoStateBase, errors: dict[str, Array]) -> Listing:
    horizon, n_series = errors["model"].shape
    if n_series == 1:
        key, column, title, labels = "steps", "step", "step ahead", np.arange(1, horizon + 1)
    else:
        key, column, title, labels = "series", "series", "series", feature_names(model)
    axis, spread = int(n_series == 1), model._spread[:n_series]
    typical = {name: np.sqrt(each.mean(axis=axis)) * spread for name, each in errors.items()}
    shown = np.linspace(0, len(labels) - 1, min(len(labels), _LISTED_STEPS)).round().astype(int)
    if len(shown) < len(labels):
        title += f" ({len(shown)} of {len(labels):,})"
    rows = [
        {column: labels[i]} | {name.replace(" ", "_"): each[i] for name, each in typical.items()}
        for i in shown
    ]
    return Listing(f"error_by_{key}", f"Typical error by {title}", rows)


def _use_of(known: KnownInputs) -> str:
    found = "help" if known.p_value < _SIGNIFICANCE else "do not clearly help"
    return (
        f"The known inputs {found} ({format_p_value(known.p_value)}). The error and the intervals "
        "assume that their values for the steps ahead are right."
    )


def _effects(model: EchoStateBase, known: KnownInputs) -> Listing:
    names, cells = feature_names(model), list(np.ndindex(known.effects.shape))
    rows = [
        {"input": known.names[i]}
        | ({"series": names[j]} if len(names) > 1 else {})
        | {"effect": known.effects[i, j]}
        for i, j in cells[:MAX_LISTED]
    ]
    more = f" (the first {len(rows)} of {len(cells):,})" if len(cells) > len(rows) else ""
    return Listing("exogenous_effects", f"Mean effect of a lasting rise by 1{more}", rows)


def _assemble(
    model: EchoStateBase, verdict: str, details: list[str], *listings: Listing, **facts: Any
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


def _expected_error(model: EchoStateBase) -> str:
    errors = np.sqrt([model.predicted_error_, *model.predicted_error_interval_])
    typical, low, high = format_together(*errors)
    return (
        f"Expect a typical error (root mean square) of {typical}, likely between {low} and {high}. "
        "This was measured on stretches of time left out of the fit, and holds only if the future "
        "behaves like the past."
    )


def _useful_steps(errors: dict[str, Array]) -> str:
    useful = errors["model"].sum(axis=1) < (1 - _USEFUL_GAIN) * errors["mean"].sum(axis=1)
    if useful[-1] or not useful.any():
        return ""
    last = int(np.flatnonzero(useful)[-1]) + 1
    return f"Beyond {count_of(last, 'step')} ahead, the forecast is little better than the mean."


def _linearity(model: EchoStateBase) -> str:
    if model.activation == "linear":
        return "Only linear models were tried."
    if model.nonlinearity_p_value_ >= _SIGNIFICANCE:
        return "Nothing nonlinear was found: a linear model does about as well."
    return (
        f"The pattern is nonlinear: the model removes {_gain(model._errors, 'linear')} of a linear "
        f"model's squared error ({format_p_value(model.nonlinearity_p_value_)})."
    )


def _reach(model: EchoStateBase) -> str:
    memory = np.cumsum(model.memory_curve_.sum(axis=0))
    steps = int(np.searchsorted(memory, _MOST_OF_MEMORY * memory[-1])) + 1
    recent = "the latest step" if steps == 1 else f"the last {steps:,} steps"
    return f"Its linear memory rests mostly on {recent}, of the {model.n_lags_:,} that it can see."
