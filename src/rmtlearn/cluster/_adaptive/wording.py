"""A fitted adaptive clustering, in words."""

from typing import Any

import numpy as np

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_p_value
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn.cluster._cut import UNSTABLE
from rmtlearn.cluster._gaps import gap_threshold
from rmtlearn.cluster._tree import splits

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
        details=[
            text for text in (_gaps(model), _test(model), _choice(model), *_limits(model)) if text
        ],
        cautions=model._cautions,
        facts={
            "n_samples": len(model.labels_),
            "n_features": model.n_features_in_,
            "n_clusters": model.n_clusters_,
            "n_separated": model.n_separated_,
            "p_value": model.p_value_,
            "stability": model.stability_,
            "signals": model.signals_,
            "cluster_sizes": sizes,
        },
        listings=[_clusters(model, sizes), _pairs(model), _splits(model), _candidates(model)],
    )


def _verdict(model: Any) -> str:
    rows = count_of(len(model.labels_), "row")
    if model.n_clusters_ == 1:
        asked = "as asked" if model.n_clusters == 1 else "with no evidence of groups"
        return f"One cluster of {rows}, {asked}."
    differences = " and ".join(_SIGNALS[signal] for signal in model.signals_)
    if model.n_separated_ == model.n_clusters_:
        kind = "They are separated groups, with gaps between them."
    elif model.n_separated_ == 1:
        kind = "They are parts of one cloud, with no gap between them that these rows can show."
    else:
        kind = (
            f"They form {model.n_separated_} separated groups; within a group they are parts of "
            "one cloud, with no gap between them."
        )
    found = f"{model.n_clusters_} clusters in {rows}, which differ in {differences}. {kind}"
    if model.n_separated_ == 1 and model.p_value_ > model.significance:
        return f"{found} They may be no more than slices of it."
    if model.stability_ < UNSTABLE:
        return f"{found} This split is unstable."
    return f"{found} The split is {'stable' if model.stability_ >= _STABLE else 'fairly stable'}."


def _gaps(model: Any) -> str:
    if model.n_clusters_ == 1:
        return ""
    rule = (
        "A gap is a clear dip in the density of rows between two clusters, of at least "
        f"{gap_threshold(model.significance):.1f} standard errors. A single-peaked cloud has none."
    )
    if model.n_separated_ == model.n_clusters_:
        return rule
    return (
        f"{rule} Clusters with no gap may still be real classes that overlap, or that have too few "
        "rows to show one, but the border between them is uncertain."
    )


def _test(model: Any) -> str:
    p_value = format_p_value(model.p_value_)
    if model.p_value_ <= model.significance:
        if model.n_clusters_ == 1 and model.n_clusters == "auto":
            return (
                f"The rows are not Gaussian ({p_value}), but no gap divides them, and a skewed, "
                "heavy-tailed or evenly spread cloud would explain that."
            )
        return f"The rows are not one Gaussian cloud ({p_value})."
    if model.n_separated_ > 1:
        return (
            f'The test of "one Gaussian cloud" does not see these groups ({p_value}); it can miss '
            "small ones."
        )
    return (
        "The rows cannot be told from one Gaussian cloud with the same covariance "
        f"({p_value}). Groups that are weak, or few rows, can escape this test."
    )


def _choice(model: Any) -> str:
    if model.n_clusters_ == 1:
        return ""
    if model.n_clusters != "auto":
        return "The number of clusters was given, not found."
    others = [str(k) for k in list(model.candidates_)[1:3]]
    rivals = f"; next come {' and '.join(others)}" if others else ""
    return (
        f"{model.n_clusters_} is the number of clusters that the evidence supports best{rivals}. "
        "Real data often hold groups within groups: the tree of splits gives the other levels."
    )


def _limits(model: Any) -> list[str]:
    limits = []
    if count := len(model._outsized):
        names = ", ".join(map(str, feature_names(model)[model._outsized[:MAX_LISTED]]))
        more = f" and {count - MAX_LISTED:,} more" * (count > MAX_LISTED)
        limits.append(f"Far more variable than the other columns: {names}{more}.")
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
            "group": model.separated_groups_[cluster],
            "spread": round(model._spreads[cluster], 2),
            "features": [f"{names[i]} ({effects[i]:+.1f})" for i in model.markers_[cluster]],
        }
        for cluster, effects in enumerate(model.feature_effects_)
    ]
    title = "Clusters, and the features that most set each apart (in standard deviations)"
    return Listing("clusters", title, rows if model.n_clusters_ > 1 else [])


def _pairs(model: Any) -> Listing:
    groups = model.separated_groups_
    rows = [
        {
            "clusters": pair,
            "gap": round(model.gaps_[pair], 1),
            "separated": groups[pair[0]] != groups[pair[1]],
        }
        for pair in list(model.gap_positions_)[:MAX_LISTED]
    ]
    return Listing("gaps", "The weakest gaps between close clusters (in standard errors)", rows)


def _splits(model: Any) -> Listing:
    shown = model.tree_[: min(model.n_clusters_ + 2, MAX_LISTED + 1)]
    rows = [
        {"n_clusters": count, "rows_split": sum(sizes), "into": sizes}
        for count, sizes in enumerate(splits(shown, np.bincount(model.leaves_)), start=2)
    ]
    return Listing("splits", "The first splits of the tree", rows if model.n_clusters_ > 1 else [])


def _candidates(model: Any) -> Listing:
    rows = [{"n_clusters": k, "evidence": evidence} for k, evidence in model.candidates_.items()]
    return Listing("candidates", "Plausible numbers of clusters", rows)
