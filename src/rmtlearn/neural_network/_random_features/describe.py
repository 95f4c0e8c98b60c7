"""The network's part of the summary: what was chosen, and whether a wider one is worth it."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from rmtlearn._core.assess.permutation import SIGNIFICANCE
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.models.activations import get_activation
from rmtlearn._core.reporting.summary import Listing, count_of, format_value
from rmtlearn.theory.random_features import LearningCurve

WIDTH_FACTORS = np.append(2.0 ** np.arange(-4, 5), np.inf)
# The advice is about networks this many times wider and narrower.
_STEP = 4
# A smaller change than this share of the error is not worth the cost of the neurons.
_WORTHWHILE = 0.05
# Nor is one of fewer mistakes than this, or of this share of the target's variance.
_MIN_MISTAKES, _EXACT = 2, 1e-6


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
    errors, rows = dict(zip(curve.widths, curve.error, strict=True)), curve.row_errors.shape[1]
    floor = _MIN_MISTAKES / rows if is_classifier(model) else _EXACT * model.trivial_error_
    slack = np.inf if model.p_value_ > SIGNIFICANCE else max(_WORTHWHILE * errors[width], floor)
    worth_it = errors[width] - errors[_STEP * width] > slack
    advice = _for_widening(errors, width) if worth_it else _against_widening(errors, width, slack)
    if rows < len(model._rows):
        advice += (
            f" That holds for a sample of {rows:,} rows; with all {len(model._rows):,}, more "
            "neurons usually gain more."
        )
    facts = {
        "n_components": width,
        "activation": name,
        **{key: getattr(model, f"{key}_") for key in ("scale", "power", "standardize", "alpha")},
        "wider_is_worth_it": worth_it,
    }
    return Description([choice, advice], facts, [_listing(errors, rows)])


def _for_widening(errors: dict[float, float], width: int) -> str:
    gain, limit = (1 - e / errors[width] for e in (errors[_STEP * width], min(errors.values())))
    return (
        f"A wider network is worth it: {_STEP * width:,} neurons should remove about {gain:.0%} of "
        f"the error, and any number of them {limit:.0%} at most."
    )


def _against_widening(errors: dict[float, float], width: int, slack: float) -> str:
    text = f"A wider network is not worth it: {_STEP * width:,} neurons would do about as well."
    narrow = int(np.ceil(width / _STEP))
    if narrow < width and errors[narrow] - errors[width] <= slack:
        text += f" So would {narrow:,}, in less time."
    return text


def _listing(errors: dict[float, float], n_rows: int) -> Listing:
    rows = [
        {"neurons": int(width) if width < np.inf else "unlimited", "error": error}
        for width, error in errors.items()
    ]
    return Listing("learning_curve", f"Error by width, if trained on {n_rows:,} rows", rows)
