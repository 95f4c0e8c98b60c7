"""Reading and writing, through the commands."""

import gzip
import json
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from rmtlearn.cli._app import app
from rmtlearn.cli._output import Output
from rmtlearn.cli._table_file import TableFile

TABLE_COMMANDS = [
    "inspect",
    "cluster",
    "classify",
    "regress",
    "denoise",
    "covariance",
    "outliers",
    "forecast",
]
MARKUP = "<script>[bold]$\\frac{$\x1b[31m"


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 6)) + 5 * (np.arange(60) % 2)[:, None]
    return pd.DataFrame(X, pd.Index([f"r{row}" for row in range(60)], name="id")).add_prefix("x")


def read_back(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", TABLE_COMMANDS)
def test_every_table_command_has_the_same_options(name):
    options = {parameter.name for parameter in get_command(app).commands[name].params}
    assert {field.name for field in (*fields(TableFile), *fields(Output))} <= options


def test_every_option_reaches_the_reader(run_cli, frame):
    frame.iloc[0, 0] = -9
    text = frame.T.rename_axis("protein").to_csv(sep="\t", decimal=",")
    options = (
        "--transpose --id protein --ignore x1,r5 --na -9 --missing drop-rows --header --table 1"
    )
    result = run_cli(
        "denoise",
        "-",
        *options.split(),
        "--separator",
        "tab",
        "--decimal",
        ",",
        "--json",
        input=text,
    )
    assert result.stderr.startswith("Read standard input: 58 rows and 5 numeric columns.")
    assert json.loads(result.stdout)["n_features"] == 5


@pytest.mark.parametrize(
    "command",
    [
        ["classify", "--method", "linear"],
        ["cluster"],
        ["denoise"],
        ["covariance"],
        ["outliers"],
        ["inspect"],
        ["forecast"],
    ],
    ids=lambda command: command[0],
)
def test_markup_stays_text(run_cli, tmp_path, frame, command):
    frame = frame.iloc[:, :2] if command[0] == "forecast" else frame
    frame = frame.add_prefix(MARKUP).add_prefix(MARKUP, axis=0)
    frame.iloc[-1] += 30
    frame.assign(y=[MARKUP + "a", MARKUP + "b"] * 30).to_csv(tmp_path / "<i>$_$.csv")
    target = [] if command[0] == "forecast" else ["--target", "y"]
    result = run_cli(*command, "<i>$_$.csv", *target, "--report", "report.html")
    assert result.exit_code == 0
    assert "\x1b" not in result.output
    page = (tmp_path / "report.html").read_text()
    assert "<script>" not in page and "<i>$" not in page
    assert "&lt;i&gt;$_$.csv" in page


def test_a_caution_about_the_file_reaches_every_output(run_cli, tmp_path, frame):
    frame.assign(y=["north", "NORTH", "south"] * 20).to_csv(tmp_path / "a.csv")
    result = run_cli("covariance", "a.csv", "--target", "y", "--json", "--report", "a.html")
    assert "differ only in letter case" in json.loads(result.stdout)["cautions"][0]
    assert "differ only in letter case" in (tmp_path / "a.html").read_text()
    assert "Caution: In the target" in run_cli("covariance", "a.csv", "--target", "y").stdout
    assert "In the target" not in run_cli("covariance", "a.csv").stdout


def test_a_pattern_on_a_command_without_groups_gets_a_note(run_cli, tmp_path, frame):
    frame.to_csv(tmp_path / "a.csv")
    notes = run_cli("covariance", "a.csv", "--group-pattern", "r(.)").stderr
    assert "--group-pattern has no effect" in notes and "fall into" not in notes


def test_ids_come_back_and_formulas_stay_text(run_cli, tmp_path, frame):
    odd = ["007", "1e5", "NA", "Gabès", "-1", "=1+1"]
    frame.set_axis(pd.Index(odd + list(frame.index[6:]), name="id")).to_csv(
        tmp_path / "a.csv", encoding="latin-1"
    )
    run_cli("denoise", "a.csv", "--out", "out.csv")
    assert read_back(tmp_path / "out.csv")["id"][:7].tolist() == [*odd[:5], "'=1+1", "r6"]


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ("--out link.csv", "is an input"),
        ("--labels y.txt --report y.txt", "is an input"),
        ("--predict y.txt --out y.txt", "is an input"),
        ("--out b --report ./b", "the same file"),
        ("--out b.xlsx", "cannot write .xlsx"),
        ("--out b.parquet", "cannot write .parquet"),
        ("--report b.pdf", "cannot write .pdf"),
        ("--out absent/b.csv", "does not exist"),
    ],
)
def test_outputs_are_refused_before_reading(run_cli, tmp_path, frame, outputs, cause):
    frame.to_csv(tmp_path / "a.csv")
    (tmp_path / "link.csv").symlink_to("a.csv")
    (tmp_path / "y.txt").write_text("y")
    result = run_cli("denoise", "a.csv", *outputs.split())
    assert result.exit_code == 2
    assert result.stderr.startswith("Error: ") and cause in result.stderr


