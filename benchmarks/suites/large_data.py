"""Fits on a Dask cluster of two worker processes, with more data than the workers can hold."""

import logging
import os
import time
from collections import Counter
from contextlib import contextmanager

import dask
import dask.array as da
import numpy as np
from distributed import Client
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Table, _reset_peak, _status_megabytes, measure
from rmtlearn.cluster import AdaptiveSpectralClustering
from rmtlearn.covariance import NonlinearShrinkage
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.neural_network import RandomFeatureClassifier, RandomFeatureRegressor, RandomFeatures
from rmtlearn.svm import LSSVMClassifier

TALL, TALL_CHUNKS, TALL_LIMIT = (1_500_000, 250), (12_000, 250), 500
WIDE, WIDE_CHUNKS, WIDE_LIMIT = (3000, 200_000), (3000, 1250), 1200
TALL_DISTANCE, WIDE_DISTANCE = 5, 0.8
MEAN, WIDTH = 1e4, 200
# What this worker has generated since it was last asked.
_generated = Counter()


def draw(centers, n_rows, seed):
    """Row i is center i mod 3, plus the mean, plus uniform noise of variance 1."""
    rows = np.random.default_rng(seed).random((n_rows, centers.shape[1]))
    rows *= np.sqrt(12)
    for group, center in enumerate(centers):
        rows[group::3] += center + (MEAN - np.sqrt(3))
    return rows


def chunk(shape, distance, seed):
    start = time.process_time()
    rows = draw(centers_of(shape[1], distance, seed[1]), shape[0], seed)
    _generated.update(cells=rows.size, seconds=time.process_time() - start)
    return rows


def centers_of(n_columns, distance, seed=0):
    """Three points, each `distance` from the others."""
    axes = np.linalg.qr(np.random.default_rng(seed).standard_normal((n_columns, 3)))[0].T
    return (axes - axes.mean(axis=0)) * distance / np.sqrt(2)


def three_groups(shape, chunks, distance):
    """A lazy array in which the groups are `distance` apart within each block of columns."""
    return da.map_blocks(
        lambda block_id=None: chunk(chunks, distance, block_id),
        chunks=da.core.normalize_chunks(chunks, shape),
        meta=np.empty((0, 0)),
    )


@contextmanager
def two_workers(megabytes):
    """They may not spill to disk or pause, so a worker that outgrows its limit is ended."""
    strict = {f"distributed.worker.memory.{step}": False for step in ("target", "spill", "pause")}
    with (
        dask.config.set(strict),
        Client(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=megabytes * 10**6,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        ) as client,
    ):
        yield client


def usage():
    """What this worker has used; the peak and the counts then start again."""
    used = dict(_generated, pid=os.getpid(), cpu=time.process_time())
    used |= {"peak": _status_megabytes("VmHWM"), "idle": _reset_peak()}
    _generated.clear()
    return Counter(used)


def on_cluster(client, X, job):
    """Run `job`, and return its result and what it cost."""
    before = list(client.run(usage).values())
    run = measure(job)
    after = list(client.run(usage).values())
    total = sum(after, Counter())
    return run.result, {
        "passes": round(total["cells"] / X.size),
        "workers' CPU s": total["cpu"] - sum(worker["cpu"] for worker in before),
        "of which generating X": total["seconds"],
        "client's CPU s": run.seconds,
        "worker MB, idle": max(worker["idle"] for worker in before),
        "worker MB, peak": max(worker["peak"] for worker in after),
        "client MB": run.megabytes,
        "workers lost": len({w["pid"] for w in before} - {w["pid"] for w in after}),
    }


