"""Which column is what."""

import numpy as np
import pandas as pd
import pytest

from rmtlearn.io import read_table

N = 12
RNG = np.random.default_rng(0)
FEATURES = pd.DataFrame(RNG.standard_normal((N, 2)), columns=["x", "y"])
DAYS = pd.date_range("2024-01-08", periods=N)


def with_first(name, values):
    return FEATURES.assign(**{name: values})[[name, "x", "y"]].to_csv(index=False)


def test_ids_keep_their_spelling(read):
    ids = ["007", "1e5", "NA", "é", "1.50", "", "#1", "nan", "-0", "TRUE", "a b", "0x1F"]
    assert read(with_first("id", ids)).ids.tolist() == ids
    assert read("code,x\n1e5,1\n007,2\nNA,3\né,4\n").ids.tolist() == ids[1::-1] + ids[2:4]
    assert read(with_first("code", ids), id_column="CODE").ids.tolist() == ids


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", RNG.permutation(N)),
        ("Unnamed: 0", RNG.permutation(N)),
        ("n", range(1, N + 1)),
        ("number", range(1001, 1001 + N)),
        ("patient_id", RNG.permutation(N) * 7),
        ("MouseID", np.arange(N) // 3),
        ("Sample", RNG.permutation(N) * 7),
        ("code", [f"{7 * k:03}" for k in RNG.permutation(N)]),
        ("time", np.arange(N) / 10),
        ("when", DAYS.strftime("%Y%m%d")),
        ("town", list("abcdefghijkl")),
    ],
)
def test_an_index_is_the_id_and_no_feature(read, name, values):
    table = read(with_first(name, values))
    assert table.feature_names.tolist() == ["x", "y"]
    assert table.ids.tolist() == list(map(str, values))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", RNG.permutation(N) + 20),
        ("rank", RNG.permutation(N) + 1),
        ("dose", np.arange(N) * 5),
        ("income", 199901 + RNG.permutation(N) * 37),
        ("year", 1990 + RNG.permutation(N)),
        ("time", RNG.permutation(N) * 30),
        ("index", RNG.random(N)),
        ("IDS", RNG.permutation(N)),
        ("year_to_date_sales", RNG.permutation(N)),
        ("BID", RNG.permutation(N)),
        ("flag", np.arange(N) % 2 == 0),
    ],
)
def test_an_ordinary_column_is_a_feature(read, name, values):
    table = read(with_first(name, values))
    assert table.X[:, 0].tolist() == list(values)
    assert table.dates is None


def test_keep_and_ignore(read):
    table = read(with_first("n", range(N)), keep="n", ignore=["X"])
    assert table.feature_names.tolist() == ["n", "y"]
    assert read(with_first("n", range(N)), keep="n", ignore="x,y").X.shape == (N, 1)
    with pytest.raises(ValueError, match=r"--ignore: .* no column 'yy'. Did you mean 'y'"):
        read(with_first("n", range(N)), ignore="yy")


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("whole", [True, False])
def test_wide_tables(read, index, header, whole):
    rng = np.random.default_rng(1)
    X = rng.poisson(3, (10, 1500)) if whole else rng.standard_normal((10, 1500)).round(3)
    table = read(pd.DataFrame(X).to_csv(index=index, header=header))
    np.testing.assert_array_equal(table.X, X)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ"),
        *("%Y-%m-%d %H:%M:%S-05:00", "%m/%d/%Y %I:%M %p", "%d/%m/%Y %H:%M", "%a, %d %b %Y"),
        *("%d %b %Y %H:%M EST", "%Y-%m-%d %H:%M:%S CEST", "%m/%d/%Y %I:%M %p PST"),
    ],
)
def test_spellings_of_dates(read, form):
    table = read(with_first("when", DAYS.strftime(form)), in_time_order=True)
    assert table.dates.tolist() == DAYS.tolist()
    assert table.X.shape == (N, 2)


