"""Every estimator and command that takes a Dask array, on a cluster of two worker processes."""

import functools
import json
import logging
import multiprocessing
import os
import socket
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_regressor

from rmtlearn._core.data import blocks
from rmtlearn.cluster import AdaptiveSpectralClustering
from rmtlearn.covariance import NonlinearShrinkage
from rmtlearn.datasets import make_spiked
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.neural_network import RandomFeatureClassifier, RandomFeatureRegressor, RandomFeatures
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor

NEEDS = "needs Dask: pip install rmtlearn[dask]"
dask = pytest.importorskip("dask", reason=NEEDS)
da = pytest.importorskip("dask.array", reason=NEEDS)
distributed = pytest.importorskip("distributed", reason=NEEDS)

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")

# Enough rows that every estimator's samples are a small part of them.
N_ROWS, N_COLUMNS, CHUNK_ROWS = 48_000, 12, 8000
NETWORK = {"n_components": 30, "activation": "relu", "scale": 1.0, "power": 0.5, "random_state": 0}
MACHINE = {"n_landmarks": 30, "kernel": "rbf", "gamma": 0.01, "random_state": 0}
# Each estimator, a fitted attribute that depends on the data, and a method that maps rows.
CASES = {
    "pca": (SpikedPCA(), "explained_variance_", "transform"),
    "shrinkage": (NonlinearShrinkage(), "covariance_", "mahalanobis"),
    "features": (RandomFeatures(10, random_state=0), "weights_", "transform"),
    "network classifier": (RandomFeatureClassifier(**NETWORK), "coef_", "predict_proba"),
    "network regressor": (RandomFeatureRegressor(**NETWORK), "coef_", "predict"),
    "svm classifier": (LSSVMClassifier(**MACHINE), "loo_probabilities_", "predict"),
    "svm regressor": (LSSVMRegressor(**MACHINE), "loo_predictions_", "predict"),
    "clustering": (
        AdaptiveSpectralClustering(3, max_samples=200, random_state=0),
        "labels_",
        "predict",
    ),
}
# The pass that uses every row, where it is not the second.
MAIN_PASS = {"shrinkage": 1, "features": 1, "network classifier": 4, "network regressor": 4}
every_estimator = pytest.mark.parametrize("name", CASES)


def three_groups():
    """Rows whose mean is 10⁴ times their spread, with a class and a value for each."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=N_ROWS)
    X = 2 * rng.standard_normal((3, N_COLUMNS))[labels] + rng.standard_normal((N_ROWS, N_COLUMNS))
    return X + 1e4 * X.std(), labels, np.sin(X[:, 0]) + X[:, 1] + rng.standard_normal(N_ROWS)


X, LABELS, VALUES = three_groups()


class Results(distributed.SchedulerPlugin):
    """The size of what each task returns, and of those results that a client asked for."""

    def start(self, scheduler):
        self.tasks = scheduler.tasks
        self.clear()

    def clear(self):
        self.held, self.fetched = [], []

    def transition(self, key, start, finish, *args, **kwargs):
        if finish == "memory":
            self.held.append(self.tasks[key].nbytes)
            if self.tasks[key].who_wants:
                self.fetched.append(self.tasks[key].nbytes)


@pytest.fixture(scope="module")
def cluster():
    # Workers are lost here. A fork replaces one without importing everything again.
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    with dask.config.set({"distributed.worker.multiprocessing-method": method}):
        if method == "forkserver":
            packages = {type(case[0]).__module__ for case in CASES.values()}
            preload = ["distributed", "rmtlearn._core.data.lazy", *packages]
            distributed.utils.get_mp_context().set_forkserver_preload(preload)
        with distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as started:
            yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected:
        connected.wait_for_workers(2, timeout=120)
        # A replacement that dies before its nanny has seen it start is not replaced in turn.
        while any(nanny.process.status.name == "starting" for nanny in cluster.workers.values()):
            time.sleep(0.05)
        yield connected


@pytest.fixture
def results(cluster):
    plugin = Results()
    plugin.start(cluster.scheduler)
    cluster.scheduler.add_plugin(plugin, name="results")
    yield plugin
    cluster.scheduler.remove_plugin("results")


def target_of(name):
    return VALUES if is_regressor(CASES[name][0]) else LABELS


@functools.cache
def in_memory(name):
    return clone(CASES[name][0]).fit(X, target_of(name))


def fit_like_in_memory(name, lazy_X, y):
    estimator, attribute, _ = CASES[name]
    model = clone(estimator).fit(lazy_X, y)
    assert_close(getattr(model, attribute), getattr(in_memory(name), attribute))
    return model


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-6 * np.abs(expected).max())


def in_strips(values):
    return da.from_array(values, chunks=(CHUNK_ROWS, -1), name=False)


def awkwardly(values):
    """The same rows in uneven chunks of unknown size, one of them empty, and cut by columns."""
    padded = np.insert(values, [5] * 10, 0, axis=0)
    kept = np.insert(np.ones(len(values), bool), [5] * 10, False)
    heights = (5, 10, 1, 20_000, len(values) - 20_006)
    lazy = da.from_array(padded, chunks=(heights, 7)[: values.ndim], name=False)
    return lazy[da.from_array(kept, chunks=(heights,))]


def fatal(lazy, folder, in_pass):
    """A chunk in the middle ends its worker's process, once. Each read of it is noted."""

    def read(chunk, block_id=None):
        if block_id == (3, 0):
            with (folder / "readers").open("a") as file:
                print(os.getpid(), file=file)
            if (folder / "readers").read_text().count("\n") == in_pass:
                os._exit(1)
        return chunk

    return lazy.map_blocks(read, meta=X[:0, :0])


