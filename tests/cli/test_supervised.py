import json

import numpy as np
import pandas as pd
import pytest

from rmtlearn.datasets import make_gaussian_mixture

METHODS = ["auto", "kernel", "linear", "random-features"]
BLANK = [3, 4, 50, 79]


@pytest.fixture
def table():
    X, y = make_gaussian_mixture([40, 40], 4 * np.eye(2, 12), random_state=0)
    frame = pd.DataFrame(X).add_prefix("gene")
    frame.insert(0, "sample", [f"s{row:03}" for row in range(80)])
    return frame.assign(kind=np.array(["-1", "tumor"])[y])


@pytest.fixture
def doses(table):
    noise = np.random.default_rng(0).normal(0, 0.3, 80)
    return table.drop(columns="kind").assign(dose=2 * table["gene2"] + table["gene0"] + noise)


def write(frame, name="data.csv", *, blank=()):
    frame = frame.astype({frame.columns[-1]: object})
    frame.iloc[list(blank), -1] = None
    frame.to_csv(name, index=False)


def run(run_cli, *args):
    result = run_cli(*args, "--json", "--out", "out.csv")
    assert result.exit_code == 0, result.stderr
    text_columns = {"predicted": str} if args[0] == "classify" else None
    return json.loads(result.stdout), pd.read_csv("out.csv", dtype=text_columns)


@pytest.mark.parametrize("method", [*METHODS, "semi-supervised"])
def test_classify_labels_the_empty_rows(method, table, run_cli, tmp_path):
    write(table, blank=BLANK)
    options = ["--target", "kind", "--method", method, "--report", "report.html"]
    facts, out = run(run_cli, "classify", "data.csv", *options)
    assert list(out) == [
        "sample",
        "predicted",
        "confidence",
        "probability_-1",
        "probability_tumor",
    ]
    assert out["sample"].tolist() == table["sample"][BLANK].tolist()
    assert out["predicted"].tolist() == table["kind"][BLANK].tolist()
    assert (facts["classes"], facts["n_features"], facts["n_predicted"]) == (
        ["-1", "tumor"],
        12,
        4,
    )
    assert facts["predicted_error"] < 0.1 < facts["trivial_error"]
    assert (tmp_path / "report.html").read_text().count("<img") >= 3


@pytest.mark.parametrize("method", METHODS)
def test_regress_fills_in_the_empty_rows(method, doses, run_cli, tmp_path):
    write(doses, blank=BLANK)
    options = ["--target", "dose", "--method", method, "--level", 0.95, "--report", "report.html"]
    facts, out = run(run_cli, "regress", "data.csv", *options)
    assert list(out) == ["sample", "predicted", "lower", "upper"]
    assert (
        doses["dose"][BLANK].reset_index(drop=True).between(out["lower"], out["upper"]).sum() >= 3
    )
    assert facts["predicted_error"] < 0.1 * facts["trivial_error"]
    assert (tmp_path / "report.html").read_text().count("<img") >= 3


@pytest.mark.parametrize("method", ["kernel", "semi-supervised"])
def test_with_nothing_to_predict_a_wrong_label_is_exposed(method, table, run_cli):
    table.loc[10, "kind"] = "tumor"
    write(table)
    facts, out = run(run_cli, "classify", "data.csv", "--target", "kind", "--method", method)
    assert len(out) == 80
    assert out["predicted"][10] == "-1"
    assert facts["suspect_rows"][0]["row"] == "s010"


def test_listed_rows_keep_their_ids_when_some_targets_are_empty(doses, run_cli):
    doses.loc[60, "dose"] += 20
    write(doses, blank=BLANK)
    facts, _ = run(run_cli, "regress", "data.csv", "--target", "dose")
    assert facts["suspect_rows"][0]["row"] == "s060"


def test_another_file_is_matched_by_column_name_and_scored(table, run_cli):
    write(table[::2])
    write(table[1::2][["sample", *table.columns[-2:0:-1], "kind"]], "new.csv")
    facts, out = run(run_cli, "classify", "data.csv", "--target", "kind", "--predict", "new.csv")
    assert out["sample"].tolist() == table["sample"][1::2].tolist()
    assert (
        facts["measured_error"] == np.mean(out["predicted"] != table["kind"][1::2].to_numpy()) < 0.1
    )


