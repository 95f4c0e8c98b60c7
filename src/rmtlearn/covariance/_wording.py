"""The part of a summary that all covariance estimators share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_value
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array
from rmtlearn.covariance._base import CovarianceEstimator

_LISTED_DIRECTIONS = 5


def covariance_summary(
    model: CovarianceEstimator,
    *,
    details: Sequence[str],
    facts: Mapping[str, Any],
    listings: Sequence[Listing] = (),
) -> Summary:
    """Describe the spectrum before and after, then add what is the estimator's own."""
    before, after = model.sample_eigenvalues_, model.eigenvalues_
    condition = after.max() / after.min()
    verdict = (
        f"The covariance of {count_of(model.n_features_in_, 'column')} was estimated from "
        f"{count_of(model._n_samples, 'row')}, and can be inverted."
    )
    spread = (
        f"With the columns scaled, its strongest direction has {format_value(condition)} times the "
        "variance of its weakest."
    )
    if before.min() == 0:
        unseen = count_of(int(np.sum(before == 0)), "direction")
        verdict += f" The sample covariance cannot: it sees no variance at all in {unseen}."
    elif not np.allclose(before / after, 1):
        spread += f" Before shrinkage, that was {format_value(before[0] / before[-1])}."
    details = [spread, *details]
    if model._n_constant:
        constant = count_of(model._n_constant, "column is", "columns are")
        details.append(f"{constant} constant, and got a small variance so that the inverse exists.")
    if model._n_missing:
        details.append(describe_missing(model._n_missing))
    if model.n_effective_samples_ < model._n_samples:
        details.append(f"The rows count as {model.n_effective_samples_:,.0f} independent ones.")
    shape = {"n_samples": model._n_samples, "n_features": model.n_features_in_}
    shape |= {"n_effective_samples": model.n_effective_samples_, "n_missing": model._n_missing}
    return Summary(
        verdict,
        details,
        model._cautions,
        {**shape, **facts, "condition_number": condition},
        [_directions(before, after), *listings],
    )


def describe_missing(n_missing: int) -> str:
    """Say how the empty cells were treated."""
    return (
        f"{count_of(n_missing, 'empty cell was', 'empty cells were')} inferred from the rest of "
        "their rows, with the noise that such a guess leaves, so no variance is understated. This "
        "assumes that a column's relations were the same while it was missing."
    )


def farthest_rows(key: str, title: str, flagged: Array, distances: Array, **more: Array) -> Listing:
    """List the flagged rows, farthest first, with their distances and any other columns."""
    rows = np.flatnonzero(flagged)
    rows = rows[np.argsort(-distances[rows], kind="stable")]
    if len(rows) > MAX_LISTED:
        title += f" (the farthest {MAX_LISTED} of {len(rows):,})"
    columns = {"row": np.arange(len(distances)), "distance": distances, **more}
    listed = [{name: values[row] for name, values in columns.items()} for row in rows[:MAX_LISTED]]
    return Listing(key, title, listed)


def _directions(before: Array, after: Array) -> Listing:
    ranks = sorted({*range(min(_LISTED_DIRECTIONS, len(after))), len(after) - 1})
    return Listing(
        "directions",
        "Variance of the scaled columns in the strongest directions, and in the weakest",
        [
            {
                "direction": rank + 1,
                "sample": before[rank],
                "estimate": after[rank],
                "percent_of_total": 100 * after[rank] / after.sum(),
            }
            for rank in ranks
        ],
    )
