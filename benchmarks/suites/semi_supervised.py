"""SemiSupervisedClassifier beside the labeled rows alone, and scikit-learn's graph methods."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.semi_supervised import LabelSpreading

from benchmarks.harness import Table, measure
from benchmarks.kernel_peers import roots
from benchmarks.suites.linear import GENES, column_means
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.linear_model import LinearClassifier
from rmtlearn.semi_supervised import SemiSupervisedClassifier

LABEL_COUNTS = {
    "mnist": [1, 5, 20, (2, 20)],
    "fashion_mnist": [1, 5, 20],
    "isolet": [1, 5, 20],
    "news_pcmac": [5, (2, 20)],
    "news_basehock": [1, 5],
}


def at_most(X, truth, size=2000):
    rows = np.random.default_rng(0).permutation(len(truth))[:size]
    return (X[rows], truth[rows]) if len(truth) > size else (X, truth)


def skewed(X, truth):
    """Keep all of the first class, down to a fifth of the last."""
    chances = np.geomspace(1, 0.2, truth.max() + 1)[truth]
    kept = np.random.default_rng(0).random(len(truth)) < chances
    return X[kept], truth[kept]


def few_labels(truth, counts, seed):
    """A pair of counts goes to the even and the odd classes."""
    rng, y = np.random.default_rng(seed), np.full(len(truth), -1)
    for group, count in enumerate(np.resize(counts, truth.max() + 1)):
        members = np.flatnonzero(truth == group)
        y[rng.choice(members, min(count, len(members) - 1), replace=False)] = group
    return y


def ours(X, y):
    return SemiSupervisedClassifier(random_state=0).fit(X, y)


def logistic(X, y):
    """Logistic regression on the labeled rows. It is faster in their span, and the same."""
    scaled = X - X.mean(axis=0)
    scaled = scaled @ np.linalg.qr(scaled[y >= 0].T)[0] / scaled.std()
    model = LogisticRegression(class_weight="balanced", max_iter=300)
    return model.fit(scaled[y >= 0], y[y >= 0]).predict(scaled)


def percent_right(guesses, truth, y):
    return 100 * np.mean((guesses == truth)[y == -1])


def tasks(data):
    for name, X, truth in data.labeled(*LABEL_COUNTS, *GENES):
        if name == "mnist":
            pair = np.isin(truth, [4, 9])
            yield "mnist 4 vs 9, skewed", *skewed(*at_most(X[pair], truth[pair] // 9)), 5
        X, truth = at_most(X, truth)
        yield from ((name, X, truth, counts) for counts in LABEL_COUNTS.get(name, [5]))
        if name in ("mnist", "news_basehock"):
            yield f"{name}, skewed", *skewed(X, truth), 5


def peers(X, y):
    """Few labels cannot choose a preparation, so the peers are given both of the usual ones."""
    rooted = roots(X)
    return {
        "logistic": logistic(X, y),
        "logistic on roots": logistic(rooted, y),
        "LabelSpreading on roots": spreading(rooted, y).transduction_,
    }


def spreading(X, y):
    return LabelSpreading(kernel="knn", alpha=0.99, max_iter=100).fit(X, y)


def compared(X, truth, counts, n_draws):
    draws = []
    for y in (few_labels(truth, counts, seed) for seed in range(n_draws)):
        guesses = {"ours": ours(X, y).transduction_, **peers(X, y)}
        draws.append({name: percent_right(guess, truth, y) for name, guess in guesses.items()})
    means = pd.DataFrame(draws).mean()
    return {**means, "gain over the best": means["ours"] - means.drop("ours").max()}


def with_averages(rows):
    frame = pd.DataFrame(rows).select_dtypes("number")
    return [*rows, {"data": "mean", **frame.mean()}, {"data": "median", **frame.median()}]


def accuracy(data):
    rows = [
        {"data": name, "labels a class": "/".join(map(str, np.atleast_1d(counts)))}
        | compared(X, truth, counts, 20 if name in GENES else 3)
        for name, X, truth, counts in tasks(data)
    ]
    return Table(
        "Semi-supervised accuracy on real data",
        "Percent right on the unlabeled rows, among at most 2,000; the mean of 3 draws of the "
        "labels (20 for genes). Logistic regression sees the labeled rows alone; LabelSpreading "
        "uses `kernel='knn', alpha=0.99, max_iter=100`. Roots are the unit rows of the square "
        "roots. The best peer is picked for each row, in hindsight.",
        with_averages(rows),
    )


def unlabeled_rows_do_not_hurt(data):
    wide = [name for name in data.names_in("wide") if name != "wide/symbols"]
    rows = [{"data": name, **compared(X, y, 3, 10)} for name, X, y in data.labeled(*GENES, *wide)]
    return Table(
        "Three labels a class, on small wide sets",
        "Percent right on the unlabeled rows, with the same peers; the mean of 10 draws.",
        with_averages(rows),
    )


def gain_from_unlabeled_rows(data):
    table = Table(
        "What more unlabeled rows bring",
        "MNIST with the same 50 labels; percent right, the mean of 2 draws.",
    )
    for _, X, truth in data.labeled("mnist") if data.path("mnist.npz") else []:
        X, truth = at_most(X, truth, 12_000)
        for n in (250, 1000, 3000, 10_000):
            figures = []
            for seed in range(2):
                y = np.append(few_labels(truth[:250], 5, seed), np.full(n - 250, -1))
                run = measure(partial(ours, X[:n], y))
                own = percent_right(run.result.transduction_, truth[:n], y)
                figures.append([own, 100 * run.result.score(X[-2000:], truth[-2000:]), run.seconds])
            columns = ["unlabeled rows", "2,000 new rows", "seconds"]
            table.rows.append({"rows": n, **dict(zip(columns, np.mean(figures, 0), strict=True))})
    return table


def honesty(data):
    table = Table(
        "The semi-supervised predicted error",
        "5 labels a class among at most 600 rows, 20 draws. Errors are in percent and averaged "
        "over the classes; *covers* is how often the 95% interval holds the real error.",
    )
    wide = [name for name in data.names_in("wide") if name != "wide/symbols"]
    for name, X, truth in data.labeled(*LABEL_COUNTS, *GENES, *wide):
        (X, truth), figures = at_most(X, truth, 600), []
        for y in (few_labels(truth, 5, seed) for seed in range(20)):
            model = ours(X, y)
            wrong, classes = (model.transduction_ != truth)[y == -1], truth[y == -1]
            real = np.mean(np.bincount(classes, wrong) / np.bincount(classes))
            predicted, (low, high) = model.predicted_error_, model.predicted_error_interval_
            figures.append([real, predicted, predicted - real, low <= real <= high, high - low])
        columns = ["real", "predicted", "bias", "covers", "width"]
        means = 100 * np.mean(figures, axis=0)
        table.rows.append({"data": name, **dict(zip(columns, means, strict=True))})
    table.rows.append(column_means(table, *columns))
    return table


def few_shot(data):
    table = Table(
        "Few-shot intents",
        "3,080 sentence embeddings of 77 intents (BANKING77). Percent right on the unlabeled "
        "rows, the mean of 3 draws. Only SemiSupervisedClassifier sees those rows.",
    )
    present = data.path("banking77_minilm.npz")
    for _, X, truth in data.labeled("banking77_minilm") if present else []:
        for count in (2, 5, 10):
            draws = []
            for y in (few_labels(truth, count, seed) for seed in range(3)):
                model, labeled = ours(X, y), (X[y >= 0], y[y >= 0])
                guesses = {
                    "SemiSupervisedClassifier": model.transduction_,
                    "LinearClassifier": LinearClassifier(random_state=0).fit(*labeled).predict(X),
                    "logistic": logistic(X, y),
                    "nearest centroid": NearestCentroid().fit(*labeled).predict(X),
                }
                right = [percent_right(guess, truth, y) for guess in guesses.values()]
                draws.append([100 * (1 - model.predicted_error_), *right])
            means = dict(zip(["predicted", *guesses], np.mean(draws, axis=0), strict=True))
            table.rows.append({"labels a class": count, **means})
    return table


def growth(data):
    table = Table(
        "Growth of SemiSupervisedClassifier",
        "Ten Gaussian classes with 5 labels each. Memory is the peak beside the data.",
    )
    for n, p in [(2000, 784), (20_000, 784), (2000, 7840), (50_000, 784)]:
        X, truth = make_gaussian_mixture([n // 10] * 10, 5 * np.eye(10, p), random_state=0)
        run = measure(partial(ours, X, few_labels(truth, 5, 0)))
        table.rows.append({"rows": n, "columns": p, "seconds": run.seconds, "MB": run.megabytes})
    return table


TABLES = [
    accuracy,
    unlabeled_rows_do_not_hurt,
    gain_from_unlabeled_rows,
    honesty,
    few_shot,
    growth,
]
