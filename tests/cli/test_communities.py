import csv
import gzip
import json
from itertools import combinations
from pathlib import Path

import pytest

LEFT = ["007", "1e5", "NA", "Zoé", "$x^$", "<b>7</b>"]
RIGHT = ["7", "a", "b", "c", "d"]
EDGES = [*combinations(LEFT, 2), ("007", "7"), *combinations(RIGHT, 2)]
TEXT = "source,target\n" + "".join(f"{a},{b}\n" for a, b in EDGES)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "ties.csv").write_text(TEXT, encoding="utf-8")
    return "ties.csv"


def test_result_json_and_report(run_cli, file):
    run = run_cli("communities", file, "--out", "out.csv", "--report", "r.html", "--json")
    assert run.exit_code == 0 and run.stderr.startswith("Read ties.csv as an edge list")
    facts = json.loads(run.stdout)
    assert (facts["n_nodes"], facts["n_edges"], facts["n_communities"]) == (11, 26, 2)
    header, *rows = csv.reader(Path("out.csv").read_text(encoding="utf-8").splitlines())
    assert header == ["node", "community", "confidence"]
    assert [row[:2] for row in rows] == [[a, "0"] for a in LEFT] + [[b, "1"] for b in RIGHT]
    assert Path("r.html").read_text(encoding="utf-8").count("<img") == 4


def test_standard_input_reads_like_a_file(run_cli, file):
    piped = run_cli("communities", "-", input=gzip.compress(TEXT.encode("utf-16")))
    assert piped.exit_code == 0 and piped.stdout == run_cli("communities", file).stdout


def test_labels_are_compared_and_never_used(run_cli, file):
    plain = json.loads(run_cli("communities", file, "--json").stdout)
    known = dict.fromkeys(RIGHT, "r") | dict.fromkeys(LEFT, "l") | {"NA": "r"}
    Path("known.csv").write_text("".join(f"{a},{b}\n" for a, b in known.items()), encoding="utf-8")
    facts = json.loads(run_cli("communities", file, "--labels", "known.csv", "--json").stdout)
    assert facts["label_agreement"] == pytest.approx(10 / 11)
    assert facts["communities"] == plain["communities"]


def test_options_reach_the_reader_and_the_model(run_cli, file):
    options = ["-k", 2, "--method", "l_alpha", "--columns", "target,source", "--separator", ","]
    run = run_cli("communities", file, *options, "--json")
    assert "columns 'target' and 'source'" in run.stderr
    assert json.loads(run.stdout)["degree_exponent"] is not None


@pytest.mark.parametrize("method", ["bethe_hessian", "bethe-hessian"])
def test_a_choice_has_either_spelling(run_cli, file, method):
    run = run_cli("communities", file, "--method", method, "--json")
    assert json.loads(run.stdout)["method"] == "bethe_hessian"


def test_the_significance_is_the_level_of_the_test(run_cli, file):
    p_value = json.loads(run_cli("communities", file, "--json").stdout)["p_value"]
    for level, count in [(2 * p_value, 2), (p_value / 2, 1)]:
        run = run_cli("communities", file, "--significance", level, "--json")
        assert json.loads(run.stdout)["n_communities"] == count


def test_a_graph_with_no_edges_still_gets_a_report(run_cli):
    Path("loop.txt").write_text("1 1\n2 2\n")
    run = run_cli("communities", "loop.txt", "--report", "r.html")
    assert run.exit_code == 0 and run.stdout.startswith("No communities")


@pytest.mark.parametrize(
    ("contents", "options", "cause"),
    [
        (b"", [], "empty"),
        (bytes(range(256)), [], "binary"),
        (b"1 2\n2 3\n3\n", [], "line 3"),
        (gzip.compress(TEXT.encode())[:-20], [], "truncated"),
        (None, [], "folder"),
        (
            b"%%MatrixMarket matrix coordinate pattern general\n" + b"1000000000000 " * 2 + b"1\n",
            [],
            "TB",
        ),
        (b"1 2\n2 3\n", ["-k", 4], "only 3 nodes"),
        (b"1 2\n2 3\n", ["--weight", "w"], "no header"),
        (b"1 2\n2 3\n", ["--target", "2"], "--columns"),
        (b"1 2\n2 3\n", ["--out", "bad"], "input"),
    ],
)
def test_bad_input_gets_one_message(run_cli, contents, options, cause):
    Path("bad").mkdir() if contents is None else Path("bad").write_bytes(contents)
    run = run_cli("communities", "bad", *options)
    assert (run.exit_code, run.stdout, run.stderr.count("Error:")) == (2, "", 1)
    assert cause in run.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-k", 2, "--max-communities", 5], "--max-communities only"),
        (["--unweighted"], "counts as 1"),
        (["--labels", "known.txt", "--target", "kind"], "--target has no effect"),
        (["--degree-exponent", 0.5], "needs --method l-alpha"),
    ],
)
def test_a_flag_that_does_nothing_says_so(run_cli, file, options, words):
    Path("known.txt").write_text("l\n" * 6 + "r\n" * 5)
    assert words in run_cli("communities", file, *options).stderr


def test_the_encoding_serves_the_graph_and_its_labels(run_cli):
    Path("a.csv").write_text(TEXT.replace("Zoé", "Łódź"), encoding="cp1250")
    Path("known.csv").write_text("Łódź,l\na,r\n", encoding="cp1250")
    assert "--encoding" in run_cli("communities", "a.csv").stderr
    options = ["--encoding", "cp1250", "--labels", "known.csv", "--out", "out.csv"]
    assert "100% of the 2 known" in run_cli("communities", "a.csv", *options).stdout
    assert "Łódź" in Path("out.csv").read_text(encoding="utf-8")