@pytest.mark.parametrize(
    "data", [b"", b"a,b\n", bytes(range(256)), b"1,2,3\n4,5,6\n7\n", gzip.compress(b"1,2\n")[:-5]]
)
def test_bad_input_is_one_message(run_cli, tmp_path, data):
    (tmp_path / "a.csv").write_bytes(data)
    result = run_cli("cluster", "a.csv")
    assert result.exit_code == 2
    assert result.output.startswith("Error: a.csv ") and result.output.count("\n") == 1


def run_capped(folder, limit, size, *args):
    pytest.importorskip("resource")
    cap = f"import resource; resource.setrlimit(resource.{limit}, ({size}, {size}))"
    program = [sys.executable, "-B", "-c", f"{cap}; from rmtlearn.cli._app import main; main()"]
    return subprocess.run(
        [*program, *args], cwd=folder, capture_output=True, text=True, timeout=120
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
@pytest.mark.parametrize("name", ["wide.npy", "claim.mtx", "endless.csv.gz"])
def test_an_impossible_job_is_refused_under_a_cap_on_memory(tmp_path, name):
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).standard_normal((8, 200_000), "f4"))
    (tmp_path / "claim.mtx").write_text(
        f"%%MatrixMarket matrix coordinate real general\n{10**12} {10**12} 1\n1 1 1\n"
    )
    (tmp_path / "endless.csv.gz").write_bytes(gzip.compress(b"0," * 500_000) * 10_000)
    result = run_capped(tmp_path, "RLIMIT_AS", 3 * 10**9, "covariance", name)
    assert result.returncode == 2
    assert "would need" in result.stderr and "Traceback" not in result.stderr


def test_a_full_disk_leaves_nothing_behind(tmp_path, frame):
    frame.to_csv(tmp_path / "a.csv")
    result = run_capped(tmp_path, "RLIMIT_FSIZE", 1000, "denoise", "a.csv", "--out", "out.csv")
    assert result.returncode == 2
    assert "Error: out.csv: File too large." in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_a_parquet_folder_on_a_cluster_matches_the_file(run_cli, tmp_path, frame):
    distributed = pytest.importorskip("distributed")
    frame.to_csv(tmp_path / "a.csv")
    (tmp_path / "parts").mkdir()
    for start in (0, 25, 50):
        frame[start : start + 25].to_parquet(tmp_path / "parts" / f"{start}.parquet")
    run_cli("denoise", "a.csv", "--out", "whole.csv")
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        pytest.importorskip("dask").config.set({"optimization.fuse.active": None}),
        distributed.LocalCluster(n_workers=2, processes=False, **settings) as cluster,
    ):
        command = ["denoise", "parts", "--scheduler", cluster.scheduler_address]
        try:
            result = run_cli(*command, "--out", "parts.csv")
        finally:
            distributed.default_client().close()
        assert result.exit_code == 0
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 0
    whole, parts = (pd.read_csv(tmp_path / name) for name in ("whole.csv", "parts.csv"))
    pd.testing.assert_frame_equal(parts, whole, atol=1e-6)


def test_prices_to_a_covariance(run_cli, tmp_path, real_data):
    prices = real_data / "files" / "stock_prices.csv"
    result = run_cli(
        "covariance", prices, "--returns", "--missing", "drop-rows", "--out", "out.csv", "--json"
    )
    assert json.loads(result.stdout)["n_samples"] == 895
    covariance = pd.read_csv(tmp_path / "out.csv", index_col=0)
    sample = pd.read_csv(prices, index_col=0).dropna().pct_change().cov()
    assert list(covariance) == list(covariance.index) == list(sample)
    assert np.linalg.norm(covariance - sample) < 0.2 * np.linalg.norm(sample)


def test_a_workbook_to_a_classifier_with_groups(run_cli, real_data):
    mice = real_data / "files" / "Data_Cortex_Nuclear.xlsx"
    command = ["classify", mice, "--target", "class", "--missing", "mean", "--json"]
    by_row, by_mouse = run_cli(*command), run_cli(*command, "--group-pattern", "(.+)_")
    assert "--group-pattern '(.+)_'" in by_row.stderr
    assert "72 groups" in by_mouse.stderr
    errors = [json.loads(run.stdout)["predicted_error"] for run in (by_row, by_mouse)]
    assert errors[1] > errors[0] + 0.1


def test_gct_and_cls_to_clusters(run_cli, tmp_path, real_data):
    files = real_data / "files"
    result = run_cli(
        "cluster",
        files / "Leukemia_hgu95av2.gct",
        "--labels",
        files / "Leukemia.cls",
        "-k",
        2,
        "--out",
        "out.csv",
        "--json",
    )
    assert json.loads(result.stdout)["label_agreement"] > 0.85
    assert read_back(tmp_path / "out.csv")["id"].iloc[[0, -1]].tolist() == ["ALL_1", "AML_24"]


def test_a_plain_run_does_not_load_scipys_statistics_but_still_can(tmp_path):
    np.savetxt(tmp_path / "t.csv", np.random.default_rng(0).normal(size=(30, 3)), delimiter=",")
    script = """
import contextlib, sys
from rmtlearn.cli._app import main
with contextlib.suppress(SystemExit):
    main()
assert "scipy.stats" not in sys.modules
from sklearn.utils.fixes import scipy
assert scipy.stats.norm.cdf(0) == 0.5
"""
    command = [sys.executable, "-c", script, "cluster", "t.csv", "--out", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "out.csv").exists()
