import pytest

from rmtlearn.io._labels import read_labels

IDS = ["007", "b", "c"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 2 1\n# ALL AML\nAML ALL ALL\n", ["AML", "ALL", "ALL"]),
        ("3 2 1\n# ALL AML\n0 1 1\n", ["ALL", "AML", "AML"]),
        ("#numeric\n#age\n1.5 2 3\n", ["1.5", "2", "3"]),
        ("B cell\nT cell\nB cell\n\n", ["B cell", "T cell", "B cell"]),
        ('type\n"x"\nNone\n-\n', ["x", "None", "-"]),
        ("x\n\ny\n", ["x", None, "y"]),
        ("1.0\n-1.000e+00\nNA\n", ["1", "-1", None]),
        ("x y x\n", ["x", "y", "x"]),
        ("id,label\nc,z\n007,x\nother,w\n", ["x", None, "z"]),
        ("# comment\nc  z\n007 x\nb y\n", ["x", "y", "z"]),
        ("c\tT cell\t\n007\tB cell\t\nb\t\t\n", ["B cell", None, "T cell"]),
    ],
)
def test_forms_of_a_labels_file(tmp_path, text, expected):
    (tmp_path / "labels").write_text(text)
    assert read_labels(tmp_path / "labels", IDS).tolist() == expected


def test_rows_numbered_from_0_are_not_shifted(tmp_path):
    (tmp_path / "labels").write_text(",label\n0,x\n1,y\n2,z\n")
    assert read_labels(tmp_path / "labels", ["1", "2", "3"]).tolist() == ["x", "y", "z"]


def test_a_numbered_cls_says_which_order_was_taken(read, tmp_path):
    (tmp_path / "a.cls").write_text("3 2 1\n# MUT WT\n1 1 0\n")
    table = read("x\n1\n5\n2\n", labels=tmp_path / "a.cls")
    assert table.target.tolist() == ["WT", "WT", "MUT"]
    assert "first sample is 'WT'. GSEA" in " ".join(table.notes)
    (tmp_path / "a.cls").write_text("3 2 1\n# MUT WT\n0 1 0\n")
    assert "GSEA" not in " ".join(read("x\n1\n5\n2\n", labels=tmp_path / "a.cls").notes)


def test_a_column_is_picked_from_a_sheet_of_annotations(tmp_path):
    (tmp_path / "labels").write_text("id,age,Type\nb,3,y\n007,4,x\nc,5,z\n")
    assert read_labels(tmp_path / "labels", IDS, "type").tolist() == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.5\n2\n3\n4\n", "has 4 labels"),
        ("label\nx\ny\n", "has 2 labels"),
        ("p x\nq y\nr x\n", "No id in labels"),
        ("x\ny\n", "has 2 labels, and 3 are needed"),
        ("4 2 1\n# x y\nx y x\n", "declares 4 labels and holds 3"),
        ("p,x\nq,y\nr,x\n", "No id in labels"),
        ("b\tx\nb\ty\n", "both 'x' and 'y'"),
        ("id,age,type\nb,3,y\n", "--target"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, text, cause):
    (tmp_path / "labels").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_labels(tmp_path / "labels", IDS)
