"""The jobs at which a peer is, or was, faster: on one thread and on all cores."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.covariance import LedoitWolf
from sklearn.neighbors import LocalOutlierFactor
from threadpoolctl import threadpool_limits

from benchmarks.graph_data import planted_graph
from benchmarks.harness import Table, geometric_mean
from benchmarks.suites import clustering, graphs
from benchmarks.suites.reading import write_table
from rmtlearn.covariance import NonlinearShrinkage, OutlierDetector
from rmtlearn.io import read_table

ROUNDS = 5
IMAGES_AND_SOUNDS = ("mnist", "fashion_mnist", "isolet", "banking77_minilm")


def elapsed(method):
    start = time.perf_counter()
    method()
    return time.perf_counter() - start


def ratio(pairs, n_threads):
    """Our elapsed time over the peer's: medians of turns, then the geometric mean over `pairs`."""
    pa.set_cpu_count(n_threads)
    with threadpool_limits(n_threads):
        turns = [[list(map(elapsed, pair)) for _ in range(ROUNDS)] for pair in pairs]
    ours, peer = np.median(turns, axis=1).T
    return geometric_mean(ours / peer)


def fit_and_predict(model, X):
    return model.fit(X[:400]).predict(X[400:1100])


def jobs(data, folder):
    """Yield the job, the peer, the target, and pairs of our call and the peer's."""
    rng = np.random.default_rng(0)
    sets = [(rng.permutation(X), y.max() + 1) for _, X, y in data.labeled(*IMAGES_AND_SOUNDS)]
    detectors = OutlierDetector(), LocalOutlierFactor(novelty=True)
    pairs = [[partial(fit_and_predict, model, X) for model in detectors] for X, _ in sets]
    yield "Outliers: fit 400 real rows, test 700", "`LocalOutlierFactor`", 2, pairs
    methods = clustering.ours, clustering.neighbor_spectral
    for n in (300, 1500):
        pairs = [[partial(method, X[:n], min(k, 10)) for method in methods] for X, k in sets]
        yield f"Clustering {n:,} real rows, k given", "kNN `SpectralClustering`", 1, pairs
    for p in (30, 140):
        models = NonlinearShrinkage(), LedoitWolf()
        pairs = [[partial(model.fit, X[:250, -p - 99 : -99]) for model in models] for X, _ in sets]
        yield f"Shrinkage, 250 real rows × {p}", "`LedoitWolf`", 1, pairs
    planted = [planted_graph(100_000, k, 10, snr, seed=0)[0] for k, snr in [(2, 1.5), (10, 3)]]
    rivals = [graphs.methods(adjacency, 0) for adjacency in planted]
    pairs = [[both["ours"], both["Leiden"]] for both in rivals]
    yield "Communities, 100,000 simulated nodes", "Leiden", 0.25, pairs
    for name, n_rows, id_form, target in [
        ("A CSV of 1,000,000 × 20", 1_000_000, "s{}", 1.2),
        ("A CSV with commas inside quotes", 200_000, '"s, {}"', 2),
    ]:
        write_table(path := Path(folder, "table.csv"), n_rows, 20, id_form)
        pairs = [[partial(read, path) for read in (read_table, pd.read_csv)]]
        yield name, "`pandas.read_csv`", target, pairs


def beside_fast_peers(data):
    n_cores = os.cpu_count()
    table = Table(
        "Our time over the peer's",
        f"Elapsed time, as the median of {ROUNDS} runs in turn; under 1 means that we are faster. "
        "The real rows are images, spoken letters and sentence embeddings.",
    )
    with tempfile.TemporaryDirectory() as folder:
        for job, peer, target, pairs in jobs(data, folder):
            times = {"one thread": ratio(pairs, 1), f"{n_cores} cores": ratio(pairs, n_cores)}
            table.rows.append({"job": job, "peer": peer, **times, "target": str(target)})
    return table


TABLES = [beside_fast_peers]
