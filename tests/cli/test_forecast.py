import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

SEASON = 20 + 5 * np.sin(np.arange(126) * np.pi / 6)


@pytest.fixture
def monthly(run_cli):
    months = pd.date_range("2010-01-01", periods=120, freq="MS").strftime("%Y-%m")
    noise = np.random.default_rng(0).standard_normal((2, 120))
    frame = pd.DataFrame(
        {"month": months, "sales": SEASON[:120] + 0.1 * noise[0], "luck": noise[1]}
    )
    frame.to_csv("data.csv", index=False)
    return frame


def test_a_target_is_forecast_with_dates_and_bounds(run_cli, monthly):
    options = ["--target", "sales", "--horizon", 6, "--out", "out.csv", "--json"]
    facts = json.loads(run_cli("forecast", "data.csv", *options).stdout)
    out = pd.read_csv("out.csv")
    assert list(out) == ["month", "forecast", "lower", "upper"]
    assert list(out.month) == [f"2020-0{month}" for month in range(1, 7)]
    assert_allclose(out.forecast, SEASON[120:], atol=0.2)
    assert (out.lower < SEASON[120:]).all()
    assert (out.upper > SEASON[120:]).all()
    assert (facts["n_samples"], facts["n_features"], facts["predictable"]) == (120, 1, True)
    errors = facts["backtest"]["typical_error"]
    assert errors["model"] < 0.1 * errors["last_value"]


def test_newest_first_gives_the_same_file_and_level_sets_the_width(run_cli, monthly):
    monthly[::-1].to_csv("reversed.csv", index=False)
    run_cli("forecast", "data.csv", "--out", "a.csv")
    assert "newest first" in run_cli("forecast", "reversed.csv", "--out", "b.csv").stderr
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    run_cli("forecast", "data.csv", "--level", 0.5, "--out", "c.csv")
    wide, narrow = pd.read_csv("a.csv"), pd.read_csv("c.csv")
    assert list(wide)[1:5] == ["sales", "sales_lower", "sales_upper", "luck"]
    assert wide.luck_lower[0] < narrow.luck_lower[0] < narrow.luck_upper[0] < wide.luck_upper[0]


def test_the_report_says_when_a_series_cannot_be_predicted(run_cli, monthly):
    monthly[["luck"]].rename(columns={"luck": "<b>$x$"}).to_csv("noise.csv", index=False)
    result = run_cli(
        "forecast", "noise.csv", "--horizon", 2, "--report", "r.html", "--out", "o.csv"
    )
    page = Path("r.html").read_text(encoding="utf-8")
    assert "cannot be predicted" in result.stdout
    assert "cannot be predicted" in page
    assert page.count("<img") == 4
    assert "<b>$x$" not in page
    assert list(pd.read_csv("o.csv").step) == [1, 2]


def test_gaps_and_repeats_are_reported(run_cli, monthly):
    monthly.iloc[np.r_[:30, 29, 31:120]].to_csv("data.csv", index=False)
    result = run_cli("forecast", "data.csv", "--target", "sales", "--json")
    assert "1 gap" in result.stderr
    assert "repeated an earlier date" in json.loads(result.stdout)["cautions"][0]


def test_gaps_in_other_columns_do_not_matter_to_a_target(run_cli, monthly):
    monthly.assign(luck=monthly.luck.shift(50)).to_csv("data.csv", index=False)
    result = run_cli("forecast", "data.csv", "--target", "sales", "--json")
    assert json.loads(result.stdout)["n_samples"] == 120


def test_a_short_series_is_forecast_without_a_backtest(run_cli, monthly):
    monthly[:36].to_csv("data.csv", index=False)
    assert "too few for a backtest" in run_cli("forecast", "data.csv").stdout


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame[:12], [], "Too few rows"),
        (lambda frame: frame.assign(sales=frame.sales.shift()), ["--target", "sales"], "missing"),
        (lambda frame: frame, ["--level", 90], "--level"),
        (lambda frame: frame, ["--target", "costs"], "costs"),
    ],
)
def test_bad_input_is_named(run_cli, monthly, change, options, message):
    change(monthly).to_csv("data.csv", index=False)
    result = run_cli("forecast", "data.csv", *options, "--out", "out.csv")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("out.csv").exists()


MONTHS = pd.date_range("1960-01-15", periods=120, freq=pd.DateOffset(months=1))


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ({"day": np.arange(120)}, "1"),
        ({"Year": np.arange(1600, 1720)}, "1"),
        (
            {"week": pd.date_range("2020-01-06", periods=120, freq="7D").strftime("%G-W%V")},
            "2022-W17",
        ),
        ({"date": MONTHS.strftime("%m/%d/%y")}, "1970-01-15"),
        ({"date": MONTHS.strftime("%b-%y")}, "1970-01-01"),
        ({"date": (MONTHS + pd.DateOffset(years=35)).strftime("%d-%b-%y")}, "2005-01-15"),
        ({"year": np.arange(1900.0, 2020)}, "2020-01-01"),
        ({"year": np.arange(120) // 4 + 1960, "quarter": np.arange(120) % 4 + 1}, "1990-01-01"),
        ({"Year": MONTHS.year, "Month": MONTHS.strftime("%B")}, "1970-01-01"),
        ({"date": pd.date_range("2020-01-01", periods=120, freq="SMS")}, "2025-01-01"),
        (
            {"date": pd.date_range("2021-03-25", periods=120, freq="h", tz="Europe/Paris")},
            "2021-03-29T23:00:00Z",
        ),
    ],
)
def test_a_newest_first_ramp_is_continued_upwards_whatever_its_dates(run_cli, times, following):
    ramp = np.arange(120) + 0.1 * np.random.default_rng(0).standard_normal(120)
    pd.DataFrame({**times, "level": ramp})[::-1].to_csv("ramp.csv", index=False)
    assert run_cli("forecast", "ramp.csv", "--horizon", 1, "--out", "out.csv").exit_code == 0
    (time, forecast, *_), *others = pd.read_csv("out.csv", dtype=str).to_numpy()
    assert (time, float(forecast), others) == (following, pytest.approx(120, abs=1), [])


