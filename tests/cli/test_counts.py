import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score

from rmtlearn.datasets import make_counts
from rmtlearn.decomposition import CountPCA

X, KINDS, BATCH = make_counts([70, 50], 80, n_batches=2, fold_change=6, random_state=0)
CELLS = pd.DataFrame(X.toarray()).add_prefix("gene").add_prefix("cell", axis=0).rename_axis("id")
OPTIONS = ["--counts", "--batch", "plate"]


@pytest.fixture(autouse=True)
def _files(run_cli):
    CELLS.assign(plate=BATCH + 1).to_csv("x.csv")


def test_inspect_gives_depths_and_scores(run_cli):
    run = run_cli("inspect", "x.csv", *OPTIONS, "--json", "--out", "o.csv")
    facts, rows = json.loads(run.stdout), pd.read_csv("o.csv")
    assert (facts["n_samples"], facts["n_features"], facts["n_components"]) == (120, 80, 1)
    assert list(rows) == ["id", "depth", "component_1"]
    assert_allclose(rows.iloc[:, 2:], CountPCA().fit_transform(X, batch=BATCH), atol=1e-3)


def test_denoise_takes_the_batch_from_a_sheet(run_cli):
    CELLS.to_csv("y.csv")
    pd.DataFrame({"plate": BATCH, "day": "x"}, CELLS.index)[::-1].to_csv("sheet.csv")
    run = run_cli("denoise", "y.csv", *OPTIONS, "--labels", "sheet.csv", "--out", "o.csv")
    assert "no effect" not in run.stderr
    expected = CountPCA().fit(X, batch=BATCH).denoise(X, batch=BATCH)
    assert_allclose(pd.read_csv("o.csv", index_col="id"), expected, rtol=1e-4, atol=1e-4)


def test_cluster_writes_an_h5ad_and_a_report(run_cli):
    anndata = pytest.importorskip("anndata")
    CELLS.assign(plate=BATCH, cluster=np.where(KINDS, "T", "B")).to_csv("x.csv")
    run = run_cli("cluster", "x.csv", *OPTIONS, "--out", "o.h5ad", "--report", "r.html")
    assert run.stdout.startswith("2 clusters")
    cells = anndata.read_h5ad("o.h5ad")
    assert (cells.to_df() == CELLS).all(axis=None)
    assert adjusted_rand_score(cells.obs["cluster_input"], cells.obs["cluster"]) == 1
    assert cells.uns["cluster_markers"]["names"]["0"][0] in CELLS.columns[:25]
    assert "Marker genes" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize("command", ["cluster", "denoise"])
def test_a_saved_model_gives_the_same_result(run_cli, command):
    run_cli(command, "x.csv", *OPTIONS, "--save", "m.rmt", "--out", "fitted.csv")
    run_cli("predict", "m.rmt", "x.csv", "--out", "applied.csv")
    pd.testing.assert_frame_equal(pd.read_csv("applied.csv"), pd.read_csv("fitted.csv"))


@pytest.mark.parametrize("command", ["cluster", "denoise", "inspect"])
def test_a_stricter_significance_raises_the_edge(run_cli, command):
    runs = (run_cli(command, "x.csv", *OPTIONS, "--json", "--significance", s) for s in (0.1, 1e-4))
    loose, strict = (json.loads(run.stdout)["noise_edge"] for run in runs)
    assert loose < strict


def test_cluster_says_which_column_the_clusters_follow(run_cli):
    CELLS.assign(plate=BATCH, tissue=np.where(KINDS, "T", "B")).to_csv("x.csv")
    assert json.loads(run_cli("cluster", "x.csv", *OPTIONS, "--json").stdout)["follows"] == [
        "tissue"
    ]


def test_cluster_labels_another_file(run_cli):
    CELLS.assign(plate=BATCH + 1)[60:80].to_csv("y.csv")
    run_cli("cluster", "x.csv", *OPTIONS, "--predict", "y.csv", "--out", "o.csv")
    assert pd.read_csv("o.csv")["cluster"].tolist() == KINDS[60:80].tolist()
    CELLS.to_csv("y.csv")
    assert "no column 'plate'" in run_cli("cluster", "x.csv", *OPTIONS, "--predict", "y.csv").stderr


@pytest.mark.parametrize(
    ("command", "slot", "key"),
    [
        ("cluster", "obs", "cluster"),
        ("inspect", "obsm", "X_pca"),
        ("denoise", "layers", "denoised"),
    ],
)
def test_any_table_can_be_written_as_h5ad_and_counts_get_an_offer(run_cli, command, slot, key):
    anndata = pytest.importorskip("anndata")
    assert "add --counts" in run_cli(command, "x.csv", "--out", "o.h5ad").stderr
    assert len(getattr(anndata.read_h5ad("o.h5ad"), slot)[key]) == 120


@pytest.mark.parametrize("table", [np.log1p(CELLS), CELLS.clip(upper=5), CELLS - 1])
def test_other_tables_get_no_offer(run_cli, table):
    table.to_csv("y.csv")
    run = run_cli("inspect", "y.csv")
    assert (run.exit_code, "--counts" in run.stderr) == (0, False)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["inspect", "--batch", "plate"], 2, "only with --counts"),
        (["inspect", "--counts", "--batch", "day"], 2, "day"),
        (["denoise", "--counts", "--noise-variance", 1], 2, "of no use with --counts"),
        (["denoise", "--predict", "x.csv"], 0, "--predict has no effect"),
        (["denoise", "--seed", 3], 0, "--seed has no effect"),
        (["inspect", "--labels", "labels.txt"], 0, "--labels has no effect"),
        (["inspect", "--target", "plate"], 0, "--target only keeps"),
        (["inspect", "--group-pattern", "(c)"], 0, "--group-pattern has no effect"),
    ],
)
def test_no_flag_is_idle_in_silence(run_cli, arguments, status, message):
    np.savetxt("labels.txt", KINDS, "%d")
    run = run_cli(arguments[0], "x.csv", *arguments[1:])
    assert (run.exit_code, message in run.stderr) == (status, True)
