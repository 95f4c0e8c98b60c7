"""The error on new rows whose targets are known, set against the one that was predicted."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rmtlearn import Summary
from rmtlearn._core.reporting.summary import list_of
from rmtlearn.cli._output import with_findings

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array


def scored(summary: Summary, truth: "Array", predicted: "Array") -> Summary:
    """Add the error measured. If it refutes the predicted one, that is the verdict."""
    import numpy as np
    import pandas as pd

    from rmtlearn._core.assess.predicted_error import mean_loss_interval, rate_interval

    if not (given := pd.notna(truth)).any():
        return summary
    truth, predicted, n = truth[given], predicted[given], int(given.sum())
    if truth.dtype.kind == "f":
        losses = (truth - predicted) ** 2
        error = float(losses.mean())
        least = mean_loss_interval(error, losses)[0] if n > 1 else 0
        text = f"The {n:,} that have a target there were missed by about {error**0.5:.3g}."
    else:
        classes = np.array(summary.facts["classes"]).astype(str)
        if not (is_known := np.isin(truth, classes)).all():
            strangers = list_of(np.unique(truth[~is_known]))
            doubt = f"The new labels include {strangers}; the model knows only {list_of(classes)}."
            summary = replace(summary, cautions=[doubt, *summary.cautions])
        if not is_known.any():
            return summary
        wrong = predicted.astype(str) != truth
        error = float(wrong.mean())
        least = rate_interval(error, wrong, np.full(n, 1 / n))[0]
        text = f"Of the {n:,} that have a label there, {error:.1%} were misclassified."
    promised = summary.facts.get("predicted_error_interval")
    if promised is not None and least > promised[1]:
        doubt = (
            "The measured error is clearly above the predicted one. The new rows, their targets or "
            "their mix differ from the fitted ones; fit again with some of them."
        )
        summary = replace(
            summary,
            verdict=f"The predicted error did not hold for the new rows. {text}",
            details=[f"From the fit: {summary.verdict}", *summary.details],
            cautions=[doubt, *summary.cautions],
        )
        return with_findings(summary, measured_error=error)
    return with_findings(summary, text, measured_error=error)
