import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmtlearn._core.linalg.partitions import matched_accuracy
from rmtlearn.datasets import make_gaussian_mixture


def write_tumors(path, seed=0, **options):
    X, y = make_gaussian_mixture([50, 30], 9 * np.eye(2, 60), random_state=seed)
    ids = pd.Index([f"T{row:03}" for row in range(80)], name="tumor")
    pd.DataFrame(X, ids).add_prefix("gene").to_csv(path, **options)
    return y


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_a_file_gives_labels_a_summary_and_a_report(run_cli, name, separator):
    y = write_tumors(name, sep=separator)
    result = run_cli("cluster", name, "--out", "labels.csv", "--report", "report.html", "--json")
    labels, page = pd.read_csv("labels.csv"), Path("report.html").read_text(encoding="utf-8")
    facts = json.loads(result.stdout)
    assert result.exit_code == 0
    assert (facts["n_samples"], facts["n_features"], facts["n_clusters"]) == (80, 60, 2)
    assert list(labels) == ["tumor", "cluster"]
    assert labels["tumor"][79] == "T079"
    assert list(labels["cluster"]) == list(y)
    assert page.count("data:image/png") == 6
    assert page.index("2 clusters in 80 rows") < page.index("<img") < page.index("gene0 (+")
    assert result.stderr.splitlines()[0] in html.unescape(page)
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_predict_labels_the_rows_of_another_file(run_cli):
    write_tumors("old.csv")
    y = write_tumors("new.csv", seed=1)
    assert (
        run_cli("cluster", "old.csv", "-k", 2, "--predict", "new.csv", "--out", "o.csv").exit_code
        == 0
    )
    assert list(pd.read_csv("o.csv")["cluster"]) == list(y)


def test_known_labels_are_compared_and_not_used(run_cli):
    y = write_tumors("t.csv")
    y[:8] = 1
    pd.read_csv("t.csv").assign(kind=1000 * y).to_csv("t.csv", index=False)
    facts = json.loads(run_cli("cluster", "t.csv", "--target", "kind", "--json").stdout)
    assert (facts["n_features"], facts["label_agreement"]) == (60, 0.9)


def test_labels_of_the_fitted_file_are_compared_when_another_file_is_labeled(run_cli):
    y = write_tumors("t.csv")
    write_tumors("new.csv", seed=1)
    Path("y.txt").write_text("\n".join(np.array(["ALL", "AML"])[y]))
    result = run_cli("cluster", "t.csv", "--labels", "y.txt", "--predict", "new.csv", "--json")
    assert json.loads(result.stdout)["label_agreement"] == 1


def test_the_summary_says_which_text_columns_the_clusters_follow(run_cli):
    y, rng = write_tumors("t.csv"), np.random.default_rng(0)
    about = {"batch": np.array(["may", "june"])[y], "sex": rng.choice(["f", "m"], 80)}
    pd.read_csv("t.csv").assign(**about).to_csv("t.csv", index=False)
    facts = json.loads(run_cli("cluster", "t.csv", "-k", 4, "--json").stdout)
    assert facts["follows"] == ["batch"]
    assert facts["annotations"][0] == {"column": "batch", "association": 1, "followed": True}
    assert facts["annotations"][1]["association"] < 0.1
    assert facts["details"][0].startswith("The clusters follow batch (1.00)")


def test_the_columns_of_a_sample_sheet_are_compared_whether_text_or_numbers(run_cli):
    y, rng = write_tumors("t.csv"), np.random.default_rng(0)
    sheet = pd.read_csv("t.csv")[["tumor"]].assign(
        quality=5 * y + rng.standard_normal(80), age=rng.normal(60, 9, 80), site="Leeds"
    )
    sheet.sample(frac=1, random_state=0).to_csv("sheet.csv", index=False)
    facts = json.loads(run_cli("cluster", "t.csv", "--labels", "sheet.csv", "--json").stdout)
    assert facts["follows"] == ["quality"]
    assert [row["column"] for row in facts["annotations"]] == ["quality", "age"]


