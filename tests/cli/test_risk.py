import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmtlearn.covariance import NonlinearShrinkage, RiskForecaster


def write_prices(n_days=200, names=("AAA", "BBB", "CCC"), late=0):
    """Write prices.csv, newest first, and return the returns, oldest first."""
    rng = np.random.default_rng(0)
    steps = 0.01 * (rng.standard_normal((n_days, len(names))) + rng.standard_normal((n_days, 1)))
    days = pd.bdate_range("2024-01-01", periods=n_days, name="Date")
    prices = pd.DataFrame(50 * np.cumprod(1 + steps, axis=0), days, list(names))
    prices.iloc[:late, 1] = np.nan
    prices[::-1].to_csv("prices.csv")
    return prices.pct_change(fill_method=None)[1:]


def test_risk_sorts_by_date_and_writes_the_portfolio_and_a_report(run_cli, tmp_path):
    model = RiskForecaster(10).fit(write_prices(names=["<i>A", "B", "C"], late=50))
    options = ["--horizon", 10, "--level", 0.95, "--out", "out.csv", "--report", "r.html", "--json"]
    facts = json.loads(run_cli("risk", "prices.csv", "--returns", *options).stdout)
    written, least = pd.read_csv("out.csv", index_col=0), model.minimum_variance_weights_
    assert_allclose(written["minimum_variance_weight"], least, rtol=1e-4)
    assert_allclose(written["volatility"] ** 2, model.covariance_.diagonal(), rtol=1e-4)
    assert facts["value_at_risk"] == pytest.approx(model.value_at_risk(least, 0.95), rel=1e-4)
    assert (facts["n_samples"], facts["n_features"], facts["n_missing"]) == (199, 3, 50)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("<img") == 4
    assert "<i>A" not in page


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("AAA BBB CCC", "ticker,weight\nCCC,0.25\nAAA,0.75\n"),
        ("AAA BBB CCC", "CCC;0,25\nAAA;0,75\n"),
        ("AAA BBB CCC", "CCC,AAA\n0.25,0.75\n"),
        ("AAA BBB CCC", "0.75\n0\n0.25\n"),
        ("AAA BBB CCC", "ticker,price,Weight\nCCC,9.5,0.25\nAAA,3.5,0.75\n"),
        ("AAA BBB CCC", "name,ticker,weight\nCee,CCC,0.25\nAcme,AAA,0.75\n"),
        ("AAA BBB CCC", "date,CCC,AAA\n2024-03-09,0.25,0.75\n"),
        ("AAA BBB ALL", "ticker,weight\nAAA,0.5\nBBB,0\nAAA,0.25\nALL,0.25\n"),
        ("7203 6758 9984", "code,weight\n9984,0.25\n7203,0.75\n"),
    ],
)
def test_weights_may_be_saved_in_several_ways(run_cli, tmp_path, names, text):
    model = RiskForecaster().fit(write_prices(names=names.split()))
    (tmp_path / "w.csv").write_text(text)
    result = run_cli("risk", "prices.csv", "--returns", "--weights", "w.csv", "--json")
    expected = model.volatility([0.75, 0, 0.25])
    assert json.loads(result.stdout)["volatility"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("ticker,weight\nAAA,0.5\nZZZ,0.5\n", [], "lack: ZZZ"),
        ("0.5\n0.5\n", [], "each of the 3 columns"),
        ("ticker,a,b\nAAA,0.5,3\nBBB,0.5,7\n", [], "2 columns of numbers"),
        ("ticker,weight\nAAA,0.5\nBBB,\n", [], "not numbers: BBB"),
        ("AAA,1\n", ["--level", 99], "such as 0.99"),
        ("AAA,1\n", ["--out", "w.csv"], "is an input"),
    ],
)
def test_a_mistake_gets_a_message(run_cli, tmp_path, text, options, message):
    write_prices()
    (tmp_path / "w.csv").write_text(text)
    result = run_cli("risk", "prices.csv", "--returns", "--weights", "w.csv", *options)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("method", ["shrinkage", "robust"])
def test_covariance_keeps_the_variance_of_a_late_listing(run_cli, method):
    returns, options = write_prices(60, late=38), ["--returns", "--method", method, "--json"]
    facts = json.loads(run_cli("covariance", "prices.csv", *options, "--out", "out.csv").stdout)
    written = pd.read_csv("out.csv", index_col=0)
    assert np.sqrt(written.loc["BBB", "BBB"]) == pytest.approx(returns["BBB"].std(), rel=0.1)
    assert facts["cautions"] == []
    filled = json.loads(run_cli("covariance", "prices.csv", *options, "--missing", "mean").stdout)
    assert "understates risk" in filled["cautions"][0]


def test_covariance_names_a_short_column_and_counts_a_half_life_from_the_latest_date(run_cli):
    write_prices(late=190)
    assert "BBB (9 rows)" in run_cli("covariance", "prices.csv", "--returns").stdout
    expected = NonlinearShrinkage(half_life=20).fit(write_prices()).covariance_
    run_cli("covariance", "prices.csv", "--returns", "--half-life", 20, "--out", "out.csv")
    assert_allclose(pd.read_csv("out.csv", index_col=0), expected, rtol=1e-4)


def test_covariance_infers_the_empty_cells_of_a_parquet_folder(run_cli, tmp_path):
    returns = write_prices(late=100).reset_index(drop=True)
    (tmp_path / "parts").mkdir()
    returns[:150].to_parquet("parts/0.parquet", index=False)
    returns[150:].to_parquet("parts/1.parquet", index=False)
    assert json.loads(run_cli("covariance", "parts", "--json").stdout)["n_missing"] == 100


