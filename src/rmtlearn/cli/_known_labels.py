"""Compare groups that were found with labels that the fit never saw."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rmtlearn import Summary
from rmtlearn._core.reporting.summary import Listing
from rmtlearn._core.sizes import ENOUGH_ROWS, MAX_LISTED
from rmtlearn.cli._output import with_findings

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array

# Clusters follow a column if the association is this strong, and significant at this level.
_FOLLOWS, _SIGNIFICANCE = 0.2, 0.01
# A column of more distinct numbers than this is compared by its quartiles.
_MAX_CODES = 20


def compared_with_labels(summary: Summary, found: "Array", known: "Array | None") -> Summary:
    """Add the agreement of `found` with `known`, in which None marks a row with no label."""
    if known is None:
        return summary

    from sklearn.metrics import adjusted_mutual_info_score

    from rmtlearn._core.linalg.partitions import matched_accuracy

    labeled = [row for row, label in enumerate(known) if label is not None]
    if not labeled:
        return with_findings(summary, "No row has a known label to compare the result with.")
    known, found = known[labeled].astype(str), found[labeled]
    agreement = matched_accuracy(known, found)
    information = adjusted_mutual_info_score(known, found)
    return with_findings(
        summary,
        f"The result agrees with {agreement:.0%} of the {len(known):,} known labels, which were "
        f"not used to fit (adjusted mutual information {information:.2f}: 0 is chance, 1 exact).",
        label_agreement=agreement,
        adjusted_mutual_information=information,
    )


def compared_with_annotations(
    summary: Summary, found: "Array", annotations: Mapping[str, "Array"]
) -> Summary:
    """Say which of the columns that were not clustered, such as a batch, the clusters follow."""
    measured = {name: _association(found, values) for name, values in annotations.items()}
    usable = {name: figures for name, figures in measured.items() if figures}
    rows: list[dict[str, Any]] = [
        {
            "column": name,
            "association": round(strength, 2),
            "followed": strength >= _FOLLOWS and p_value * len(usable) <= _SIGNIFICANCE,
        }
        for name, (strength, p_value) in sorted(usable.items(), key=lambda item: -item[1][0])
    ]
    if not rows:
        return summary
    followed = [row for row in rows if row["followed"]]
    named = ", ".join(
        f"{row['column']} ({row['association']:.2f})" for row in followed[:MAX_LISTED]
    )
    text = (
        f"The clusters follow {named}, which the fit did not use. If that is a batch, a site or a "
        "date, they may show how the data were collected and nothing else."
        if followed
        else "The clusters follow none of the columns that were left out of the fit."
    )
    title = (
        "Columns left out of the fit (0 is chance; at 1, the column or the cluster fixes the other)"
    )
    return replace(
        summary,
        details=[text, *summary.details],
        facts={**summary.facts, "follows": [row["column"] for row in followed]},
        listings=[*summary.listings, Listing("annotations", title, rows[:MAX_LISTED])],
    )


def _association(found: "Array", values: "Array") -> tuple[float, float] | None:
    """The adjusted mutual information, over the smaller entropy, and a p-value of independence.

    There is none for a column that is constant or names nearly every row, or for one cluster.
    """
    import numpy as np
    import pandas as pd
    from scipy.stats import chi2_contingency
    from sklearn.metrics.cluster import adjusted_mutual_info_score, contingency_matrix

    from rmtlearn._core.data.blocks import sample_rows

    rows = np.flatnonzero(pd.notna(values))
    rows = rows[sample_rows(len(rows), ENOUGH_ROWS, np.random.default_rng(0))]
    found, (codes, levels) = found[rows], pd.factorize(values[rows])
    if values.dtype.kind == "f" and len(levels) > min(_MAX_CODES, len(rows) // 2):
        codes = (4 * pd.Series(values[rows]).rank(pct=True, method="max")).to_numpy()
        codes = np.ceil(codes).astype(int)
    if len(set(found)) < 2 or not 2 <= len(set(codes)) <= len(rows) // 2:
        return None
    strength = adjusted_mutual_info_score(codes, found, average_method="min")
    return max(float(strength), 0.0), float(
        chi2_contingency(contingency_matrix(codes, found)).pvalue
    )
