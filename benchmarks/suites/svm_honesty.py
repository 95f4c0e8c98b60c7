"""Whether the least-squares SVM's account of its own error can be trusted."""

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.harness import Table
from benchmarks.suites.svm import GENES, IMAGES_AND_SPEECH, averaged, ours

OTHERS = ["news_pcmac", "news_basehock", "banking77_minilm", "eeg_bonn"]


def labeled_sets(data):
    return data.labeled(*GENES, *data.names_in("wide"), *IMAGES_AND_SPEECH, *OTHERS)


def training_size(y):
    return min(len(y) * 2 // 3, max(100, 4 * (y.max() + 1)))


def trial(X, y, seed):
    size = training_size(y)
    train, test = train_test_split(
        np.arange(len(y)),
        train_size=size,
        test_size=min(len(y) - size, 500),
        stratify=y if np.bincount(y).min() > 1 else None,
        random_state=seed,
    )
    model = ours(X[train], y[train])
    error, (low, high) = 1 - model.score(X[test], y[test]), model.predicted_error_interval_
    return {
        "test rows": len(test),
        "error": 100 * error,
        "bias": 100 * (model.predicted_error_ - error),
        "covered": 100.0 * (low <= error <= high),
        "width": 100 * (high - low),
        "p ≤ 0.05": 100.0 * (model.p_value_ <= 0.05),
    }


def table_rows(sets, n_splits, relabel):
    rows, means = [], []
    for name, X, y in sets:
        trials = [trial(X, relabel(y, seed), seed) for seed in range(n_splits)]
        sizes = {"data": name, "rows": training_size(y), "test rows": trials[0]["test rows"]}
        spread = np.std([each["bias"] for each in trials], ddof=1) / np.sqrt(n_splits)
        means.append({k: v for k, v in averaged(trials).items() if k not in sizes})
        rows.append({**sizes, **means[-1], "standard error of the bias": spread})
    return [*rows, {"data": "mean", **averaged(means)}]


def predicted_error(data):
    return Table(
        "Kernel classifier: its own error",
        "All in %, over 30 splits of each set. The bias is the predicted error less the test "
        "error. “Covered” is how often the 95% interval holds the test error, which is itself "
        "noisy where the test rows are few.",
        table_rows(labeled_sets(data), 30, lambda y, seed: y),
    )


def shuffled_labels(data):
    rows = table_rows(
        labeled_sets(data),
        12,
        lambda y, seed: np.random.default_rng([seed, len(y)]).permutation(y),
    )
    return Table(
        "Kernel classifier: shuffled labels",
        "All in %, pooled over 12 shuffles of every labeled set. A valid test has p ≤ 0.05 in 5%.",
        [{**rows[-1], "data": f"{len(rows) - 1} sets"}],
    )


TABLES = [predicted_error, shuffled_labels]
