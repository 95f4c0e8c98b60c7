"""`rmtlearn demo`."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rmtlearn import Summary
from rmtlearn._core.reporting.summary import Listing
from rmtlearn.cli._commands.cluster import cluster_sections
from rmtlearn.cli._output import Output
from rmtlearn.cli._terminal import note

if TYPE_CHECKING:
    from rmtlearn._core.typing import Array
    from rmtlearn.report import Section

_DEFAULT_REPORT = "rmtlearn-demo.html"
_LOANS_FITTED, _LOANS_CHECKED = 300, 3000


def demo(output: Output) -> None:
    """Cluster three built-in data sets and classify a table, beside scikit-learn.

    The report goes to rmtlearn-demo.html unless --report names another file.
    """
    from rmtlearn.cluster import AdaptiveSpectralClustering
    from rmtlearn.datasets._demo import demo_sets

    output = replace(output, report=output.report or Path(_DEFAULT_REPORT))
    output.check()
    sets = demo_sets(output.seed)
    notes = [
        f"Built-in data, {name}: {X.shape[0]:,} × {X.shape[1]}." for name, (X, _) in sets.items()
    ]
    note("\n".join(notes))
    counts: tuple[int | Literal["auto"], ...] = (10, "auto", "auto")
    digits, mixture, noise = models = [
        AdaptiveSpectralClustering(count, random_state=output.seed).fit(X)
        for count, (X, _) in zip(counts, sets.values(), strict=True)
    ]
    named = dict(zip(sets, models, strict=True))
    rows = [_scores(name, named[name].labels_, *sets[name], output.seed) for name in sets]
    supervised, table_section = _classify_table(output.seed)
    summary = Summary(
        f"rmtlearn sorts {rows[0]['rmtlearn']} of the handwritten digits correctly without seeing "
        f"a label, finds {mixture.n_clusters_} clusters in two classes that share their mean, and "
        f"finds {noise.n_clusters_} in pure noise.",
        details=[
            *(f"{name.capitalize()}: {model.summary().verdict}" for name, model in named.items()),
            "All methods are told that there are ten digits. On the other sets scikit-learn's must "
            "be given a number, and get 2; rmtlearn finds its own.",
            "The simulated loans have numbers, categories and empty cells. AutoClassifier fits "
            f"{_LOANS_FITTED} of them in one call, and predicts its own error; {_LOANS_CHECKED:,} "
            "others check that.",
        ],
        facts={"n_samples": len(digits.labels_), "n_features": digits.n_features_in_},
        listings=[Listing("comparison", "Share of rows in the right cluster", rows), supervised],
    )
    output.deliver(
        summary,
        title="rmtlearn demo",
        notes=[*notes, "The digits are scikit-learn's copy of Alpaydin and Kaynak's (UCI, 1998)."],
        columns=lambda: [("id", digits.sample_indices_ + 1), ("cluster", digits.labels_)],
        sections=lambda: [
            *(
                replace(section, title=f"{name.capitalize()}: {section.title.lower()}")
                for name, model in named.items()
                for section in cluster_sections(model)[: None if model is digits else 2]
            ),
            table_section,
        ],
    )


def _classify_table(seed: int) -> tuple[Listing, "Section"]:
    from sklearn.ensemble import HistGradientBoostingClassifier

    from rmtlearn import plot
    from rmtlearn.datasets._demo import demo_table
    from rmtlearn.ensemble import AutoClassifier
    from rmtlearn.report import Section

    X, y = demo_table(_LOANS_FITTED + _LOANS_CHECKED, seed)
    fitted, checked = (
        (X[rows], y[rows]) for rows in (slice(_LOANS_FITTED), slice(_LOANS_FITTED, None))
    )
    ours = AutoClassifier(random_state=seed).fit(*fitted)
    peer = HistGradientBoostingClassifier(early_stopping=True, random_state=seed).fit(*fitted)
    low, high = ours.predicted_error_interval_
    rows = [
        {
            "model": type(model).__name__,
            "predicted": predicted,
            "measured": f"{1 - model.score(*checked):.0%}",
        }
        for model, predicted in [(ours, f"{low:.0%} to {high:.0%}"), (peer, None)]
    ]
    section = Section(
        "Simulated loans: what matters",
        "How much the model relies on each column. Age and region were made to have no effect.",
        lambda ax: plot.feature_importances(ours, ax=ax),
    )
    return Listing("classification", "Error on new loans", rows), section


def _scores(name: str, ours: "Array", X: "Array", y: "Array", seed: int) -> dict[str, Any]:
    from sklearn.cluster import KMeans, SpectralClustering

    from rmtlearn._core.linalg.partitions import matched_accuracy

    k = max(2, y.max() + 1)
    spectral = SpectralClustering(k, affinity="nearest_neighbors", random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # it warns if its graph is in pieces
        found = {
            "rmtlearn": ours,
            "KMeans": KMeans(k, n_init=10, random_state=seed).fit_predict(X),
            "SpectralClustering": spectral.fit_predict(X),
        }
    return {"data": name} | {key: f"{matched_accuracy(y, got):.0%}" for key, got in found.items()}
