"""A graph's communities in plain words."""

from typing import Any

import numpy as np

from rmtlearn._core.reporting.summary import Listing, count_of, format_p_value
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn.graph._evidence import Evidence
from rmtlearn.graph._partition import Partition

# A node that is placed more surely than this is not worth listing.
_CERTAIN = 0.99


def describe(
    partition: Partition, evidence: Evidence, n_edges: int, settings: dict[str, Any]
) -> tuple[str, list[str]]:
    """The verdict, and the reasons for it. `settings` are the estimator's parameters."""
    k = partition.count
    size = f"{count_of(len(partition.nodes), 'node')} and {count_of(n_edges, 'edge')}"
    verdict = _verdict(k, settings["n_communities"] == k, size, evidence)
    if not n_edges:
        return verdict, ["With no edges, there is nothing to group the nodes by."]
    details = [_evidence(evidence, k, settings["significance"], settings["max_communities"])]
    if k > 1:
        details.append(_pattern(partition))
    if 1 < k <= evidence.count_firm(k):
        details.append(
            f"If the graph follows the block model, about {partition.confidence.mean():.0%} of the "
            "nodes are in the right community. Real graphs follow it loosely, so expect less "
            "agreement with any labels of your own."
        )
    if k > 1 and (n_isolated := np.sum(~partition.linked)):
        details.append(
            f"{count_of(n_isolated, 'node')} with no edge could be anywhere, and went to the "
            "likeliest community."
        )
    if evidence.n_pieces > k:
        details.append(
            f"The graph is in {evidence.n_pieces:,} pieces with no link between them. Pieces too "
            "small to stand alone share a community, which does not mean that they are related."
        )
    return verdict, details


def listings(partition: Partition) -> list[Listing]:
    """The communities, and the least certain nodes."""
    return [
        Listing("communities", "Communities", _communities(partition) * (partition.count > 1)),
        Listing("least_certain", "Least certain nodes", _least_certain(partition)),
    ]


def _verdict(k: int, as_asked: bool, size: str, evidence: Evidence) -> str:
    asked = ", as asked," if as_asked else ""
    if k == 1:
        if as_asked:
            return f"One community{asked} in a graph of {size}."
        return f"No communities found in this graph of {size}."
    verdict = f"{k} communities{asked} in a graph of {size}."
    if evidence.n_detectable == 1:
        return f"{verdict} They are no more than chance would give."
    if evidence.count_firm(k) == 1:
        return f"{verdict} They may be no more than its triangles would give by chance."
    return verdict


def _evidence(evidence: Evidence, k: int, significance: float, most: int) -> str:
    p_value, n_outliers = format_p_value(evidence.p_value), len(evidence.snr)
    if evidence.n_detectable == 1:
        return (
            f"The graph looks like a random one with the same degrees: no eigenvalue is beyond the "
            f"edge of the noise ({p_value}, where {significance:g} is needed). Methods that "
            "maximize modularity would still return groups here, as they do in any random graph."
        )
    pieces = (
        f"{count_of(evidence.n_missed, 'piece')} of the graph, too sparse to show in the "
        f"eigenvalues, {'has' if evidence.n_missed == 1 else 'have'} no link to the rest, which "
        "chance would not leave"
    )
    if not n_outliers:
        return f"{pieces} ({p_value})."
    text = (
        f"{'At least ' if n_outliers >= most else ''}{count_of(n_outliers, 'eigenvalue')} "
        f"{'is' if n_outliers == 1 else 'are'} beyond the reach of a random graph with the same "
        f"degrees ({p_value}); the strongest is {abs(evidence.snr[0]):.2f} times the noise edge."
    )
    if evidence.count_doubtful(k):
        text += f" With this graph's triangles, noise reaches about {evidence.triangle_edge:.2f}."
    elif n_outliers >= k:
        text += " Some of them mark finer structure than the groups given here."
    return f"{text} {pieces}." if evidence.n_missed else text


def _pattern(partition: Partition) -> str:
    links = partition.links
    inside = np.trace(links) / links.sum()
    chance = inside - partition.modularity
    text = f"{inside:.0%} of the links lie inside communities, where chance would put {chance:.0%}."
    avoiding = np.diag(links) < links.sum(axis=1) ** 2 / links.sum()
    if avoiding.all():
        text += " These groups avoid themselves: their members link mostly to other groups."
    elif avoiding.any():
        text += " The pattern is mixed: some groups link inside, and some avoid themselves."
    return text


def _communities(partition: Partition) -> list[dict[str, object]]:
    sizes, links = np.bincount(partition.labels), partition.links
    confidence = np.bincount(partition.labels, partition.confidence) / sizes
    return [
        {
            "community": group,
            "nodes": size,
            "share_of_links_inside": links[group, group] / (links[group].sum() or np.nan),
            "mean_confidence": confidence[group],
        }
        for group, size in enumerate(sizes)
    ]


def _least_certain(partition: Partition) -> list[dict[str, object]]:
    confidence = partition.confidence
    doubtful = np.flatnonzero(partition.linked & (confidence < _CERTAIN))
    return [
        {
            "node": partition.nodes[node],
            "community": partition.labels[node],
            "confidence": confidence[node],
            "next_likeliest": np.argsort(-partition.membership[node], kind="stable")[1],
        }
        for node in doubtful[np.argsort(confidence[doubtful], kind="stable")[:MAX_LISTED]]
    ]
