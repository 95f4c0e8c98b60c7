"""Compare groups that were found with labels that the fit never saw."""

from typing import TYPE_CHECKING

from rmtlearn import Summary
from rmtlearn.cli._output import with_findings

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array


def compared_with_labels(summary: Summary, found: "Array", known: "Array | None") -> Summary:
    """Add the agreement of `found` with `known`, in which None marks a row with no label."""
    from sklearn.metrics import adjusted_mutual_info_score

    from rmtlearn._core.linalg.partitions import matched_accuracy

    if known is None:
        return summary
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
