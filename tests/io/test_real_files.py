import numpy as np
import pytest

from rmtlearn.io import read_table


@pytest.fixture
def files(real_data):
    return real_data / "files"


def cell(table, row, column):
    return table.X[table.ids.tolist().index(row), table.feature_names.tolist().index(column)]


def check(table, shape, total):
    assert table.X.shape == shape
    assert table.X.sum() == pytest.approx(total, abs=1e-3)


def test_genes_in_rows(files):
    path = files / "Leukemia_hgu95av2.trim.txt"
    assert "--transpose" in read_table(path).notes[-1]
    table = read_table(path, transpose=True)
    check(table, (48, 1500), 111346475.6)
    assert (cell(table, "ALL_1", "1000_at"), table.X[-1, -1]) == (1633.6, -786)


def test_gct_with_cls(files):
    table = read_table(files / "Leukemia_hgu95av2.gct", labels=files / "Leukemia.cls")
    check(table, (48, 1000), 81782100.4)
    assert (cell(table, "ALL_1", "AFFX-MurIL2_at"), table.X[-1, -1]) == (-161.8, 1109)
    assert table.target.tolist() == ["ALL"] * 24 + ["AML"] * 24
    assert "Hint" not in " ".join(table.notes)


def test_r_header_one_field_short(files):
    table = read_table(files / "ozone.txt")
    check(table, (112, 11), 28408.9044)
    assert (cell(table, "20010601", "maxO3"), cell(table, "20010601", "T9")) == (87, 15.6)
    assert "Left out as text: 'wind', 'rain'." in table.notes


def test_wide_with_samples_in_rows(files):
    table = read_table(files / "Khan_xtest.csv")
    check(table, (20, 2308), -31427.2475)
    assert (table.X[0, 0], table.X[-1, -1]) == (0.139501039, -1.273322882)
    assert len(table.notes) == 1


def test_french_spreadsheet(files):
    table = read_table(files / "Temp_Tunisie.csv", target="REGION")
    check(table, (16, 14), 4212.9)
    assert cell(table, "Bizerte", "Janv") == 12.3
    assert "Gabès" in table.ids


def test_prices(files):
    path = files / "stock_prices.csv"
    with pytest.raises(ValueError, match=r"35,589 cells .* row 1 \(line 2\), column 'GOOG'"):
        read_table(path)
    table = read_table(path, missing="drop-rows")
    assert (table.X.shape, table.ids[0], table.X[-1, -1]) == ((896, 20), "2014-09-19", 59.419998)
    returns = read_table(path, returns=True, missing="drop-rows")
    np.testing.assert_allclose(returns.X, table.X[1:] / table.X[:-1] - 1)


def test_stacked_tables(files):
    path = files / "30_Industry_Portfolios.CSV"
    with pytest.raises(ValueError, match=r"8 stacked tables.*--table"):
        read_table(path)
    table = read_table(path, table=1)
    check(table, (1146, 30), 35458.07)
    assert (cell(table, "192607", "Food"), table.X[-1, -1]) == (0.56, 5.51)
    assert str(table.dates[-1].date()) == "2021-12-01"
    assert read_table(path, table=8).X.shape == (96, 30)


def test_wavelengths_as_names(files):
    table = read_table(
        files / "Incombustible_Material_NIR.csv", target="tic value", numeric_target=True
    )
    check(table, (62, 512), 23290.7847 - table.target.sum())
    assert (table.target[0], cell(table, "0", "875")) == (60.24, 0.8409420802)
    assert read_table(files / "Incombustible_Material_NIR.csv").X.shape == (62, 513)


def test_no_header(files):
    table = read_table(files / "ECG200_TRAIN.txt", target="0")
    assert (table.X.shape, table.X[0, 0], table.X[-1, -1]) == ((100, 96), 0.50205548, -0.25605159)
    assert [table.target.tolist().count(label) for label in ("-1", "1")] == [31, 69]


def test_workbook(files):
    path = files / "Data_Cortex_Nuclear.xlsx"
    with pytest.raises(ValueError, match="1,396 cells"):
        read_table(path)
    table = read_table(path, target="class", missing="mean")
    assert (table.X.shape, cell(table, "309_1", "DYRK1A_N")) == ((1080, 77), 0.503643884)
    assert "--group-pattern '(.+)_'" in table.notes[-1]
    grouped = read_table(path, missing="drop-rows", group_pattern="(.+)_")
    assert (len(grouped.X), grouped.groups[0]) == (552, grouped.ids[0].split("_")[0])