@pytest.mark.parametrize("options", [[], ["--target", "level"]])
def test_missing_steps_are_filled_from_their_neighbors(run_cli, options):
    ramp = np.arange(120) + 0.1 * np.random.default_rng(0).standard_normal(120)
    ramp[[0, 50, 115, 118, 119]] = np.nan
    pd.DataFrame({"date": MONTHS, "level": ramp}).to_csv("ramp.csv", index=False)
    run_cli("forecast", "ramp.csv", "--horizon", 1, "--missing", "mean", "--out", "o.csv", *options)
    date, forecast = pd.read_csv("o.csv").iloc[0, :2]
    assert (date, forecast) == ("1969-11-15", pytest.approx(118, abs=1))


def test_a_forecast_and_its_bounds_print_as_three_numbers(run_cli, monthly):
    monthly.assign(sales=monthly.sales + 352).to_csv("data.csv", index=False)
    lines = run_cli("forecast", "data.csv", "--target", "sales").stdout.splitlines()
    forecast, lower, upper = map(float, next(x for x in lines if "2020-01" in x).split()[1:])
    assert 371.5 < lower < forecast < upper < 372.5


def test_an_error_names_the_files_own_line_after_rows_are_dropped(run_cli, monthly):
    monthly.loc[[3, 4], "sales"], monthly.loc[50, "luck"] = np.nan, np.inf
    monthly.to_csv("data.csv", index=False)
    assert "line 52" in run_cli("forecast", "data.csv", "--missing", "drop-rows").stderr


@pytest.mark.parametrize(
    "flag", [["--keep", "luck"], ["--missing", "drop-columns"], ["--group-pattern", "(.+)-"]]
)
def test_a_flag_that_does_nothing_gets_a_note(run_cli, monthly, flag):
    monthly[:40].to_csv("data.csv", index=False)
    notes = run_cli("forecast", "data.csv", "--target", "sales", *flag).stderr.splitlines()
    assert any(line.startswith(flag[0]) and "has no effect" in line for line in notes)


@pytest.fixture
def promoted(run_cli):
    """Sales of 100, or 130 on a promotion. The last 5 days are to come, the third on promotion."""
    rng = np.random.default_rng(0)
    promo = np.r_[rng.random(120) < 0.2, 0, 0, 1, 0, 0]
    sales = np.r_[(100 + 30 * promo[:120] + rng.standard_normal(120)), [np.nan] * 5]
    days = pd.date_range("2020-01-01", periods=125)
    return pd.DataFrame({"date": days, "sales": sales, "promo": promo})


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda frame: frame, ["--target", "sales", "--report", "r.html"]),
        (lambda frame: frame[::-1], []),
        (lambda frame: frame.assign(promo=frame.promo.map({1: "sale"})), ["--horizon", 5]),
        (lambda frame: frame.assign(sales=frame.sales.drop([0, 9])), ["--missing", "drop-rows"]),
        (lambda frame: frame.assign(promo=frame.promo.drop([0, 9])), ["--missing", "mean"]),
    ],
)
def test_the_last_rows_are_the_future_of_known_inputs(run_cli, promoted, change, options):
    change(promoted).to_csv("data.csv", index=False)
    options = [*options, "--exogenous", "promo", "--json", "--out", "out.csv"]
    facts = json.loads(run_cli("forecast", "data.csv", *options).stdout)
    out = pd.read_csv("out.csv", parse_dates=["date"])
    assert list(out.date) == list(promoted.date[120:])
    assert_allclose(out.forecast, [100, 100, 130, 100, 100], atol=1.5)
    assert facts["exogenous_effects"][0]["effect"] == pytest.approx(30, abs=1.5)
    assert facts["backtest"]["typical_error"]["model"] < 1.5


def test_a_horizon_that_is_given_wins_over_the_future_rows(run_cli, promoted):
    promoted.drop(columns="date").to_csv("data.csv", index=False)
    run_cli("forecast", "data.csv", "--exogenous", "promo", "--horizon", 1, "--out", "out.csv")
    assert list(pd.read_csv("out.csv").step) == [1]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame, ["--horizon", 6], "it has 5"),
        (lambda frame: frame[:120], [], "it has 0"),
        (lambda frame: frame.assign(promo=frame.promo.drop(122)), [], "row 2020-05-02. Its future"),
        (lambda frame: frame.assign(sales=frame.sales.drop(9)), [], "row 2020-01-10"),
        (lambda frame: frame, ["--exogenous", "price"], "price"),
        (lambda frame: frame, ["--target", "promo"], "both"),
    ],
)
def test_bad_known_inputs_are_named(run_cli, promoted, change, options, message):
    change(promoted).to_csv("data.csv", index=False)
    result = run_cli("forecast", "data.csv", "--exogenous", "promo", *options)
    assert result.exit_code == 2
    assert message in result.stderr