@every_estimator
def test_the_fit_matches_and_never_gathers_the_rows(name, client, results):
    fit_like_in_memory(name, in_strips(X), target_of(name))
    assert X.nbytes / 10 < max(results.held) < X.nbytes / 4
    assert sum(results.fetched) < X.nbytes / 2


def test_gathering_would_be_seen(client, results):
    blocks.gather(in_strips(X) + 1)
    assert min(max(results.held), sum(results.fetched)) >= X.nbytes


@every_estimator
def test_awkward_chunks_and_a_lazy_target(name, client):
    lazy, method = awkwardly(X), CASES[name][2]
    assert np.isnan(lazy.shape[0])
    model = fit_like_in_memory(name, lazy, awkwardly(target_of(name)))
    assert_close(getattr(model, method)(lazy).compute(), getattr(in_memory(name), method)(X))


@every_estimator
def test_a_worker_is_lost_midway(name, client, tmp_path):
    in_pass, before = MAIN_PASS.get(name, 2), set(client.run(os.getpid).values())
    fit_like_in_memory(name, fatal(in_strips(X), tmp_path, in_pass), target_of(name))
    lost, stand_in = map(int, (tmp_path / "readers").read_text().split()[in_pass - 1 :][:2])
    assert lost in before
    assert lost != stand_in
    assert not psutil.pid_exists(lost)


