import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmtlearn.datasets import make_correlated_noise, make_spiked
from rmtlearn.decomposition import SpikedPCA

X, SIGNAL, _ = make_spiked(100, 40, strengths=[20, 10], random_state=0)


def write(name, values):
    frame = pd.DataFrame(values).add_prefix("gene").add_prefix("patient", axis=0)
    frame.rename_axis("who").to_csv(name)
    return name


def test_inspect_writes_each_rows_scores(run_cli):
    run = run_cli("inspect", write("x.csv", X), "--json", "--out", "o.csv", "--report", "r.html")
    facts, rows = json.loads(run.stdout), pd.read_csv("o.csv")
    assert (facts["n_samples"], facts["n_features"], facts["n_components"]) == (100, 40, 2)
    assert facts["components"][0]["heaviest_columns"][0].startswith("gene")
    assert list(rows) == ["who", "distance", "noise_scale", "component_1", "component_2"]
    assert_allclose(rows.iloc[:, 3:], SpikedPCA().fit_transform(X), atol=1e-4)
    assert Path("r.html").read_text().count("<img") == 3


def test_denoise_writes_the_table_without_its_noise(run_cli):
    run = run_cli("denoise", write("x.csv", X), "--out", "o.csv", "--report", "r.html")
    rows = pd.read_csv("o.csv", index_col="who")
    assert "2 components" in run.stdout
    assert (rows.index[0], rows.columns[-1]) == ("patient0", "gene39")
    assert np.mean((rows.to_numpy() - SIGNAL) ** 2) < 0.12
    assert Path("r.html").read_text().count("<img") == 2


def test_denoise_applies_the_fit_to_another_file(run_cli):
    run_cli(
        "denoise", write("x.csv", X[:80]), "--predict", write("y.csv", X[80:]), "--out", "o.csv"
    )
    expected = SpikedPCA().fit(X[:80]).denoise(X[80:])
    assert_allclose(pd.read_csv("o.csv", index_col="who"), expected, atol=1e-4)


def test_denoise_says_when_the_noise_level_is_in_doubt(run_cli):
    smooth = write("x.csv", make_correlated_noise(99, np.arange(1, 41) ** -2.0, random_state=0)[0])
    assert "fine detail" in json.loads(run_cli("denoise", smooth, "--json").stdout)["cautions"][0]
    told = json.loads(run_cli("denoise", smooth, "--json", "--noise-variance", 1e-4).stdout)
    assert (told["cautions"], told["noise_variance"]) == ([], 1e-4)


@pytest.mark.parametrize("command", ["inspect", "denoise"])
@pytest.mark.parametrize("values", [X - SIGNAL, SIGNAL], ids=["no signal", "no noise"])
def test_degenerate_tables_still_get_a_report(run_cli, command, values):
    run = run_cli(command, write("x.csv", values), "--out", "o.csv", "--report", "r.html")
    assert (run.exit_code, len(pd.read_csv("o.csv"))) == (0, 100)


@pytest.mark.parametrize("command", ["inspect", "denoise"])
def test_too_few_rows_are_an_error(run_cli, command):
    run = run_cli(command, write("x.csv", X[:2]))
    assert run.exit_code == 2
    assert "Error:" in run.stderr
