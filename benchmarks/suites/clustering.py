"""AdaptiveSpectralClustering beside k-means, spectral clustering, Leiden, Ward and HDBSCAN."""

import random
import tempfile
from functools import cache, partial
from pathlib import Path

import igraph
import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

from benchmarks import cluster_tasks
from benchmarks.harness import Table, compare, measure
from rmtlearn._core.linalg.partitions import matched_accuracy
from rmtlearn.cluster import AdaptiveSpectralClustering, KernelSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture

PREPARATION = (
    "We get raw values. The peers get a square root if no value is negative, rows of unit length, "
    'and 50 principal components; only "kNN, raw" does not.'
)


def ours(X, k="auto", **settings):
    return AdaptiveSpectralClustering(k, random_state=0, **settings).fit_predict(X)


def prepared(X):
    rows = normalize(np.sqrt(X) if X.min() >= 0 else X)
    return PCA(min(50, *X.shape), random_state=0).fit_transform(rows)


def k_means(X, k, n_init=10):
    return KMeans(k, n_init=n_init, random_state=0).fit_predict(X)


def neighbor_spectral(X, k):
    return SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(X)


def leiden(X, k=None):
    """At resolution 1, or at that which gives the number nearest to k."""
    edges = np.column_stack(kneighbors_graph(X, min(15, len(X) // 3)).nonzero())
    graph, tried, log_resolution = igraph.Graph(len(X), edges).simplify(), [], 0.0
    for step in 2.0 ** np.arange(1, -9, -1):
        random.seed(0)
        found = graph.community_leiden("modularity", resolution=np.exp(log_resolution))
        tried.append(np.array(found.membership))
        if k in (None, len(found)):
            return tried[-1]
        log_resolution += step * np.sign(k - len(found))
    return min(tried, key=lambda labels: abs(labels.max() + 1 - k))


def best_silhouette(X):
    counts = [k for k in (2, 3, 4, 5, 6, 8, 10, 13, 16, 20) if 3 * k <= len(X)]
    return max((k_means(X, k, 3) for k in counts), key=partial(silhouette_score, X))


def after_preparation(method):
    return lambda X, *k: method(prepared(X), *k)


METHODS = {"rmtlearn": ours, "KMeans": k_means, "kNN": neighbor_spectral}
GIVEN = {
    "rmtlearn": ours,
    "KMeans": after_preparation(k_means),
    "kNN": after_preparation(neighbor_spectral),
    "kNN, raw": neighbor_spectral,
    "Leiden": after_preparation(leiden),
    "Ward": after_preparation(lambda X, k: AgglomerativeClustering(k).fit_predict(X)),
}
FOUND = {
    "rmtlearn": ours,
    "KMeans": after_preparation(best_silhouette),
    "Leiden": after_preparation(leiden),
    "HDBSCAN": after_preparation(lambda X: HDBSCAN(copy=True).fit_predict(X)),
}
SOURCES = {
    "design": cluster_tasks.design_tasks,
    "held out": cluster_tasks.held_out_tasks,
    "synthetic": lambda data: cluster_tasks.synthetic_tasks(),
}


@cache
def results(data, source):
    """For each task: itself, the runs that were given k, and those that were not."""
    return [
        (
            task,
            compare({name: partial(method, task.X, task.k) for name, method in GIVEN.items()}),
            compare({name: partial(method, task.X) for name, method in FOUND.items()}),
        )
        for task in SOURCES[source](data)
    ]


def score_rows(data, source, is_given):
    """The mean index of each family, then figures over all the tasks."""
    done = results(data, source)
    runs = [given if is_given else found for _, given, found in done]
    tasks = [task for task, *_ in done]
    if not tasks:
        return []
    scores = np.array(
        [
            [adjusted_rand_score(task.y, run.result) for run in each.values()]
            for task, each in zip(tasks, runs, strict=True)
        ]
    )
    families = np.array([task.family for task in tasks])
    rows = {
        f"{family} ({np.sum(families == family)})": scores[families == family].mean(axis=0)
        for family in dict.fromkeys(families)
    }
    rows[f"**mean of {len(tasks)} tasks**"] = scores.mean(axis=0)
    rows["median"] = np.median(scores, axis=0)
    rows["worst loss to the task's best"] = (scores.max(axis=1)[:, None] - scores).max(axis=0)
    seconds = np.sum([[run.seconds for run in each.values()] for each in runs], axis=0)
    if is_given:
        rows["CPU time over that of kNN, raw"] = seconds / seconds[list(GIVEN).index("kNN, raw")]
    else:
        rows["tasks with the labeled number"] = np.sum(
            [
                [run.result.max() + 1 == task.k for run in each.values()]
                for task, each in zip(tasks, runs, strict=True)
            ],
            axis=0,
        )
        ours_given = sum(given["rmtlearn"].seconds for _, given, _ in done)
        rows["CPU time over ours with k given"] = seconds / ours_given
    return [{"tasks": name, **dict(zip(runs[0], row, strict=True))} for name, row in rows.items()]


def held_out_given(data):
    return Table(
        "Clustering: held-out data, with the number given",
        "The adjusted Rand index (0 is chance, 1 exact) on real data sets that no constant was "
        f"fitted to, cut to 800 rows. {PREPARATION} KMeans has 10 starts, kNN is "
        "`SpectralClustering` on the neighbor graph, and Leiden's resolution is searched for the "
        "right number.",
        score_rows(data, "held out", is_given=True),
    )


def held_out_auto(data):
    return Table(
        "Clustering: held-out data, with the defaults",
        'The same tasks under "auto". KMeans takes the number with the best silhouette, up to 20; '
        "Leiden has resolution 1; HDBSCAN's noise counts as one cluster.",
        score_rows(data, "held out", is_given=False),
    )


def design_given(data):
    return Table(
        "Clustering: the design's data, with the number given",
        "As above, on new draws of rows and classes from the real data sets that the method was "
        "designed on. The small sets are used whole, so they are the very tasks of the design.",
        score_rows(data, "design", is_given=True),
    )


def design_auto(data):
    title = "Clustering: the design's data, with the defaults"
    return Table(title, 'The same tasks under "auto".', score_rows(data, "design", is_given=False))


def synthetic_given(data):
    return Table(
        "Clustering: Gaussian mixtures, with the number given",
        "As above, on classes in 200 columns that differ in one way only.",
        score_rows(data, "synthetic", is_given=True),
    )


def synthetic_auto(data):
    title = "Clustering: Gaussian mixtures, with the defaults"
    rows = score_rows(data, "synthetic", is_given=False)
    return Table(title, 'The same tasks under "auto".', rows)


def single_clouds(data):
    rng, rows = np.random.default_rng(0), []
    for name, draw in cluster_tasks.CLOUDS.items():
        shapes = 2 * [(80, 1000), (200, 300), (400, 10), (500, 50)]
        clouds = [draw(rng, *shape).astype(float) for shape in shapes]
        models = [AdaptiveSpectralClustering(random_state=0).fit(X) for X in clouds]
        rows.append(
            {
                "cloud": name,
                "not Gaussian at 1%": sum(model.p_value_ < 0.01 for model in models),
                "split": sum(model.n_clusters_ > 1 for model in models),
                "called separated": sum(model.n_separated_ > 1 for model in models),
                "split by Leiden": sum(FOUND["Leiden"](X).any() for X in clouds),
                "split by HDBSCAN": sum(FOUND["HDBSCAN"](X).max() > 0 for X in clouds),
            }
        )
    return Table(
        "Clustering: single clouds that are not Gaussian",
        "Eight draws of each: twice at 80 × 1,000, 200 × 300, 400 × 10 and 500 × 50.",
        rows,
    )


def small_classes(data):
    found = {}
    for family, X, y in cluster_tasks.small_classes(data):
        is_small = y == min(set(y), key=list(y).count)
        hits = []
        for method in FOUND.values():
            labels = method(X) + 1
            is_home = labels == np.bincount(labels[is_small]).argmax()
            hits.append(np.sum(is_home & is_small) >= 0.8 * np.sum(is_home | is_small))
        found.setdefault(family, []).append(hits)
    return Table(
        "Clustering: a class of 20 rows among 440",
        "In how many of eight draws the defaults give the small class a cluster of its own (an "
        "overlap of 0.8). The pairs of digits and of clothes are drawn at random, so some overlap.",
        [
            {"data": family, **dict(zip(FOUND, np.sum(hits, axis=0), strict=True))}
            for family, hits in found.items()
        ],
    )


def other_units(data):
    rows = []
    for p in (10, 100, 1000):
        X, y = make_gaussian_mixture([100] * 3, 7 * np.eye(3, p), random_state=0)
        for case, column, factor in [("none", 0, 1), ("noise", -1, 10), ("informative", 0, 10)]:
            scaled = X.copy()
            scaled[:, column] *= factor
            model = AdaptiveSpectralClustering(random_state=0).fit(scaled)
            rows.append(
                {
                    "columns": p,
                    "column made 10 times larger": case,
                    "index": adjusted_rand_score(y, model.labels_),
                    "warned": "yes" if model.summary().cautions else "no",
                }
            )
    method = 'Three Gaussian classes of 100 rows, under "auto".'
    return Table("Clustering: one column in other units", method, rows)


def many_clusters(data):
    rows = []
    for k in (5, 40, 80):
        X, y = make_gaussian_mixture([2000 // k] * k, 8 * np.eye(k, 200), random_state=0)
        runs = compare({"auto": partial(ours, X, max_clusters=100), "given": partial(ours, X, k)})
        rows.append(
            {
                "classes": k,
                "found": runs["auto"].result.max() + 1,
                "index": adjusted_rand_score(y, runs["auto"].result),
                "CPU s": runs["auto"].seconds,
                "CPU s with k given": runs["given"].seconds,
            }
        )
    method = "2,000 × 200 in Gaussian classes, with `max_clusters=100`."
    return Table("Clustering: many clusters", method, rows)


def false_alarms(data):
    rng, rows = np.random.default_rng(0), []
    for n, p, decay in [(20, 2000, 1), (72, 500, 0), (72, 500, 2), (200, 100, 1), (300, 5, 1)]:
        draws = (
            rng.standard_normal((n, p)) * np.arange(1, p + 1) ** (-decay / 2) for _ in range(100)
        )
        models = [AdaptiveSpectralClustering(random_state=rng).fit(X) for X in draws]
        rows.append(
            {
                "rows × columns": f"{n} × {p}",
                "variance of column j": f"1/j^{decay}",
                "p < 0.01, %": 100 * np.mean([model.p_value_ < 0.01 for model in models]),
                "found clusters, %": 100 * np.mean([model.n_clusters_ > 1 for model in models]),
                "called separated, %": 100 * np.mean([model.n_separated_ > 1 for model in models]),
            }
        )
    return Table(
        "Clustering: false alarms", "100 draws of one Gaussian a row, at the 1% level.", rows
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
    held_out_given,
    held_out_auto,
    design_given,
    design_auto,
    synthetic_given,
    synthetic_auto,
    single_clouds,
    false_alarms,
    small_classes,
    other_units,
    many_clusters,
    spread_only,
    large,
    growth,
]
