"""AdaptiveSpectralClustering beside k-means, spectral clustering, Leiden and Ward."""

import runpy
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans, SpectralClustering

from benchmarks.data import stand_ins
from benchmarks.harness import Table, compare, measure
from rmtlearn._core.linalg.partitions import matched_accuracy
from rmtlearn.cluster import AdaptiveSpectralClustering, KernelSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture


def ours(X, k):
    return AdaptiveSpectralClustering(k, random_state=0).fit_predict(X)


def k_means(X, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)


def neighbor_spectral(X, k):
    return SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(X)


METHODS = {"rmtlearn": ours, "KMeans": k_means, "kNN": neighbor_spectral}


def tasks_and_methods(data, half):
    """The tasks and peers of the script that comes with the real data, or else the stand-ins."""
    script = data.path("../clustering_tasks.py")
    if script is None:
        return [(name, name, X, y) for name, X, y in stand_ins()], METHODS
    suite = runpy.run_path(str(script))
    return suite["tasks"](half), suite["METHODS"]


def accuracy_table(data, half, title):
    tasks, methods = tasks_and_methods(data, half)
    families, figures = [], []
    for family, _, X, y in tasks:
        runs = compare({name: partial(method, X, len(set(y))) for name, method in methods.items()})
        families.append(family)
        figures.append(
            [(matched_accuracy(y, r.result), r.seconds, r.megabytes) for r in runs.values()]
        )
    scores, seconds, megabytes = np.moveaxis(figures, 2, 0)
    rows = {
        f"{family} ({families.count(family)})": scores[np.array(families) == family].mean(axis=0)
        for family in dict.fromkeys(families)
    }
    rows["**mean of families**"] = np.mean(list(rows.values()), axis=0)
    rows["tasks over 0.1 behind the best"] = (scores < scores.max(axis=1)[:, None] - 0.1).sum(
        axis=0
    )
    rows["CPU time over kNN's"] = seconds.sum(axis=0) / seconds[:, list(methods).index("kNN")].sum()
    rows["peak MB"] = megabytes.max(axis=0)
    return Table(
        title,
        "Accuracy after the best matching of labels, with the number of clusters given, on raw "
        "values. KMeans has 10 starts; kNN is `SpectralClustering` on the neighbor graph, and cos "
        "the same on unit rows; Leiden runs on neighbors in 50 principal components, at the "
        "resolution that gives the right number.",
        [{"tasks": name, **dict(zip(methods, row, strict=True))} for name, row in rows.items()],
    )


def design_tasks(data):
    return accuracy_table(data, "tune", "Clustering: the tasks that the method was designed on")


def held_out_tasks(data):
    return accuracy_table(data, "aside", "Clustering: tasks held out from the design")


def number_of_clusters(data):
    ranks = {}
    for family, _, X, y in tasks_and_methods(data, "aside")[0]:
        candidates = list(AdaptiveSpectralClustering(random_state=0).fit(X).candidates_)
        found = (len(set(y)) in candidates[:1], len(set(y)) in candidates[:3], not candidates)
        ranks.setdefault("synthetic" if family == "synthetic" else "real", []).append(found)
    names = ["right number first", "among the first three", "said one cluster"]
    return Table(
        "Clustering: finding the number of clusters",
        'The held-out tasks with `n_clusters="auto"`. No peer here chooses the number.',
        [
            {"data": kind, "tasks": len(found), **dict(zip(names, np.sum(found, 0), strict=True))}
            for kind, found in ranks.items()
        ],
    )


def false_alarms(data):
    rng, rows = np.random.default_rng(0), []
    for n, p, decay in [(20, 2000, 1), (72, 500, 0), (72, 500, 2), (200, 100, 1), (300, 5, 1)]:
        draws = (
            rng.standard_normal((n, p)) * np.arange(1, p + 1) ** (-decay / 2) for _ in range(200)
        )
        models = [AdaptiveSpectralClustering(random_state=rng).fit(X) for X in draws]
        rows.append(
            {
                "rows × columns": f"{n} × {p}",
                "variance of column j": f"1/j^{decay}",
                "p < 0.01, %": 100 * np.mean([model.p_value_ < 0.01 for model in models]),
                "found clusters, %": 100 * np.mean([model.n_clusters_ > 1 for model in models]),
            }
        )
    return Table(
        "Clustering: false alarms", "200 draws of one Gaussian a row, at the 1% level.", rows
    )


def spread_only(data):
    scores = []
    for seed in range(20):
        X, y = make_gaussian_mixture([200, 200], np.zeros((2, 300)), [1, 1.4], random_state=seed)
        scores.append([matched_accuracy(y, method(X, 2)) for method in METHODS.values()])
    return Table(
        "Clustering: classes with the same mean",
        "N(0, I) against N(0, 1.4 I), 400 rows by 300 columns, 20 draws.",
        [
            {"accuracy": name, **dict(zip(METHODS, over(scores, axis=0), strict=True))}
            for name, over in [("mean", np.mean), ("worst", np.min)]
        ],
    )


def blobs(n, p, k):
    rng = np.random.default_rng(0)
    y = rng.integers(k, size=n)
    X = rng.standard_normal((n, p), dtype=np.float32)
    X[np.arange(n), y] += 5
    return X, y


def large(data):
    rows = []
    for k in (3, 10):
        X, y = blobs(200_000, 256, k)
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "X.npy"), X)
            methods = {
                "rmtlearn": partial(ours, X, k),
                "rmtlearn, memory map": partial(ours, np.load(path, mmap_mode="r"), k),
                "KMeans": partial(k_means, X, k),
            }
            runs = compare(methods)
        rows += [
            {
                "clusters": k,
                "method": name,
                "accuracy": matched_accuracy(y, run.result),
                "CPU time over KMeans's": run.seconds / runs["KMeans"].seconds,
                "peak MB": run.megabytes,
            }
            for name, run in runs.items()
        ]
    method = "200,000 × 256 float32 (205 MB). The memory map's peak counts its pages, once read."
    return Table("Clustering: many rows", method, rows)


def growth(data):
    estimators = [(AdaptiveSpectralClustering, 2000), (KernelSpectralClustering, 300)]
    rows = []
    for estimator, n in estimators:
        for shape in [(n, 300), (10 * n, 300), (n, 3000)]:
            run = measure(partial(estimator(5, random_state=0).fit, blobs(*shape, 5)[0]))
            size = "{:,} × {:,}".format(*shape)
            rows.append(
                {
                    "estimator": estimator.__name__,
                    "size": size,
                    "CPU s": run.seconds,
                    "peak MB": run.megabytes,
                }
            )
    return Table(
        "Clustering: growth",
        "Five Gaussian classes, at ten times the rows, then the columns.",
        rows,
    )


TABLES = [
    design_tasks,
    held_out_tasks,
    number_of_clusters,
    false_alarms,
    spread_only,
    large,
    growth,
]
