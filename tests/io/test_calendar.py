import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmtlearn.io._calendar import in_time_order


def timeline(dates, values=None, spelling="%Y-%m-%d"):
    values = np.arange(len(dates)) if values is None else values
    return in_time_order(np.c_[values].astype(float), dates, np.asarray(dates.strftime(spelling)))


@pytest.mark.parametrize(
    ("frequency", "name"),
    [
        ("D", "daily"),
        ("B", "business days"),
        (pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu"), "business days"),
        ("W-TUE", "weekly"),
        ("28D", "28 days apart"),
        ("MS", "monthly"),
        ("ME", "monthly"),
        ("BME", "monthly"),
        ("BMS", "monthly"),
        (pd.DateOffset(months=1), "monthly"),
        ("QE", "quarterly"),
        ("YS", "yearly"),
        ("YE", "yearly"),
        ("4YS", "4 years apart"),
        ("h", "hourly"),
        ("15min", "15 minutes apart"),
    ],
)
@pytest.mark.parametrize("length", [48, 50])
def test_dates_are_continued(frequency, name, length):
    dates = pd.date_range(
        "1901-01-15" if frequency == "4YS" else "2001-01-15", periods=length + 14, freq=frequency
    )
    found = timeline(dates[:length])
    assert list(found.following(14)) == list(dates[length:])
    assert found.notes == (f"The dates are {name}.",)
    assert not found.cautions


def test_a_holiday_on_the_last_trading_day_of_a_month_does_not_shift_the_months_ahead():
    dates = pd.date_range(end="2024-02-29", periods=40, freq="BME")
    found = timeline(dates.append(pd.DatetimeIndex(["2024-03-28"])))
    assert list(found.following(2).astype(str)) == ["2024-04-30", "2024-05-31"]


@pytest.mark.parametrize("spelling", ["%Y-%m", "%d/%m/%Y", "%m/%d/%Y", "%Y%m", "%b %Y"])
def test_dates_ahead_are_spelled_as_in_the_file(spelling):
    dates = pd.date_range("2001-01-01", periods=42, freq="MS")
    found = timeline(dates[:40], spelling=spelling)
    assert list(found.spelled(found.following(2))) == list(dates[40:].strftime(spelling))


@pytest.mark.parametrize("spelling", ["%Y-%m", "%Y/%m", "%m/%Y"])
def test_months_stay_months_where_pandas_has_no_guess(spelling, monkeypatch):
    """It has none for a February when today is the 30th."""
    monkeypatch.setattr("rmtlearn.io._calendar.guess_datetime_format", lambda *_: None)
    found = timeline(pd.date_range(end="2019-02-01", periods=9, freq="MS"), spelling=spelling)
    assert found.spelled(found.following(1))[0] == pd.Timestamp("2019-03").strftime(spelling)


def test_quarters_stay_quarters():
    quarters = pd.period_range("2001Q1", periods=7, freq="Q")
    found = in_time_order(np.zeros((7, 1)), quarters.to_timestamp(), np.array(quarters.astype(str)))
    assert list(found.spelled(found.following(2))) == ["2002Q4", "2003Q1"]


@pytest.mark.parametrize(
    ("order", "words"),
    [(np.arange(40)[::-1], "newest first"), (np.roll(np.arange(40), 7), "out of order")],
)
def test_rows_are_put_in_order(order, words):
    found = timeline(pd.date_range("2020-01-01", periods=40)[order], order)
    assert_array_equal(found.values[:, 0], np.arange(40))
    assert words in found.notes[0]


def test_repeated_dates_are_averaged_and_reported():
    found = timeline(pd.date_range("2020-01-01", periods=4)[[0, 1, 1, 2, 3]], [0, 1, 3, 4, 5])
    assert_array_equal(found.values[:, 0], [0, 2, 4, 5])
    assert "1 row repeated an earlier date, first 2020-01-02" in found.cautions[0]


@pytest.mark.parametrize("frequency", ["D", "ME"])
def test_a_few_gaps_are_filled_and_reported(frequency):
    dates, kept = pd.date_range("2000-01-01", periods=200, freq=frequency), np.r_[:50, 52:200]
    found = timeline(dates[kept], kept)
    assert_allclose(found.values[:, 0], np.arange(200))
    assert list(found.dates) == list(dates)
    assert "1 gap (2 steps missing)" in found.notes[-1]


def test_holidays_are_not_filled():
    found = timeline(pd.bdate_range("2020-01-01", periods=100).delete([20, 60]))
    assert len(found.values) == 98
    assert "holidays" in found.notes[-1]
    assert not found.cautions


def test_many_gaps_and_uneven_dates_bring_a_caution():
    dates = pd.date_range("2020-01-01", periods=100, freq="W")
    assert "20 steps missing" in timeline(dates[np.r_[:40, 60:100]]).cautions[0]
    extra = dates.insert(5, dates[4] + pd.Timedelta(days=1))
    assert "unevenly" in timeline(extra).cautions[0]


def test_rows_without_dates_are_steps():
    found = in_time_order(np.zeros((5, 1)), None, np.arange(5).astype(str))
    assert list(found.spelled(found.following(2))) == ["1", "2"]
