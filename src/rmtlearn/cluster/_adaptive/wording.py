"""A fitted adaptive clustering, in words."""

from typing import Any

import numpy as np

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_p_value
from rmtlearn.cluster._cut import UNSTABLE

_SIGNALS = {
    "distance": "where they lie",
    "mean": "their means",
    "spread": "their spread",
    "shape": "the shape of their covariance",
}
_STABLE = 0.9


def summarize(model: Any) -> Summary:
    """The summary of a fitted `AdaptiveSpectralClustering`."""
    sizes = np.bincount(model.labels_)
    return Summary(
        verdict=_verdict(model),
        details=[text for text in (_test(model), _choice(model), *_limits(model)) if text],
        cautions=model._cautions,
        facts={
            "n_samples": len(model.labels_),
            "n_features": model.n_features_in_,
            "n_clusters": model.n_clusters_,
            "p_value": model.p_value_,
            "stability": model.stability_,
            "signals": model.signals_,
            "cluster_sizes": sizes,
        },
        listings=[_clusters(model, sizes), _candidates(model)],
    )


def _verdict(model: Any) -> str:
    rows = count_of(len(model.labels_), "row")
    if model.n_clusters_ == 1:
        asked = "as asked" if model.n_clusters == 1 else "with no evidence of groups"
        return f"One cluster of {rows}, {asked}."
    differences = " and ".join(_SIGNALS[signal] for signal in model.signals_)
    if model.p_value_ > model.significance:
        trust = "They may be no more than slices of one cloud."
    elif model.stability_ < UNSTABLE:
        trust = "The data have structure, but this split of it is unstable."
    else:
        trust = f"The split is {'stable' if model.stability_ >= _STABLE else 'fairly stable'}."
    return f"{model.n_clusters_} clusters in {rows}, which differ in {differences}. {trust}"


def _test(model: Any) -> str:
    p_value = format_p_value(model.p_value_)
    if model.p_value_ > model.significance:
        return (
            "The rows cannot be told from one Gaussian cloud with the same covariance "
            f"({p_value}). Groups that are weak, or few rows, can escape this test."
        )
    if model.n_clusters_ == 1 and model.n_clusters == "auto":
        return f"The rows are not Gaussian ({p_value}), but no split describes them any better."
    return (
        f"The rows are not one Gaussian cloud ({p_value}). Clusters cause that, but so can a "
        "curved or skewed cloud: look at the picture."
    )


def _choice(model: Any) -> str:
    if model.n_clusters_ == 1:
        return ""
    if model.n_clusters != "auto":
        return "The number of clusters was given, not found."
    others = [str(k) for k in list(model.candidates_)[1:3]]
    rivals = f"; next come {' and '.join(others)}" if others else ""
    return (
        f"{model.n_clusters_} is the number of clusters with most evidence{rivals}. Real data "
        "often hold groups within groups, so try the others too."
    )


def _limits(model: Any) -> list[str]:
    limits = []
    if model.n_clusters_ > 1:
        limits.append(
            f"Other starts put {model.stability_:.0%} of the rows in the same clusters. This "
            "stability is not an accuracy: the clusters may not be the classes you have in mind."
        )
    if len(model.sample_indices_) < len(model.labels_):
        limits.append(
            f"The fit used a sample of {len(model.sample_indices_):,} rows; the others joined the "
            "nearest cluster."
        )
    return limits


def _clusters(model: Any, sizes: Any) -> Listing:
    names = feature_names(model)
    rows = [
        {
            "cluster": cluster,
            "size": sizes[cluster],
            "spread": round(model._spreads[cluster], 2),
            "features": [f"{names[i]} ({effects[i]:+.1f})" for i in model.markers_[cluster]],
        }
        for cluster, effects in enumerate(model.feature_effects_)
    ]
    title = "Clusters, and the features that most set each apart (in standard deviations)"
    return Listing("clusters", title, rows if model.n_clusters_ > 1 else [])


def _candidates(model: Any) -> Listing:
    rows = [{"n_clusters": k, "evidence": evidence} for k, evidence in model.candidates_.items()]
    return Listing("candidates", "Plausible numbers of clusters", rows)
