"""Text as features, kept gaps, and what else a file or a sample sheet says of each row."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rmtlearn import TrustWarning
from rmtlearn._core.data.blocks import dense, is_lazy
from rmtlearn.io import read_table

MIXED = """port,age,rooms,name,fare,y
S,30,1,Al,7.5,a
C,,3+,Bo,8.5,b
Q,41,1,Cy,9.5,a
,25,2,Di,1.5,b
S,33,1,Ed,2.5,a
W,34,2,Fa,3.5,b
"""
PLAIN = "id,x,plate,site\np,1.5,1,u\nq,,2,u\nr,4.5,2,v\n"
SHEET = pd.DataFrame(
    {"id": list("rqp"), "Kind": list("bab"), "patient": list("mmn"), "age": [50, None, 30]}
)


def test_categories_are_features_in_the_order_of_the_file(read):
    table = read(MIXED, target="y", categories=True, missing="keep")
    assert list(table.X) == table.feature_names.tolist() == ["port", "age", "rooms", "fare"]
    assert table.X["port"].tolist() == ["S", "C", "Q", None, "S", "W"]
    assert table.X["rooms"].tolist() == ["1", "3+", "1", "2", "1", "2"]
    np.testing.assert_array_equal(table.X["age"], [30, np.nan, 41, 25, 33, 34])
    assert (table.id_name, table.annotations) == ("name", {})
    assert "Kept 1 missing cell, in 1 column: 'age'." in table.notes
    dropped = read(MIXED, target="y", categories=True, missing="drop-rows")
    assert dropped.X["rooms"].tolist() == ["1", "1", "2", "1", "2"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_another_file_has_the_same_text_columns(read, form):
    training = read(MIXED, target="y", categories=True, missing="keep")
    other = pd.DataFrame({"fare": [1, 2], "ROOMS": [2, 1], "port": ["Z", "S"], "age": [None, 9]})
    data = other.to_csv(index=False) if form == "csv" else other.to_parquet()
    X = read(data, like=training, missing="mean").X
    assert X.to_numpy().tolist() == [["Z", 32.6, "2", 1], ["S", 9, "1", 2]]


def test_text_columns_of_parquet_keep_their_place(read):
    frame = pd.DataFrame({"x": [3.0, 1, 2], "c": pd.Categorical(list("aab")), "z": [0.0, 5, 1]})
    assert list(read(frame.to_parquet(), categories=True).X) == ["x", "c", "z"]


def test_a_table_of_text_alone(read):
    text = "cap,smell,y\nflat,no 1 smell,e\nbell,foul,p\nflat,foul,p\n"
    table = read(text, target="y", categories=True)
    assert table.X.to_dict("list") == {
        "cap": ["flat", "bell", "flat"],
        "smell": ["no 1 smell", "foul", "foul"],
    }
    assert len(read(text.partition("\n")[2], target="2", categories=True).X) == 3


def test_a_stray_word_among_measurements_is_no_category(read):
    with pytest.raises(ValueError, match="'oops' where a number should be"):
        read(MIXED.replace("9.5", "oops"), target="y", categories=True, missing="keep")


def test_absent_columns_may_be_missing(read):
    training = read(MIXED, target="y", categories=True, missing="keep")
    table = read("fare,port\n1,S\n", like=training, missing="keep", allow_absent=True)
    assert table.X.isna().to_numpy().tolist() == [[False, True, True, False]]
    assert set(table.absent_columns) == {"age", "rooms"}
    with pytest.raises(ValueError, match="lacks columns"):
        read("other\n1\n", like=training, missing="keep", allow_absent=True)


def test_gaps_leave_a_sparse_matrix_sparse(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array([[0, 1], [np.nan, 0], [4, 0]]))
    for how, first in [("keep", [0, np.nan, 4]), ("mean", [0, 2, 4]), ("drop-rows", [0, 4])]:
        X = read_table(tmp_path / "a.npz", missing=how).X
        np.testing.assert_array_equal(X.toarray()[:, 0], first)
    with pytest.raises(ValueError, match="row 2, column '0'"):
        read_table(tmp_path / "a.npz")


def test_gaps_are_kept_lazily(tmp_path):
    pytest.importorskip("dask.array")
    pd.DataFrame({"x": [1.5, None], "z": [4.5, 2]}).to_parquet(tmp_path / "0.parquet")
    X = read_table(tmp_path, missing="keep", lazy=True).X
    assert is_lazy(X)
    np.testing.assert_array_equal(dense(X), [[1.5, 4.5], [np.nan, 2]])


def test_annotations_lose_the_same_rows(read):
    table = read(PLAIN, set_aside="PLATE", missing="drop-rows")
    assert (table.feature_names.tolist(), table.text_columns) == (["x"], ("site",))
    assert {k: v.tolist() for k, v in table.annotations.items()} == {
        "site": ["u", "v"],
        "PLATE": [1, 2],
    }


@pytest.mark.parametrize("form", ["csv", "xlsx", "id last", "titled"])
def test_a_sample_sheet_gives_the_target_the_groups_and_the_rest(read, tmp_path, form):
    path = tmp_path / f"sheet.{form}"
    if form == "xlsx":
        SHEET.to_excel(path, index=False)
    else:
        text = (SHEET.iloc[:, ::-1] if form == "id last" else SHEET).to_csv(index=False)
        path.write_text("Samples,,,\n" * (form == "titled") + text)
    table = read(PLAIN, labels=path, target="kind", groups="patient", missing="keep")
    assert (table.target.tolist(), table.groups.tolist()) == (list("bab"), list("nmm"))
    assert set(table.annotations) == {"patient", "age", "site"}
    np.testing.assert_array_equal(table.annotations["age"], [30, np.nan, 50])
    assert read(PLAIN, labels=path, missing="keep").target is None
    assert read(PLAIN, labels=path, target="site", missing="keep").target.tolist() == list("uuv")


def test_labels_that_look_alike_bring_a_caution(read):
    with pytest.warns(TrustWarning, match="'north east', 'NORTH  EAST' differ only"):
        table = read("x,y\n1,north east\n5,south\n2,NORTH  EAST\n", target="y")
    assert len(set(table.target)) == 3
    assert (
        len(set(read("x,y\n1,\u00e9t\u00e9\n5,hiver\n2,e\u0301te\u0301\n", target="y").target)) == 2
    )
    assert not read("x,y\n1,north\n5,south\n2, north \n", target="y").cautions


def test_a_word_in_a_numeric_column_that_is_set_aside_brings_a_caution(read):
    with pytest.warns(TrustWarning, match="'age' has 'old' among its numbers"):
        read("x,age\n1,30\n5,41\n2,old\n7,25\n3,52\n", set_aside="age")
