"""The network's part of the summary: what was chosen, and whether a wider one is worth it."""

from typing import Any

import numpy as np

from rmtlearn._core.activations import get_activation
from rmtlearn._core.summary import Listing, count_of, format_value
from rmtlearn._core.supervised_summary import SIGNIFICANCE, Description
from rmtlearn.theory.random_features import LearningCurve

WIDTH_FACTORS = np.append(2.0 ** np.arange(-4, 5), np.inf)
# The advice is about networks this many times wider and narrower.
_STEP = 4
# A smaller change than this share of the error is not worth the cost of the neurons.
_WORTHWHILE = 0.05


def describe(model: Any, curve: LearningCurve) -> Description:
    width, name = model.coef_.shape[1], get_activation(model.activation_).name
    choice = (
        f'The model is a layer of {count_of(width, "random neuron")} (activation "{name}", scale '
        f"{model.scale_:g}, power {model.power_:g}), and a linear readout with a ridge of "
        f"{format_value(model.alpha_)}."
    )
    if len(model.screen_) > 1:
        choice += f" It was the best of {len(model.screen_)} kinds of layer."
    if model.standardize_:
        choice += " The columns were put on one scale first."
    errors = dict(zip(curve.widths, curve.error, strict=True))
    gain = 1 - errors[_STEP * width] / errors[width] if errors[width] else 0.0
    worth_it = gain >= _WORTHWHILE and not model.p_value_ > SIGNIFICANCE
    rows, advice = curve.row_errors.shape[1], _advice(errors, width, gain, worth_it)
    if rows < model._n_samples:
        advice += (
            f" That holds for a sample of {rows:,} rows; with all {model._n_samples:,}, more "
            "neurons usually gain more."
        )
    facts = {
        "n_components": width,
        "activation": name,
        **{key: getattr(model, f"{key}_") for key in ("scale", "power", "standardize", "alpha")},
        "wider_is_worth_it": worth_it,
    }
    return Description([choice, advice], facts, [_listing(errors, rows)])


def _advice(errors: dict[float, float], width: int, gain: float, worth_it: bool) -> str:
    if worth_it:
        limit = 1 - min(errors.values()) / errors[width]
        return (
            f"A wider network is worth it: {_STEP * width:,} neurons should remove about "
            f"{gain:.0%} of the error, and no width more than {limit:.0%}."
        )
    text = f"A wider network is not worth it: {_STEP * width:,} neurons would do about as well."
    narrow = int(np.ceil(width / _STEP))
    if narrow < width and errors[narrow] <= (1 + _WORTHWHILE) * errors[width]:
        text += f" So would {narrow:,}, in less time."
    return text


def _listing(errors: dict[float, float], n_rows: int) -> Listing:
    rows = [
        {"neurons": int(width) if width < np.inf else "unlimited", "error": error}
        for width, error in errors.items()
    ]
    return Listing("learning_curve", f"Error by width, if trained on {n_rows:,} rows", rows)