def tall_jobs(X, centers):
    """Yield each estimator's name, its fit, and what to compare with the truth."""
    labels, new = np.arange(X.shape[0]) % 3, draw(centers, 12_000, seed=2**30)
    truth, covariance = labels[: len(new)], np.eye(X.shape[1]) + centers.T @ centers / 3
    chances = softmax((new - MEAN) @ centers.T, axis=1)
    guesses, sized = chances.argmax(axis=1), {"n_components": WIDTH, "random_state": 0}

    def variances(pca):
        true = np.linalg.eigvalsh(covariance)[:-3:-1]
        return "variances", *(
            ", ".join(f"{v:.3f}" for v in vs) for vs in (pca.explained_variance_, true)
        )

    def covariance_error(model):
        error = np.linalg.norm(model.covariance_ - covariance) / np.linalg.norm(covariance)
        return "relative error", error, 0

    def transform():
        features = RandomFeatures(**sized).fit(X)
        return features, (features.transform(X) ** 2).sum(axis=1).mean().compute()

    def norms(result):
        return "mean squared norm", result[1], np.diag(result[0].kernel(new[:2000])).mean()

    def error_rate(model):
        return "error on new rows", np.mean(model.predict(new) != truth), np.mean(guesses != truth)

    def squared_error(model):
        answers = (model.predict(new), chances @ np.arange(3))
        return "squared error on new rows", *(np.mean((y - truth) ** 2) for y in answers)

    def agreement(model):
        found = adjusted_rand_score(labels, model.labels_)
        return "adjusted Rand index", found, adjusted_rand_score(truth, guesses)

    yield "SpikedPCA", lambda: SpikedPCA().fit(X), variances
    yield "NonlinearShrinkage", lambda: NonlinearShrinkage().fit(X), covariance_error
    yield "RandomFeatures, with transform", transform, norms
    for model, judge in [
        (RandomFeatureClassifier(**sized), error_rate),
        (RandomFeatureRegressor(**sized), squared_error),
        (LSSVMClassifier(n_landmarks=WIDTH, random_state=0), error_rate),
        (AdaptiveSpectralClustering(random_state=0), agreement),
    ]:
        yield type(model).__name__, lambda model=model: model.fit(X, labels), judge


def tall(data):
    X, rows = three_groups(TALL, TALL_CHUNKS, TALL_DISTANCE), []
    with two_workers(TALL_LIMIT) as client:
        for name, job, judge in tall_jobs(X, centers_of(TALL[1], TALL_DISTANCE)):
            result, cost = on_cluster(client, X, job)
            quality = dict(zip(["measure", "found", "truth, or best"], judge(result), strict=True))
            rows.append({"estimator": name, **cost, **quality})
    return Table(
        "A tall array, larger than the cluster's memory",
        f"{TALL[0]:,} rows by {TALL[1]} columns ({X.nbytes / 1e9:.0f} GB) in three groups, with a "
        f"mean {MEAN:,.0f} times the noise, generated anew at each pass. Two workers have "
        f"{TALL_LIMIT} MB each, and may not spill to disk. The networks have {WIDTH} neurons and "
        f"the LS-SVM {WIDTH} landmarks; other settings are the defaults. The client's process also "
        "runs the scheduler. The best is what the true centers give.",
        rows,
    )


def wide(data):
    X = three_groups(WIDE, WIDE_CHUNKS, WIDE_DISTANCE)
    blocks = [centers_of(WIDE_CHUNKS[1], WIDE_DISTANCE, block) for block in range(X.numblocks[1])]
    _, sizes, axes = np.linalg.svd(np.hstack(blocks), full_matrices=False)
    with two_workers(WIDE_LIMIT) as client:
        pca, cost = on_cluster(client, X, lambda: SpikedPCA().fit(X))
    quality = {
        "components (truly 2)": pca.n_components_,
        "mean variance": pca.explained_variance_.mean(),
        "true variance": 1 + np.mean(sizes[:2] ** 2) / 3,
        "mean reliability_": pca.reliability_.mean(),
        "true squared cosine": np.square(pca.components_ @ axes[:2].T).sum(axis=1).mean(),
    }
    return Table(
        "A wide array, larger than the cluster's memory",
        f"`SpikedPCA` on {WIDE[0]:,} rows by {WIDE[1]:,} columns ({X.nbytes / 1e9:.1f} GB) in "
        f"three groups, in chunks of {WIDE_CHUNKS[1]:,} columns. Two workers have {WIDE_LIMIT:,} "
        "MB each, and may not spill to disk. The client's process also runs the scheduler.",
        [cost | quality],
    )


TABLES = [tall, wide]
