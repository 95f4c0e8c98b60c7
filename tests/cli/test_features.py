import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmtlearn.feature_selection import FeatureTest

GENES = ["<b>$x^$", "=1+1", *(f"g{j}" for j in range(2, 120))]


@pytest.fixture
def study(run_cli):
    """Genes in rows, and a sample sheet in another order."""
    rng, places = np.random.default_rng(0), np.arange(24)
    sheet = pd.DataFrame(
        {
            "state": np.resize(["well", "ill"], 24),
            "age": rng.normal(50, 9, 24).round(1),
            "batch": 1 + places // 8,
            "patient": [f"p{i // 2}" for i in places],
            "tissue": np.resize(["gut", "lung", "skin"], 24),
        },
        index=pd.Index([f"s{i}" for i in places], name="sample"),
    )
    genes = pd.DataFrame(rng.standard_normal((24, 120)), sheet.index, GENES)
    genes.loc[sheet.state == "ill", GENES[:4]] += 4
    genes.iloc[3, 5] = np.nan
    genes.T.rename_axis("gene").to_csv("genes.csv")
    sheet.iloc[::-1].to_csv("sheet.csv")
    return genes, sheet


def on_sheet(run_cli, *options):
    run = run_cli("features", "genes.csv", "--transpose", "--labels", "sheet.csv", *options)
    assert run.exit_code == 0, run.stderr
    return run


def test_result_json_and_report(run_cli, study):
    genes, sheet = study
    options = ["--target", "state", "--adjust", "age,batch", "--fdr", 0.01]
    run = on_sheet(run_cli, *options, "--out", "out.csv", "--report", "r.html", "--json")
    expected = FeatureTest(0.01).fit(genes, sheet.state, covariates=sheet[["age", "batch"]])
    out, facts = pd.read_csv("out.csv"), json.loads(run.stdout)
    assert list(out) == ["feature", "effect", "p_value", "q_value", "selected"]
    assert list(out.feature) == [GENES[0], "'=1+1", *GENES[2:]]
    np.testing.assert_allclose(out.q_value, expected.q_values_)
    np.testing.assert_array_equal(out.selected, expected.get_support())
    assert out.selected[:4].all() and (out.effect[:4] < -3).all()
    assert (facts["n_samples"], facts["n_features"]) == (24, 120)
    assert facts["n_selected"] == out.selected.sum()
    assert {row["feature"] for row in facts["top_features"][:4]} == set(GENES[:4])
    page = Path("r.html").read_text(encoding="utf-8")
    assert page.count("<img") == 3 and GENES[0] not in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--target", "state", "--groups", "patient"], "paired test"),
        (["--target", "age"], "taken as a number"),
        (["--target", "batch"], "classes are 1, 2 and 3"),
        (["--target", "batch", "--target-type", "numeric"], "taken as a number"),
        (["--target", "state", "--n-factors", 2], "Took out 2 hidden"),
        (["--target", "state", "--seed", 1], "--seed has no effect"),
    ],
)
def test_options_reach_the_test(run_cli, study, options, words):
    run = on_sheet(run_cli, *options)
    assert words in " ".join((run.stdout + run.stderr).split())


def test_each_of_several_classes_gets_a_column_and_no_discovery_a_report(run_cli, study):
    run = on_sheet(
        run_cli, "--target", "tissue", "--fdr", 1e-4, "--out", "o.csv", "--report", "r.html"
    )
    assert list(pd.read_csv("o.csv"))[5:] == ["effect_gut", "effect_lung", "effect_skin"]
    assert run.stdout.startswith("No evidence") and "Top features" not in run.stdout
    assert Path("r.html").read_text(encoding="utf-8").count("<img") == 2


def test_columns_of_the_file_serve_too_and_rows_with_no_target_are_left_out(run_cli, study):
    genes, sheet = study
    table = genes.assign(dose=sheet.age.mask(sheet.index == "s0"), batch=sheet.batch)
    table.to_csv("all.csv", sep=";", decimal=",")
    run = run_cli("features", "all.csv", "--target", "dose", "--adjust", "batch", "--out", "o.csv")
    assert "Left out 1 row with no target" in run.stderr
    expected = FeatureTest().fit(genes[1:], sheet.age[1:], covariates=sheet.batch[1:])
    np.testing.assert_allclose(pd.read_csv("o.csv").effect, expected.effects_)


def test_a_saved_selection_picks_the_columns_of_another_file(run_cli, study):
    options = ["--fdr", 1e-4, "--save", "genes.rmt"]
    assert "keeps no column" in on_sheet(run_cli, "--target", "tissue", *options).stderr
    on_sheet(run_cli, "--target", "state", *options)
    (study[0].iloc[:3, ::-1] + 1).T.rename_axis("gene").to_csv("new.csv")
    assert run_cli("predict", "genes.rmt", "new.csv", "--out", "out.csv").exit_code == 0
    np.testing.assert_allclose(pd.read_csv("out.csv", index_col=0), study[0].iloc[:3, :4] + 1)


def test_counts_get_a_note(run_cli, study):
    counts = np.random.default_rng(0).poisson(50 * np.exp(study[0].fillna(0) / 3))
    pd.DataFrame(counts, study[0].index, GENES).T.rename_axis("gene").to_csv("genes.csv")
    assert "holds counts" in on_sheet(run_cli, "--target", "state").stdout
    assert "holds counts" not in on_sheet(run_cli, "--target", "state", "--no-counts").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--target"),
        (["--target", "state", "--adjust", "weight"], "weight"),
        (["--target", "state", "--adjust", "state"], "target"),
        (["--target", "state", "--fdr", 5], "--false-discovery-rate"),
        (["--target", "state", "--counts"], "negative"),
    ],
)
def test_bad_input_gets_one_message(run_cli, study, options, cause):
    run = run_cli("features", "genes.csv", "--transpose", "--labels", "sheet.csv", *options)
    assert (run.exit_code, run.stdout) == (2, "") and cause in run.stderr.splitlines()[-1]