@pytest.mark.parametrize(
    ("name", "values", "last"),
    [
        ("date", 45299 + np.arange(N), "2024-01-19"),
        ("timestamp", 1704672000 + 86400 * np.arange(N), "2024-01-19"),
        ("Year", 1990 + np.arange(N), "2001-01-01"),
        ("", 202401 + np.arange(N), "2024-12-01"),
        ("month", [f"2024-{m + 1:02}" for m in range(N)], "2024-12-01"),
        ("month", [f"{m + 1}/2024" for m in range(N)], "2024-12-01"),
        ("month", pd.date_range("2024", periods=N, freq="MS").strftime("%b-%y"), "2024-12-01"),
        ("period", pd.period_range("2022Q1", periods=N, freq="Q"), "2024-10-01"),
    ],
)
def test_dates_as_numbers_and_periods(read, name, values, last):
    assert read(with_first(name, values)).dates[-1] == pd.Timestamp(last)


def test_a_date_in_several_columns(read):
    table = read("Year,Month,x\n2023,11,1\n2023,12,5\n2024,1,2\n")
    assert (table.X.shape, table.dates[-1]) == ((3, 1), pd.Timestamp("2024-01"))
    table = read("Date,Time,x\n31/01/2024,9:30,1\n31/01/2024,10:30,5\n")
    assert table.dates[0] == pd.Timestamp("2024-01-31 09:30")


def test_day_or_month_first_is_asked_when_it_matters(read):
    text = "date,x\n01/02/2024,1\n01/03/2024,2\n"
    assert read(text).dates is None
    assert "--date-order" in read(text).notes[-1]
    with pytest.raises(ValueError, match=r"'01/02/2024'.*--date-order"):
        read(text, in_time_order=True)
    assert read(text, date_order="day-first").dates[0] == pd.Timestamp("2024-02-01")
    assert read(text, date_order="month-first").dates[0] == pd.Timestamp("2024-01-02")


def test_a_numeric_target(read):
    text = "x;Y\n1;1,5\n2;\n4;NA\n"
    np.testing.assert_equal(
        read(text, target="y", numeric_target=True).target, [1.5, np.nan, np.nan]
    )
    assert read(text, target="y").target.tolist() == ["1,5", None, None]
    assert read("y\n3\n1\n", target="y", numeric_target=True).X.shape == (2, 0)
    with pytest.raises(ValueError, match=r"'high' .* row 2 \(line 3\), column 'Y'"):
        read(text.replace("2;", "2;high"), target="y", numeric_target=True)


def test_a_target_alone_is_not_held_up_by_other_columns(read):
    text = "year,a,b\n2001,1,\n2001,2,oops\n2002,3,4\n"
    table = read(text, target="a", numeric_target=True, target_only=True)
    assert (table.X.shape, table.target.tolist()) == ((3, 0), [1, 2, 3])
    assert table.dates.year.tolist() == [2001, 2001, 2002]


def test_labels_follow_their_rows_when_rows_are_dropped(read, tmp_path):
    (tmp_path / "y.txt").write_text("1.5\n2.5\n3.5\n")
    table = read(
        "x,y\n1,2\n,3\n4,5\n", labels=tmp_path / "y.txt", numeric_target=True, missing="drop-rows"
    )
    assert (table.ids.tolist(), table.target.tolist()) == (["1", "3"], [1.5, 3.5])


def test_transposing_finds_the_target_in_a_row(read):
    text = "gene,about,s1,s2,s3\ntype,,a,b,a\ng1,kinase,1,2,3\ng2,actin,4,5,6\nbatch,,p,p,q\n"
    table = read(text, transpose=True, target="type")
    assert (table.X.tolist(), table.target.tolist()) == ([[1, 4], [2, 5], [3, 6]], ["a", "b", "a"])
    assert (table.ids.tolist(), table.feature_names.tolist()) == (["s1", "s2", "s3"], ["g1", "g2"])
    assert read(text, transpose=True, ignore=["s2", "g1"]).X.tolist() == [[4], [6]]
    with pytest.raises(ValueError, match=r"row 'g2' \(line 4\), column 's2'"):
        read(text.replace(",5,", ",five,"), transpose=True)


