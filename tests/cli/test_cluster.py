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
    assert page.count("data:image/png") == 4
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


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a,b\n1.5,2\nNaN,3\n4,5.5\n", [], "missing"),
        ("a,b\n1.5,2\ninf,3\n4,5.5\n", [], "infinit"),
        ("a,b\n1.5,2\n2.5,3\n4,5.5\n", ["-k", 4], "4 clusters of only 3 rows"),
        ("a,b\n" + "1.5,2.5\n" * 9, [], "identical"),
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
