"""The blend's own part of the summary."""

import numpy as np

from rmtlearn._core.assess.wording import Description
from rmtlearn._core.reporting.summary import Listing, format_value
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array
from rmtlearn.ensemble._stack import Findings, Part


def describe(found: Findings, names: Array, *, has_link: bool) -> Description:
    kernel, leader = found.kernel, found.parts[0]
    if len(found.parts) == 1:
        opening = f"Of {found.n_tried} models tried, one took all the weight: {leader.words}."
    else:
        opening = (
            f"The model blends {len(found.parts)} of {found.n_tried} that were tried. The most "
            f"weight, {leader.weight:.0%}, goes to {leader.words}."
        )
    opening += (
        f' The leading kernel is "{kernel.name}" (gamma {format_value(kernel.gamma)}, ridge '
        f"{format_value(kernel.alpha)})."
    )
    if found.n_landmarks:
        opening += f" To save time, rows are compared with {found.n_landmarks:,} landmarks only."
    columns = _columns(found, names) if has_link else []
    details = [opening, *(_on_columns(found.explainer, columns) if has_link else [])]
    listings = [
        Listing("members", "Members of the blend", [_member(part) for part in found.parts]),
        Listing("important_columns", "Columns that matter", columns),
    ]
    facts = {"kernel": kernel.name, "gamma": kernel.gamma, "alpha": kernel.alpha}
    return Description(details, facts, listings)


def _member(part: Part) -> dict[str, object]:
    return {"member": part.name, "weight": part.weight, "unexplained_alone": part.loss}


def _columns(found: Findings, names: Array) -> list[dict[str, object]]:
    rises, errors = found.importances.rises, found.importances.standard_errors
    return [
        {"column": names[at], "importance": rises[at], "standard_error": errors[at]}
        for at in np.argsort(-rises, kind="stable")[:MAX_LISTED]
        if rises[at] > errors[at]
    ]


def _on_columns(explainer: Part | None, columns: list[dict[str, object]]) -> list[str]:
    if explainer is None:
        return ["There are too few rows to tell which columns matter."]
    if not columns:
        return ["No single column stands out: shuffling any one hardly harms the predictions."]
    return [
        "A column's importance is the share of the target's variance that is lost when the column "
        f'is shuffled in left-out rows, under the "{explainer.name}" member. Trust one that is '
        "well over twice its standard error. Columns that say the same thing can stand in for "
        "each other, so a low importance does not prove that a column is unrelated."
    ]
