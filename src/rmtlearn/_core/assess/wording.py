"""The summary of any classifier or regressor, written from the attributes that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rmtlearn._core.assess.conformal import residual_bound
from rmtlearn._core.assess.left_out import Assessment
from rmtlearn._core.assess.permutation import SIGNIFICANCE, SMALLEST_P_VALUE
from rmtlearn._core.assess.replicates import Bunches
from rmtlearn._core.reporting.summary import (
    Listing,
    Summary,
    count_of,
    format_p_value,
    format_value,
)
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array

# A label is listed when another class is this many times as probable.
_SUSPECT_ODDS = 4
# A target is listed when it is missed by this many median misses: 4 Gaussian standard deviations.
_SUSPECT_MISS = 6
# Classes are uneven if the largest is this many times the smallest.
_UNEVEN = 2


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
    if not len(model.loo_rows_):
        verdict = "Every row has a class, but there are too few labels to say how many are wrong."
        return _assemble(model, verdict, [], facts, [], description)
    own = model.loo_targets_[:, None] == model.classes_
    sizes, right = own.sum(axis=0), model.loo_predictions_ == model.loo_targets_
    recalls, auc = own[right].sum(axis=0) / np.where(sizes > 0, sizes, np.nan), _auc(model, own)
    facts |= {"recall": dict(zip(model.classes_.tolist(), recalls, strict=True)), "auc": auc}
    is_uneven = sizes.max() > _UNEVEN * sizes[sizes > 0].min() and not np.isnan(auc)
    details = [_of_uneven_classes(model, sizes, recalls, auc)] if is_uneven else []
    listings = [_class_errors(model, recalls), _suspect_labels(model, own, recalls)]
    return _assemble(model, verdict, details, facts, listings, description)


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


def of_replicates(bunches: Bunches, together: Assessment, is_classifier: bool) -> str:
    n_bunches = count_of(bunches.n_bunches, "tight bunch", "tight bunches")
    found = f"{bunches.n_rows:,} rows lie in {n_bunches}, as replicates or near duplicates do."
    if bunches.are_copies:
        found = f"Found {count_of(bunches.n_rows - bunches.n_bunches, 'duplicate row')}."
    link = ", and no link to the target is found" if together.p_value > SIGNIFICANCE else ""
    return (
        f"{found} A row that is left out is still seen through the others, which flatters the "
        f"predicted error. With them left out together, the error is "
        f"{_error_in_words(together.error, is_classifier)}{link}. Expect that for rows from new "
        "subjects, and name each row's subject with `groups`."
    )


def _error_in_words(error: float, is_classifier: bool) -> str:
    if is_classifier:
        return _percent(error)
    return f"{format_value(np.sqrt(error))} (mean squared error {format_value(error)})"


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
    if (other := model._error_without_replicates) is not None:
        verdict += (
            " That holds only for more replicates of the same rows; for new subjects, expect "
            f"{_error_in_words(other, model._is_classifier)}."
        )
        facts = facts | {"error_without_replicates": other}
    evidence = [_evidence(model)] if len(model.loo_rows_) else []
    shared = ("predicted_error", "predicted_error_interval", "trivial_error", "p_value")
    return Summary(
        verdict,
        details=[*details, *_encoding(model), *description.details, *evidence],
        cautions=model._cautions,
        facts={
            "n_samples": len(model._rows),
            "n_features": model.n_features_in_,
            **{name: getattr(model, f"{name}_") for name in shared},
            **facts,
            **description.facts,
        },
        listings=[*listings, *description.listings],
    )


def _encoding(model: Any) -> list[str]:
    encode, sentences = model._predictor.encode, []
    if encode.categories:
        sentences.append(
            f"{count_of(len(encode.categories), 'column')} of categories became an indicator for "
            "each level that has two rows or more."
        )
    if len(encode.gap_columns):
        sentences.append(
            "Empty cells took their column's median, and which cells were empty was used too."
        )
    return [" ".join(sentences)] if sentences else []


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


def _auc(model: Any, own: Array) -> float:
    """The mean over the classes of the area under each one's ROC curve against the rest."""
    areas = []
    for scores, is_own in zip(model.loo_probabilities_.T, own.T, strict=True):
        if is_own.any() and len(others := np.sort(scores[~is_own])):
            beaten = [others.searchsorted(scores[is_own], side) for side in ("left", "right")]
            areas.append(np.mean(beaten) / len(others))
    return float(np.mean(areas)) if areas else np.nan


def _of_uneven_classes(model: Any, sizes: Array, recalls: Array, auc: float) -> str:
    rare = np.flatnonzero(_UNEVEN * sizes < sizes.max())
    worst = rare[np.nanargmin(recalls[rare])]
    text = (
        f"The classes are uneven, so one error rate hides how the small ones fare. Class "
        f"{model.classes_.tolist()[worst]!r} has {count_of(sizes[worst], 'row')}, and "
        f"{_percent(recalls[worst])} of them were recognized (its recall). The AUC is {auc:.2f}."
    )
    if model._balanced:
        return text
    return f"{text} If small classes matter as much as large ones, use `balanced` (--balanced)."


def _class_errors(model: Any, recalls: Array) -> Listing:
    """The classes, hardest first."""
    rows = []
    for name, recall in zip(model.classes_, recalls, strict=True):
        guesses = model.loo_predictions_[model.loo_targets_ == name]
        mistaken, counts = np.unique(guesses[guesses != name], return_counts=True)
        rows.append(
            {
                "class": name,
                "rows": len(guesses),
                "wrong": int(counts.sum()),
                "recall": recall,
                "most_often_taken_for": mistaken[counts.argmax()] if len(counts) else None,
            }
        )
    rows.sort(key=lambda row: -row["wrong"] / max(row["rows"], 1))
    which = "each class" if len(rows) <= MAX_LISTED else "the hardest classes"
    return Listing("class_errors", f"Mistakes on {which}", rows[:MAX_LISTED])


def _suspect_labels(model: Any, own: Array, recalls: Array) -> Listing:
    """A label is not doubted for being rare, nor if the model misses most rows of its class."""
    probabilities = model.loo_probabilities_
    best = probabilities.max(axis=1)
    likelihoods = probabilities / (1 if model._balanced else np.maximum(own.sum(axis=0), 1))
    doubted = (model.p_value_ <= SIGNIFICANCE) & (best > 0.5) & (recalls[own.argmax(axis=1)] >= 0.5)
    for support in (probabilities, likelihoods):
        doubted &= support.max(axis=1) > _SUSPECT_ODDS * support[own]
    suspects = np.flatnonzero(doubted)
    rows = [
        {
            "row": model.loo_rows_[row],
            "label": model.loo_targets_[row],
            "looks_like": model.loo_predictions_[row],
            "probability": best[row],
        }
        for row in suspects[np.argsort(-best[suspects])][:MAX_LISTED]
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
        for row in suspects[np.argsort(-misses[suspects])][:MAX_LISTED]
    ]
    return Listing("suspect_rows", _title("target", len(suspects)), rows)


def _title(noun: str, count: int) -> str:
    shown = f" (the worst {MAX_LISTED} of {count:,})" if count > MAX_LISTED else ""
    return f"Rows whose {noun} looks wrong{shown}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"