def test_a_chunk_that_ends_too_many_workers_is_an_error(cluster, client, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(MemoryError, match="smaller chunks"):
        SpikedPCA().fit(fatal(in_strips(X), tmp_path, in_pass=1))


@every_estimator
@pytest.mark.parametrize("chunked", [in_strips, awkwardly])
def test_nothing_is_computed_until_asked(name, chunked, client, results):
    answer = getattr(in_memory(name), CASES[name][2])(chunked(X))
    assert isinstance(answer, da.Array)
    assert not results.held
    answer.blocks[0].compute()
    assert 0 < sum(results.held) < X.nbytes


def test_a_lazy_result_outlives_a_new_fit(client):
    model = clone(CASES["network regressor"][0]).fit(X[:100], VALUES[:100])
    expected, lazy = model.predict(X), model.predict(in_strips(X))
    model.fit(X[:100], -VALUES[:100])
    assert_close(lazy.compute(), expected)


@every_estimator
def test_infinity_in_a_chunk_is_refused(name, client):
    spoilt = X.copy()
    spoilt[30_000, 3] = np.inf
    with pytest.raises(ValueError, match=r"Input X contains (NaN or )?infinity"):
        clone(CASES[name][0]).fit(in_strips(spoilt), target_of(name))
    with pytest.raises(ValueError, match=r"Input X contains (NaN or )?infinity"):
        getattr(in_memory(name), CASES[name][2])(in_strips(spoilt)).compute()


@pytest.mark.parametrize("chunks", [(-1, 1000), (10, -1)], ids=["by columns", "by rows"])
def test_wide_pca(chunks, client, results):
    wide = make_spiked(60, 6000, strengths=[90, 50], column_spread=0.5, random_state=0)[0] + 1e4
    lazy, expected = da.from_array(wide, chunks=chunks), SpikedPCA().fit(wide)
    with dask.config.set({"array.chunk-size": wide.nbytes // 6}):
        pca = SpikedPCA().fit(lazy)
        scores = pca.transform(lazy)
        sums = [table.sum(axis=0) for table in (pca.denoise(lazy), pca.inverse_transform(scores))]
        scores, denoised, rebuilt = dask.compute(scores, *sums)
    assert max(results.held) < wide.nbytes / 4
    assert pca.n_components_ == expected.n_components_ == 2
    assert_close(pca.components_, expected.components_)
    assert_close(scores, expected.transform(wide))
    assert_allclose(denoised, expected.denoise(wide).sum(axis=0), rtol=1e-12)
    assert_allclose(rebuilt, expected.inverse_transform(scores).sum(axis=0), rtol=1e-12)


def test_a_long_pass_says_what_is_left(client, monkeypatch):
    from rmtlearn._core.data import lazy

    said, spoken = [], distributed.Event()
    monkeypatch.setattr(lazy, "PULSE_SECONDS", 0.05)

    def hear(text):
        said.append(text)
        if not text.startswith("0"):  # the scheduler has taken the job in
            spoken.set()

    monkeypatch.setattr(lazy, "progress", hear)
    assert blocks.reduce_rows(lambda _: spoken.wait(120), min, in_strips(X))
    assert any(text[0] != "0" and text.endswith("tasks left for 2 workers") for text in said)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The same 300 rows as a Parquet folder and a Zarr array, with their targets."""
    zarr = pytest.importorskip("zarr", reason=NEEDS)
    folder, rows = tmp_path_factory.mktemp("stored"), X[:300]
    (folder / "parquet").mkdir()
    for part, values in enumerate(np.split(rows, [40, 200])):
        pd.DataFrame(values).add_prefix("x").to_parquet(folder / "parquet" / f"{part}.parquet")
    zarr.create_array(str(folder / "zarr"), data=rows, chunks=(128, 7))
    np.savetxt(folder / "classify.txt", LABELS[:300], fmt="%d")
    np.savetxt(folder / "regress.txt", VALUES[:300])
    return folder


@pytest.mark.parametrize("kind", ["parquet", "zarr"])
@pytest.mark.parametrize(
    "command",
    [
        "inspect",
        "denoise",
        "covariance",
        "outliers",
        "cluster -k 3",
        "classify --method kernel",
        "regress --method random-features",
    ],
)
def test_commands_work_on_the_cluster(command, kind, stored, cluster, results, run_cli):
    name, *options = command.split()
    if "--method" in options:
        options += ["--labels", stored / f"{name}.txt"]
    run = functools.partial(run_cli, name, stored / kind, *options, "--json")
    alone = run("--out", "alone.csv")
    assert alone.exit_code == 0, alone.output
    assert not results.held
    shared = run("--out", "shared.csv", "--scheduler", cluster.scheduler_address)
    distributed.default_client().close()
    assert shared.exit_code == 0, shared.output
    assert results.held
    assert json.loads(shared.stdout)["n_samples"] == 300
    pd.testing.assert_frame_equal(pd.read_csv("shared.csv"), pd.read_csv("alone.csv"), rtol=1e-9)


def test_an_unreachable_scheduler_is_one_message(stored, run_cli, monkeypatch):
    monkeypatch.setattr("rmtlearn.cli._table_file._CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:  # bound, so that no one else takes the port, but not listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        run = run_cli("inspect", stored / "zarr", "--scheduler", address)
    assert run.exit_code == 2
    assert not run.stdout
    (message,) = run.stderr.splitlines()
    assert message.startswith("Error: ")
    assert address in message