def test_groups_and_their_hint(read):
    ids = [f"m{row // 2}_{row % 2}" for row in range(N)]
    text = FEATURES.assign(id=ids, cage=np.arange(N) // 4, kind=["a", "b"] * 6).to_csv(index=False)
    assert "--group-pattern '(.+)_'" in read(text, target="kind").notes[-1]
    assert read(text, group_pattern="(.+)_").groups[:3].tolist() == ["m0", "m0", "m1"]
    by_cage = read(text, target="kind", groups="cage")
    assert (by_cage.groups[-1], by_cage.X.shape) == ("2", (N, 2))
    assert "Hint" not in " ".join(by_cage.notes)
    with pytest.raises(ValueError, match="finds nothing in the id 'm0_0'"):
        read(text, group_pattern="-")


GAPS = "a,b,empty,c\n1,NA,,7\n3,4,,8\n5,8,,-999\n"


def test_missing_cells(read):
    with pytest.raises(ValueError, match=r"1 cell .* \(line 2\), column 'b'.*--missing"):
        read(GAPS)
    assert read(GAPS, missing="drop-rows", na_values="-999").X.tolist() == [[3, 4, 8]]
    assert read(GAPS, missing="drop_columns").X.shape == (3, 2)
    assert read(GAPS, missing="drop-columns").feature_names.tolist() == ["a", "c"]
    filled = read(GAPS, missing="mean")
    assert filled.X[:, 1].tolist() == [6, 4, 8]
    assert "Left out as empty: 'empty'." in filled.notes
    assert "--na -999" in filled.notes[-1]


def test_prices_become_returns_in_date_order_before_filling(read):
    text = "date,p\n2024-01-05,30\n2024-01-04,20\n2024-01-03,\n2024-01-02,11\n2024-01-01,10\n"
    table = read(text, returns=True, missing="mean")
    np.testing.assert_allclose(table.X[:, 0], [0.5, 0.3, 0.3, 0.1])
    assert table.ids[[0, -1]].tolist() == ["2024-01-05", "2024-01-02"]
    with pytest.raises(ValueError, match=r"positive prices.*\(line 3\)"):
        read(text.replace(",20\n", ",-2\n"), returns=True)


def test_another_file_is_matched_by_name(read):
    training = read("id,a,b,y\np,1,10,0.5\nq,3,30,1.5\n", target="y", numeric_target=True)
    other = read("B,extra,a,id\n7,12%,,r\n", like=training, target="y", missing="mean")
    assert (other.X.tolist(), other.ids.tolist(), other.target) == ([[2, 7]], ["r"], None)
    assert read("a,y,b\n1,2,3\n", like=training, target="y").target.tolist() == [2.0]
    with pytest.raises(ValueError, match="lacks columns that the fit used: 'b'"):
        read("a,c\n1,2\n", like=training)
    with pytest.raises(ValueError, match="--missing drop-rows or --missing mean"):
        read("a,b\n1,\n2,3\n", like=training, missing="drop-columns")


def test_another_file_with_numbers_for_names(read):
    training = read("y,400,410\n.5,.1,.2\n.7,.3,.4\n", target="y")
    assert read("410,400\n.2,.1\n", like=training, target="y").X.tolist() == [[0.1, 0.2]]


def test_another_file_without_a_header_is_matched_in_order(read, tmp_path):
    training = read("1,.5,.25\n-1,.75,.5\n", target="0")
    assert read(".3,.1\n", like=training, target="0").target is None
    assert read("-1,.3,.1\n", like=training, target="0").X.tolist() == [[0.3, 0.1]]
    np.save(tmp_path / "wide.npy", np.ones((2, 5)))
    with pytest.raises(ValueError, match=r"5 numeric columns .* 2 are needed"):
        read_table(tmp_path / "wide.npy", like=training, target="0")


def test_the_years_of_a_panel_are_no_feature(tmp_path):
    rows = [f"{firm},{year},{year % 7}.5" for firm in "abc" for year in range(2000, 2006)]
    (tmp_path / "panel.csv").write_text("\n".join(["firm,year,sales", *rows]))
    assert list(read_table(tmp_path / "panel.csv").feature_names) == ["sales"]


def test_percentages_in_the_first_column_are_not_taken_for_ids(tmp_path):
    (tmp_path / "rates.csv").write_text("rate,x\n3.0%,1.5\n4.5%,2.5\n5.1%,0.5\n")
    with pytest.raises(ValueError, match=r"'3\.0%' where a number should be"):
        read_table(tmp_path / "rates.csv")