def test_groups_stop_a_patient_from_predicting_itself(run_cli):
    rng, patient = np.random.default_rng(0), np.arange(90) // 3
    frame = pd.DataFrame(rng.normal(size=(30, 20))[patient] + rng.normal(0, 0.1, (90, 20)))
    write(frame.add_prefix("x").assign(patient=patient, kind=patient % 2))
    command = ["classify", "data.csv", "--target", "kind"]
    assert run(run_cli, *command, "--ignore", "patient")[0]["predicted_error"] < 0.05
    facts, _ = run(run_cli, *command, "--groups", "patient")
    assert facts["predicted_error"] > 0.3
    assert facts["n_features"] == 20


def test_rows_beyond_the_assessed_sample_are_marked(doses, run_cli, monkeypatch):
    monkeypatch.setattr("rmtlearn._core.ridge.machine._MAX_EXACT_ROWS", 50)
    monkeypatch.setattr("rmtlearn.svm._base.ENOUGH_ROWS", 30)
    write(doses)
    _, out = run(run_cli, "regress", "data.csv", "--target", "dose", "--method", "kernel")
    assert (len(out), out["left_out"].sum()) == (80, 30)
    assert np.corrcoef(out["predicted"], doses["dose"])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("arguments", "blank", "message"),
    [
        (["classify", "--ignore", "kind"], [], "--target"),
        (["classify", "--target", "knid"], [], "kind"),
        (["classify", "--target", "kind"], range(80), "no labeled row"),
        (["classify", "--target", "kind"], range(40), "one class"),
        (["classify", "--target", "kind", "--method", "semi-supervised"], range(40), "'tumor'"),
        (["classify", "--target", "gene0", "--ignore", "kind"], [], "rmtlearn regress"),
        (["regress", "--target", "kind"], [], "tumor"),
        (["regress", "--target", "gene0", "--level", "90"], [], "between 0 and 1"),
    ],
)
def test_bad_input_exits_with_its_cause(arguments, blank, message, table, run_cli, tmp_path):
    write(table, blank=blank)
    result = run_cli(*arguments, "data.csv", "--out", "out.csv")
    assert result.exit_code == 2
    assert message in result.stderr.split("Error:")[1]
    assert not (tmp_path / "out.csv").exists()


def test_categories_and_empty_cells_are_used_and_the_report_shows_what_matters(
    doses, run_cli, tmp_path
):
    site = np.array(["north", "south"])[np.arange(80) % 2]
    frame = doses.assign(dose=doses.dose + 20 * (site == "north"))
    frame.insert(3, "site", site)
    frame.loc[::7, "gene5"] = np.nan
    write(frame)
    plain = run_cli("regress", "data.csv", "--target", "dose", "--method", "kernel")
    assert "--categories" in plain.stderr
    facts, _ = run(
        run_cli, "regress", "data.csv", "--target", "dose", "--categories", "--report", "r.html"
    )
    assert (facts["method"], facts["n_features"]) == ("auto", 13)
    assert facts["predicted_error"] < 1
    assert "site" in facts["important_columns"][0].values()
    assert "Which columns matter" in (tmp_path / "r.html").read_text("utf-8")


def test_sets_are_written_on_request(table, run_cli):
    write(table.assign(kind=np.where(np.arange(80) % 8, table.kind, "odd")))
    _, out = run(
        run_cli, "classify", "data.csv", "--target", "kind", "--method", "linear", "--level", "0.95"
    )
    sets, truth = (
        out["set"].str.lstrip("'").str.split(" | ", regex=False),
        pd.read_csv("data.csv").kind,
    )
    assert list(out)[-1] == "set"
    assert 0.95 <= np.mean([label in one for label, one in zip(truth, sets, strict=True)]) < 1


def test_unlike_rows_get_no_predicted_error(doses, run_cli):
    write(doses[:50])
    new = doses[50:].copy()
    new.loc[60, "gene2"] = 1e4
    write(new.drop(columns="gene0"), "new.csv")
    options = ["--target", "dose", "--method", "linear", "--predict", "new.csv"]
    facts, out = run(run_cli, "regress", "data.csv", *options)
    cautions = " ".join(facts["cautions"])
    assert "Row 's060' has values far outside" in cautions
    assert "lack 1 column ('gene0'), with" in cautions
    assert facts["predicted_error"] is None
    assert "Expect" not in facts["verdict"]
    assert len(out) == 30
    write(new.drop(columns="gene2"), "new.csv")
    refused = run_cli("regress", "data.csv", *options)
    assert refused.exit_code == 2
    assert "of the model's weight" in refused.stderr


def test_a_level_past_the_rows_gets_a_caution(doses, run_cli):
    write(doses[:18])
    facts, _ = run(
        run_cli, "regress", "data.csv", "--target", "dose", "--method", "kernel", "--level", "0.99"
    )
    assert "18 rows cannot give a 99% interval" in " ".join(facts["cautions"])