def test_significance_sets_the_strength_that_a_gap_needs(run_cli):
    write_tumors("t.csv")
    facts = json.loads(run_cli("cluster", "t.csv", "--significance", 0.05, "--json").stdout)
    assert "at least 3.0 standard errors" in facts["details"][0]


def test_the_tree_adds_a_column_for_each_level(run_cli):
    y = write_tumors("old.csv")
    options = ["--tree", "--max-clusters", 5, "--predict", "old.csv", "--out", "o.csv"]
    assert run_cli("cluster", "old.csv", *options).exit_code == 0
    levels = pd.read_csv("o.csv", index_col=0)
    assert list(levels) == ["cluster", *(f"cluster_of_{count}" for count in range(2, 6))]
    assert list(levels.nunique()) == [2, 2, 3, 4, 5]
    assert list(levels["cluster_of_2"]) == list(y)


def test_a_column_in_other_units_is_named_as_in_the_file(run_cli):
    y = write_tumors("t.csv")
    weight = np.random.default_rng(0).normal(0, 50, 80)
    pd.read_csv("t.csv").assign(weight=weight).to_csv("t.csv", index=False)
    result = run_cli("cluster", "t.csv", "--out", "o.csv")
    assert "other columns: weight." in " ".join(result.stdout.split())
    assert list(pd.read_csv("o.csv")["cluster"]) == list(y)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n1.5,2\nNaN,3\n4,5.5\n", [], "missing"),
        ("a,b\n1.5,2\ninf,3\n4,5.5\n", [], "infinit"),
        ("a,b\n1.5,2\n2.5,3\n4,5.5\n", ["-k", 4], "4 clusters of only 3 rows"),
        ("a,b\n" + "1.5,2.5\n" * 9, [], "identical"),
        ("a,b\n1.5,2\n2.5,3\n", ["-k", 2, "--max-clusters", 9], "leave one out"),
        ("a,b\n1.5,2\n2.5,3\n", ["--counts", "--tree"], "do not work with --counts"),
    ],
)
def test_bad_input_exits_with_a_message_and_writes_nothing(run_cli, text, options, cause):
    Path("bad.csv").write_text(text)
    result = run_cli("cluster", "bad.csv", "--out", "labels.csv", *options)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not Path("labels.csv").exists()


def test_demo_beats_the_peers_and_writes_a_report(run_cli):
    result = run_cli("demo", "--json")
    rows = json.loads(result.stdout)["comparison"]
    for row in rows:
        ours, *peers = (int(row[key][:-1]) for key in ["rmtlearn", "KMeans", "SpectralClustering"])
        assert ours > max(peers)
    assert (len(rows), rows[2]["rmtlearn"]) == (3, "100%")
    ours = json.loads(result.stdout)["classification"][0]
    low, high = map(int, re.findall(r"\d+", ours["predicted"]))
    assert low <= int(ours["measured"][:-1]) <= high < 37  # the share of unpaid loans
    assert "Pure noise: One cluster" in Path("rmtlearn-demo.html").read_text(encoding="utf-8")


def test_golub_leukemia_as_a_csv(run_cli, real_data):
    arrays = np.load(real_data / "golub_leukemia.npz")
    pd.DataFrame(arrays["X"]).add_prefix("probe").to_csv("golub.csv", index=False)
    assert run_cli("cluster", "golub.csv", "-k", 2, "--out", "labels.csv").exit_code == 0
    assert matched_accuracy(arrays["y"], pd.read_csv("labels.csv")["cluster"]) > 0.85


def test_khan_tumors_as_r_wrote_them(run_cli, real_data):
    result = run_cli(
        "cluster", real_data / "files" / "Khan_xtest.csv", "--report", "r.html", "--json"
    )
    facts = json.loads(result.stdout)
    assert (facts["n_samples"], facts["n_features"]) == (20, 2308)
