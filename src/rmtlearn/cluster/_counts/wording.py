"""Clusters of cells in plain words."""

import numpy as np

from rmtlearn._core.reporting.summary import Listing, count_of, format_p_value
from rmtlearn._core.typing import Array

_LISTED_MARKERS = 5


def describe_clusters(
    sizes: Array, n_separated: int, n_components: int, p_value: float
) -> list[str]:
    """The verdict, and then the paragraphs that explain it."""
    test, components = format_p_value(p_value), count_of(n_components, "component")
    if not n_components:
        found = f"The counts vary no more than independent genes would ({test})."
    elif n_separated == 1:
        found = f"The cells vary along {components} ({test}), but with no gap between them."
    else:
        found = f"The cells vary along {components} ({test}), in {n_separated} separated groups."
    if len(sizes) == 1:
        return [f"One cluster. {found}"]
    verdict = f"{len(sizes)} clusters, of {sizes.min():,} to {sizes.max():,} cells. {found}"
    if n_separated == 1:
        return [verdict]
    return [
        verdict,
        "Two groups are separated if the cells between them are clearly fewer than at the center "
        "of either. That shows a gap, and not its cause: a group may be a state of one cell type, "
        "doublets, damaged cells or a batch. Ask for fewer clusters to join the closest.",
    ]


def describe_markers(markers: list[Array], false_discovery_rate: float) -> list[str]:
    """Say what a marker is, if there are clusters to mark."""
    if len(markers) == 1:
        return []
    return [
        "A marker is higher in its cluster than in the other cells, at a false discovery rate of "
        f"{100 * false_discovery_rate:g}%. Each gene was tested on clusters redrawn without it. "
        "The test is over cells: it does not show that other donors or samples would agree."
    ]


def list_clusters(labels: Array, depths: Array, markers: list[Array]) -> Listing:
    """Tabulate the clusters, given the names of each one's markers."""
    rows = [
        {
            "cluster": label,
            "size": np.sum(labels == label),
            "median_depth": np.median(depths[labels == label]),
            "n_markers": len(own),
            "markers": own[:_LISTED_MARKERS],
        }
        for label, own in enumerate(markers)
    ]
    return Listing("clusters", "Clusters", rows if len(rows) > 1 else [])
