"""A fitted `CommunityDetection` in plain words."""

from typing import TYPE_CHECKING

import numpy as np

from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_p_value
from rmtlearn._core.typing import Array

if TYPE_CHECKING:
    from rmtlearn.graph._communities import CommunityDetection

_N_UNCERTAIN = 10
# A node that is placed more surely than this is not worth listing.
_CERTAIN = 0.99


def summarize(model: "CommunityDetection") -> Summary:
    """The verdict, the evidence for it, the communities and the least certain nodes."""
    found = model.n_communities_ > 1
    details = [_evidence(model), *([_pattern(model)] if found else [])]
    if found and model.n_communities_ <= model.n_detectable_:
        details.append(_certainty(model))
    if (n_isolated := np.sum(~model._linked)) and found:
        details.append(
            f"{count_of(n_isolated, 'node')} with no edge could be anywhere, and went to the "
            "likeliest community."
        )
    if model._n_pieces > model.n_communities_:
        details.append(
            f"The graph is in {model._n_pieces:,} pieces with no link between them. Pieces too "
            "small to stand alone share a community, which does not mean that they are related."
        )
    if model.degree_exponent_ is not None:
        details.append(f"The matrix L_α was used with α = {model.degree_exponent_:.2f}.")
    facts = {
        "n_nodes": len(model.nodes_),
        "n_edges": model.n_edges_,
        "n_communities": model.n_communities_,
        "n_detectable": model.n_detectable_,
        "p_value": model.p_value_,
        "snr": model.snr_,
        "predicted_overlap": model.predicted_overlap_,
        "modularity": model.modularity_,
        "method": model.method,
        "degree_exponent": model.degree_exponent_,
    }
    listings = [
        Listing("communities", "Communities", _communities(model) if found else []),
        Listing("least_certain", "Least certain nodes", _least_certain(model)),
    ]
    return Summary(_verdict(model), [*details, *model._notes], model._cautions, facts, listings)


def _verdict(model: "CommunityDetection") -> str:
    size = f"{count_of(len(model.nodes_), 'node')} and {count_of(model.n_edges_, 'edge')}"
    if model.n_communities_ == 1:
        if model.n_communities == 1:
            return f"One community, as asked, in a graph of {size}."
        return f"No communities found in this graph of {size}."
    asked = ", as asked," if model.n_communities == model.n_communities_ else ""
    doubt = "" if len(model.snr_) else " They are no more than chance would give."
    return f"{model.n_communities_} communities{asked} in a graph of {size}.{doubt}"


def _evidence(model: "CommunityDetection") -> str:
    if not model.n_edges_:
        return "With no edges, there is nothing to group the nodes by."
    p_value = format_p_value(model.p_value_)
    if not len(model.snr_):
        return (
            f"The graph looks like a random one with the same degrees: no eigenvalue is beyond the "
            f"edge of the noise ({p_value}, where {model.significance:g} is needed). Methods that "
            "maximize modularity would still return groups here, as they do in any random graph."
        )
    n_outliers = len(model.snr_)
    capped = model.n_detectable_ > model.max_communities
    text = (
        f"{'At least ' if capped else ''}{count_of(n_outliers, 'eigenvalue')} "
        f"{'is' if n_outliers == 1 else 'are'} beyond the reach of a random graph with the same "
        f"degrees ({p_value}); the strongest is {abs(model.snr_[0]):.2f} times the noise edge."
    )
    if model.n_detectable_ > model.n_communities_:
        text += " Some of them mark finer structure than the groups given here."
    return text


def _pattern(model: "CommunityDetection") -> str:
    inside = np.trace(model._links) / model._links.sum()
    chance = inside - model.modularity_
    text = f"{inside:.0%} of the links lie inside communities, where chance would put {chance:.0%}."
    volumes = model._links.sum(axis=1)
    avoiding = np.diag(model._links) < volumes**2 / volumes.sum()
    if avoiding.all():
        text += " These groups avoid themselves: their members link mostly to other groups."
    elif avoiding.any():
        text += " The pattern is mixed: some groups link inside, and some avoid themselves."
    return text


def _certainty(model: "CommunityDetection") -> str:
    return (
        f"If the graph follows the block model, about {model.confidence_.mean():.0%} of the nodes "
        "are in the right community. Real graphs follow it loosely, so expect less agreement with "
        "any labels of your own."
    )


def _communities(model: "CommunityDetection") -> list[dict[str, object]]:
    sizes = np.bincount(model.labels_)
    confidence = np.bincount(model.labels_, model.confidence_) / sizes
    volumes = model._links.sum(axis=1)
    return [
        {
            "community": group,
            "nodes": size,
            "share_of_links_inside": model._links[group, group] / (volumes[group] or np.nan),
            "mean_confidence": confidence[group],
        }
        for group, size in enumerate(sizes)
    ]


def _least_certain(model: "CommunityDetection") -> list[dict[str, object]]:
    doubtful: Array = np.flatnonzero(model._linked & (model.confidence_ < _CERTAIN))
    doubtful = doubtful[np.argsort(model.confidence_[doubtful], kind="stable")[:_N_UNCERTAIN]]
    return [
        {
            "node": model.nodes_[node],
            "community": model.labels_[node],
            "confidence": model.confidence_[node],
            "next_likeliest": np.argsort(-model.membership_[node], kind="stable")[1],
        }
        for node in doubtful
    ]
