"""The summary of any classifier or regressor, written from the attributes that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rmtlearn._core.assess.permutation import SMALLEST_P_VALUE
from rmtlearn._core.assess.predicted_error import residual_bound
from rmtlearn._core.reporting.summary import (
    Listing,
    Summary,
    count_of,
    format_p_value,
    format_value,
)

SIGNIFICANCE = 0.05
_MAX_LISTED_ROWS = 10
# A label is listed when another class is this many times as probable.
_SUSPECT_ODDS = 4
# A target is listed when it is missed by this many median misses: 4 Gaussian standard deviations.
_SUSPECT_MISS = 6


@dataclass(frozen=True)
class Description:
    """A method's own part of the summary: paragraphs, facts and tables."""

    details: Sequence[str]
    facts: Mapping[str, Any] = field(default_factory=dict)
    listings: Sequence[Listing] = ()


def of_classifier(model: Any, description: Description) -> Summary:
    low, high = map(_percent, model.predicted_error_interval_)
    rows = "new rows, averaged over the classes," if model._balanced else "new rows"
    rule = "the same class" if model._balanced else "the commonest class"
    verdict = (
        f"Expect about {_percent(model.predicted_error_)} of {rows} to be misclassified (95% "
        f"interval: {low} to {high}). Always answering {rule} gets "
        f"{_percent(model.trivial_error_)} wrong."
    )
    facts = {"n_classes": len(model.classes_), "classes": model.classes_}
    listings = [_class_errors(model), _suspect_labels(model)]
    return _assemble(model, verdict, [], facts, listings, description)


def of_regressor(model: Any, description: Description) -> Summary:
    error, trivial = model.predicted_error_, model.trivial_error_
    low, high = (format_value(np.sqrt(end)) for end in model.predicted_error_interval_)
    verdict = (
        f"Expect new rows to be missed by about {format_value(np.sqrt(error))} (root mean square; "
        f"95% interval: {low} to {high}). Always answering the mean misses by "
        f"{format_value(np.sqrt(trivial))}."
    )
    explained = max(1 - error / trivial, 0) if trivial else 0.0
    bound = residual_bound(model.loo_targets_ - model.loo_predictions_, 0.9)
    spread = (
        f"The model explains {_percent(explained)} of the target's variance, with a mean squared "
        f"error of {format_value(error)}. Nine predictions in ten fall within "
        f"{format_value(bound)} of the truth."
    )
    return _assemble(model, verdict, [spread], {}, [_suspect_targets(model)], description)


def _assemble(
    model: Any,
    verdict: str,
    details: list[str],
    facts: dict[str, Any],
    listings: list[Listing],
    description: Description,
) -> Summary:
    if model.p_value_ > SIGNIFICANCE:
        verdict = f"No link between the features and the target was found. {verdict}"
    shared = ("predicted_error", "predicted_error_interval", "trivial_error", "p_value")
    return Summary(
        verdict,
        details=[*details, *description.details, _evidence(model)],
        cautions=model._cautions,
        facts={
            "n_samples": model._n_samples,
            "n_features": model.n_features_in_,
            **{name: getattr(model, f"{name}_") for name in shared},
            **facts,
            **description.facts,
        },
        listings=[*listings, *description.listings],
    )


def _evidence(model: Any) -> str:
    unseen = "it" if model._n_groups is None else f"its group (one of {model._n_groups:,})"
    text = (
        f"The error comes from predicting each of {count_of(len(model.loo_rows_), 'row')} with a "
        f"model that had not seen {unseen}. It holds for new rows from the same source."
    )
    if model.p_value_ <= SMALLEST_P_VALUE:
        return f"{text} Chance does not explain the fit (p ≤ {SMALLEST_P_VALUE})."
    if np.isnan(model.p_value_):
        return text
    return (
        f"{text} Shuffled targets are fitted as well {_percent(model.p_value_)} of the time "
        f"({format_p_value(model.p_value_)})."
    )


def _class_errors(model: Any) -> Listing:
    """The classes, hardest first."""
    rows = []
    for name in model.classes_:
        guesses = model.loo_predictions_[model.loo_targets_ == name]
        mistaken, counts = np.unique(guesses[guesses != name], return_counts=True)
        rows.append(
            {
                "class": name,
                "rows": len(guesses),
                "wrong": int(counts.sum()),
                "most_often_taken_for": mistaken[counts.argmax()] if len(counts) else None,
            }
        )
    rows.sort(key=lambda row: -row["wrong"] / max(row["rows"], 1))
    which = "each class" if len(rows) <= _MAX_LISTED_ROWS else "the hardest classes"
    return Listing("class_errors", f"Mistakes on {which}", rows[:_MAX_LISTED_ROWS])


def _suspect_labels(model: Any) -> Listing:
    probabilities = model.loo_probabilities_
    own = probabilities[model.loo_targets_[:, None] == model.classes_]
    best = probabilities.max(axis=1)
    has_signal = model.p_value_ <= SIGNIFICANCE
    suspects = np.flatnonzero(has_signal & (best > _SUSPECT_ODDS * own) & (best > 0.5))
    rows = [
        {
            "row": model.loo_rows_[row],
            "label": model.loo_targets_[row],
            "looks_like": model.loo_predictions_[row],
            "probability": best[row],
        }
        for row in suspects[np.argsort(-best[suspects])][:_MAX_LISTED_ROWS]
    ]
    return Listing("suspect_rows", _title("label", len(suspects)), rows)


def _suspect_targets(model: Any) -> Listing:
    misses = np.abs(model.loo_targets_ - model.loo_predictions_)
    misses = misses.reshape(len(misses), -1).max(axis=1)
    suspects = np.flatnonzero(misses > _SUSPECT_MISS * np.median(misses))
    rows = [
        {
            "row": model.loo_rows_[row],
            "target": model.loo_targets_[row],
            "predicted": model.loo_predictions_[row],
        }
        for row in suspects[np.argsort(-misses[suspects])][:_MAX_LISTED_ROWS]
    ]
    return Listing("suspect_rows", _title("target", len(suspects)), rows)


def _title(noun: str, count: int) -> str:
    shown = f" (the worst {_MAX_LISTED_ROWS} of {count:,})" if count > _MAX_LISTED_ROWS else ""
    return f"Rows whose {noun} looks wrong{shown}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"
