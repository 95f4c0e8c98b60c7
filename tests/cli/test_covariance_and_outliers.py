import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmtlearn.covariance import NonlinearShrinkage, OutlierDetector, RobustCovariance


def table(n_samples, n_features, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n_samples, n_features)) + rng.standard_normal((n_samples, 1))
    ids = pd.Index([f"s{seed}-{row}" for row in range(n_samples)], name="sample")
    return pd.DataFrame(values, ids, [f"$c{column}^" for column in range(n_features)])


@pytest.mark.parametrize(
    ("method", "model"),
    [
        ("shrinkage", NonlinearShrinkage()),
        ("robust", RobustCovariance()),
        ("regularized_tyler", RobustCovariance("regularized_tyler")),
    ],
)
def test_covariance_writes_the_matrix_under_the_column_names(run_cli, method, model):
    frame = table(15, 20)
    frame.to_csv("in.csv")
    result = run_cli("covariance", "in.csv", "--method", method, "--out", "out.csv", "--json")
    facts, written = json.loads(result.stdout), pd.read_csv("out.csv", index_col=0)
    assert (facts["n_samples"], facts["n_features"], facts["method"]) == (15, 20, method)
    assert list(written.index) == list(written.columns) == list(frame.columns)
    assert_allclose(written, model.fit(frame).covariance_, rtol=1e-5, atol=1e-8)


def test_prices_get_a_caution_unless_turned_into_returns(run_cli):
    prices = 100 * (1 + 0.01 * table(120, 8)).cumprod()
    prices.to_csv("prices.csv")
    assert (
        "--returns"
        in json.loads(run_cli("covariance", "prices.csv", "--json").stdout)["cautions"][0]
    )
    result = run_cli("covariance", "prices.csv", "--returns", "--json", "--out", "out.csv")
    assert json.loads(result.stdout)["cautions"] == []
    expected = NonlinearShrinkage().fit(prices.pct_change()[1:]).covariance_
    assert_allclose(pd.read_csv("out.csv", index_col=0), expected, rtol=0.03)


def test_a_matrix_too_large_for_memory_is_refused(run_cli, monkeypatch, tmp_path):
    monkeypatch.setattr("rmtlearn._core.data.memory.memory_limit", lambda: 10**8)
    table(6, 5000).to_csv("wide.csv")
    result = run_cli("covariance", "wide.csv", "--out", "out.csv")
    assert result.exit_code == 2
    assert "5,000 × 5,000 would need 0.2 GB" in result.stderr
    assert not (tmp_path / "out.csv").exists()


def test_the_robust_report_names_the_rows_set_aside(run_cli, tmp_path):
    frame = table(40, 6)
    frame.iloc[17] *= 500
    frame.to_csv("in.csv")
    run_cli("covariance", "in.csv", "--method", "robust", "--report", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "s0-17" in page
    assert page.count("<img") == 3


def test_outliers_writes_a_flag_and_a_p_value_for_each_row(run_cli, tmp_path):
    frame = table(60, 80)
    frame.iloc[17, 3] = 1e8
    frame.to_csv("in.csv")
    options = ["--out", "out.csv", "--report", "report.html", "--significance", 0.1, "--json"]
    facts = json.loads(run_cli("outliers", "in.csv", *options).stdout)
    written, model = pd.read_csv("out.csv", index_col=0), OutlierDetector(0.1).fit(frame)
    assert list(written.index) == list(frame.index)
    assert_allclose(written["p_value"], model.p_values_, rtol=1e-5)
    assert list(written["outlier"] == 1) == list(model.predict(frame) == -1)
    assert (facts["outliers"][0]["row"], facts["n_gross"]) == ("s0-17", 1)
    assert "s0-17" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_outliers_tests_another_file_by_column_name(run_cli):
    old, new = table(80, 10), 3 * table(25, 10, seed=1)
    old.to_csv("old.csv")
    new.iloc[:, ::-1].to_csv("new.csv")
    result = run_cli("outliers", "old.csv", "--predict", "new.csv", "--out", "out.csv", "--json")
    facts, written = json.loads(result.stdout), pd.read_csv("out.csv", index_col=0)
    assert list(written.index) == list(new.index)
    assert_allclose(written["distance"], -OutlierDetector().fit(old).score_samples(new), rtol=1e-5)
    assert (facts["n_samples"], facts["n_tested"]) == (80, 25)
    assert facts["p_value"] < 1e-4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["outliers", "--significance", 5], "between 0 and 1"),
        (["covariance", "--method", "tyler"], "more rows than columns"),
        (["covariance", "--out", "in.csv"], "is an input"),
    ],
)
def test_a_mistake_gets_a_message(run_cli, arguments, message):
    table(10, 20).to_csv("in.csv")
    result = run_cli(*arguments, "in.csv")
    assert result.exit_code == 2
    assert message in result.stderr