@pytest.mark.parametrize("command", ["covariance", "outliers", "risk"])
def test_flags_that_do_nothing_get_a_note(run_cli, tmp_path, command):
    write_prices()
    (tmp_path / "labels.txt").write_text("a\nb\n" * 100)
    options = ["--seed", 3, "--labels", "labels.txt", "--group-pattern", "(.+)-"]
    said = run_cli(command, "prices.csv", "--returns", *options).stderr
    for flag in ("--seed", "--labels", "--group-pattern"):
        assert f"{flag} has no effect" in said


def test_a_saved_forecast_marks_the_breaches_of_later_rows(run_cli):
    returns = write_prices()
    returns[:150].to_csv("old.csv")
    (2 * returns[150:]).iloc[:, ::-1].to_csv("new.csv")
    run_cli("risk", "old.csv", "--level", 0.9, "--save", "risk.rmt")
    run_cli("predict", "risk.rmt", "new.csv", "--out", "out.csv")
    model, written = RiskForecaster().fit(returns[:150]), pd.read_csv("out.csv")
    held = 2 * returns[150:] @ model.minimum_variance_weights_
    assert_allclose(written["return"], held, atol=1e-6)
    assert list(written["breach"]) == list(
        -held > model.value_at_risk(model.minimum_variance_weights_, 0.9)
    )


@pytest.mark.parametrize(
    ("command", "column"), [("covariance", "squared_distance"), ("outliers", "p_value")]
)
def test_the_other_models_are_saved_too(run_cli, command, column):
    write_prices()
    run_cli(command, "prices.csv", "--returns", "--save", "model.rmt")
    run_cli("predict", "model.rmt", "prices.csv", "--out", "out.csv")
    assert pd.read_csv("out.csv")[column].gt(0).sum() == 199


def risk_of(run_cli, prices, *options):
    prices.to_csv("other.csv", index_label="Date")
    return json.loads(run_cli("risk", "other.csv", "--returns", "--json", *options).stdout)


def saved_prices():
    write_prices()
    return pd.read_csv("prices.csv", index_col=0, parse_dates=True).sort_index()


def test_weekends_and_cash_do_not_change_the_risk_of_the_stocks(run_cli, tmp_path):
    prices = saved_prices()
    (tmp_path / "w.csv").write_text("AAA,0.5\nBBB,0.5\n")
    plain = risk_of(run_cli, prices, "--weights", "w.csv")["value_at_risk"]
    daily = prices.asfreq("D")
    coin = 9 * np.cumprod(1 + np.random.default_rng(1).normal(0, 0.01, len(daily)))
    interest = 100 * 1.0001 ** np.arange(len(prices))
    for other, tolerance in [
        (daily, 1e-6),
        (prices.assign(cash=interest), 1e-4),
        (prices.assign(cash=interest.round(6)), 1e-4),
        (daily.assign(coin=coin), 0.15),
    ]:
        found = risk_of(run_cli, other, "--weights", "w.csv")
        assert found["n_samples"] == len(prices) - 1
        assert found["value_at_risk"] == pytest.approx(plain, rel=tolerance)


def test_prices_that_give_false_returns_are_cautioned(run_cli):
    prices = saved_prices()
    sparse, filled = prices.copy(), prices.copy()
    sparse.iloc[::3, 0], filled.iloc[-40:, 1] = np.nan, filled.iloc[-41, 1]
    assert "In 'AAA', 50% of the moves" in risk_of(run_cli, sparse)["cautions"][0]
    assert "returns of BBB start or end with" in risk_of(run_cli, filled)["cautions"][0]


def test_one_tickers_quotes_are_one_asset(run_cli):
    close = saved_prices()["AAA"]
    quotes = pd.DataFrame({"Open": close + 1, "Close": close + 2, "Adj Close": close})
    found = risk_of(run_cli, quotes.assign(Volume=np.arange(len(close)) % 7 + 1))
    assert found["volatility"] == risk_of(run_cli, close)["volatility"]


def test_sides_and_numbers_of_shares_are_not_taken_for_weights(run_cli, tmp_path):
    prices = saved_prices()
    (tmp_path / "w.csv").write_text("ticker,shares\nAAA,50\nBBB,30\n")
    assert "by the prices" in risk_of(run_cli, prices, "--weights", "w.csv")["cautions"][0]
    (tmp_path / "w.csv").write_text("ticker,side,weight\nAAA,long,0.5\nBBB,short,0.3\n")
    assert "negative weights" in run_cli("risk", "other.csv", "--weights", "w.csv").stderr


def test_a_saved_portfolio_is_followed_across_a_holiday(run_cli, tmp_path):
    prices = saved_prices()
    (tmp_path / "w.csv").write_text("AAA,1\nBBB,0\n")
    risk_of(run_cli, prices, "--weights", "w.csv", "--save", "m.rmt")
    later = pd.DataFrame(np.outer([50, np.nan, 40], [1, 1, 1]), prices.index[-3:], prices.columns)
    later.to_csv("new.csv")
    found = json.loads(run_cli("predict", "m.rmt", "new.csv", "--out", "o.csv", "--json").stdout)
    assert_allclose(pd.read_csv("o.csv")["return"], [-0.2])
    assert found["n_breaches"] == 1
    as_returns = run_cli("predict", "m.rmt", "other.csv", "--afresh", "--json")
    assert "as prices or percentages" in json.loads(as_returns.stdout)["cautions"][0]
