"""One table, saved in the ways that people save it."""

import numpy as np
import pytest

from rmtlearn import TrustWarning
from rmtlearn.io._tables.cells import split

CLEAN = "id,x,y,z\na,1.5,-2,1234.5\nb,0.25,3,7\nc,4,5,6.5\n"
X = [[1.5, -2, 1234.5], [0.25, 3, 7], [4, 5, 6.5]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SPACED = CLEAN.replace(",", "  ")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())

FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": "  " + SPACED.replace("\n", " \n   "),
    "decimal commas": EUROPEAN,
    "decimal commas between spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": QUOTED.replace(".", ","),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "currency and a real minus": CLEAN.replace("1234", "$1234").replace("-", "−"),
    "all quoted": QUOTED,
    "spaces around cells": CLEAN.replace(",", " , "),
    "spaces around quotes": QUOTED.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n , ,,\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the data": CLEAN.replace("\n", ",\n").replace("z,", "z"),
    "an empty first column": "," + CLEAN.replace("\n", "\n,"),
    "a title": "Results, 2024\n\n" + CLEAN,
    "a padded title": "Results,,,\nRows,3,,\n,,,\n" + CLEAN,
    "a title among spaces": "Results of 3 trials\n" + SPACED,
    "export details": "Exported,2024-01-31\nRows,3\n" + CLEAN,
    "comments": "# 3 rows, 4 columns, no more, no less\n" + CLEAN.replace("b,", "# next\nb,"),
    "NumPy's header": "# " + SPACED,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "a footnote": CLEAN + "\nCopyright 2021, all rights reserved\n",
    "units": CLEAN.replace("z\n", "z\n,kg,m,m\n"),
    "units with dashes": CLEAN.replace("z\n", "z\n-,kg,-,-\n"),
    "units that are all dashes": CLEAN.replace("z\n", "z\n,-,-,--\n"),
    "units in brackets, under a word": CLEAN.replace("z\n", "z\nunit,[-],[kg],[-]\n"),
    "group names above": ",size,size,cost\n" + CLEAN,
    "pandas' line for the index": CLEAN.replace("id,x,y,z", ",x,y,z\nname,,,"),
    "totals": CLEAN + "Total,5.75,6,1248\n",
    "R's short header": SPACED.removeprefix("id  "),
    "R's short header, with trailing separators": CLEAN.removeprefix("id,").replace("\n", ",\n"),
    "an unnamed index": CLEAN.removeprefix("id"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(read, form):
    table = read(FORMS[form])
    assert table.X.tolist() == X
    assert table.ids.tolist() == ["a", "b", "c"]
    assert table.feature_names.tolist() == ["x", "y", "z"]


def test_blocks_are_not_cut_inside_quotes(read, monkeypatch):
    monkeypatch.setattr(split, "_BLOCK_CHARACTERS", 2)
    text = CLEAN.replace("b,", '"b,\n""b""",')
    assert read(text).ids.tolist() == ["a", 'b,\n"b"', "c"]
    assert read(text).X.tolist() == X
    with pytest.raises(ValueError, match=r"row 3 \(line 5\), column 'y'"):
        read(text.replace(",5,", ",five,"))


def test_a_separator_in_quotes_is_part_of_the_cell(read):
    table = read(CLEAN.replace("b,", '" b, jr. ",').replace("c,", '"c,",'))
    assert (table.ids.tolist(), table.X.tolist()) == (["a", "b, jr.", "c,"], X)
    assert read(CLEAN.replace("a,", '5",').replace("c,", '6",')).X.tolist() == X


def test_a_first_row_of_words_that_are_no_known_units_brings_a_caution(read):
    with pytest.warns(TrustWarning, match="line 2 .* skipped as part of the header"):
        assert read("x,y\nlost,spilled\n1,5\n7,2\n3,3\n").X.shape == (3, 2)


def test_every_digit_is_kept(read):
    values = np.random.default_rng(0).standard_normal((50, 4)) * 1e-7
    assert (values == read("\n".join(",".join(map(repr, row)) for row in values.tolist())).X).all()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x\n1.5\n2\n", [1.5, 2]),
        ("day,x\n1 Jan 2024,5\n2 Jan 2024,7\n", [5, 7]),
        ("1 Jan 2024 10:00,5.5\n2 Jan 2024 10:00,7\n", [5.5, 7]),
        ("id x\na 1.5\nb; 2.5\nc 3.5\n", [1.5, 2.5, 3.5]),
        ("id x\na 1,5\nb 2,5\n", [1.5, 2.5]),
        ("1.5\n2\n", [1.5, 2]),
        ("Monthly mean flow\n1.5\n2\n3\n", [1.5, 2, 3]),
        ("x\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ('x\n1\n""\n3\n', [1, 2, 3]),
        ("\n".join(map(str, range(10))), list(range(10))),
        ("Title\n\nday,x\n2024-01-01,1\n2024-01-02,3\n", [1, 3]),
    ],
)
def test_a_single_series(read, text, values):
    assert read(text, missing="mean").X.tolist() == [[value] for value in values]


@pytest.mark.parametrize(
    "header",
    [
        "0,1,2,3",
        "400,410,420,430",
        "400.5,410.5,420.5,430.5",
        "7157,672,1956,25",
        "2019,2020,2021,sum",
    ],
)
def test_numbers_as_column_names(read, header):
    values = np.random.default_rng(0).random((6, 4))
    rows = "\n".join(",".join(map(str, row)) for row in values)
    table = read(f"{header}\n{rows}")
    assert table.feature_names.tolist() == header.split(",")
    assert (values == table.X).all()
    assert (values == read(rows).X).all()


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6\n7,8,9",
        "0,0,0\n.5,.25,.1\n.2,.7,.1",
        "a,3,1\nb,2,5",
        "patient,3,1\ncontrol,2,5\npatient,4,4",
    ],
)
def test_a_first_row_of_data_is_not_lost(read, text):
    table = read(text)
    assert len(table.X) == text.count("\n") + 1
    assert table.n_unnamed_columns == 3


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("land,2019,2020,2021\nFr,5,2,1\nDe,3,1,9\nUk,4,4,4\n", ["2019", "2020", "2021"]),
        ("400 410\n1 .5 .2\n2 .1 .3\n", ["400", "410"]),
        ("y 400 410 420\na .5 .2 .3 .1\nb .1 .3 .2 .4\n", ["y", "400", "410", "420"]),
    ],
)
def test_numbers_as_names_over_labeled_rows(read, text, names):
    assert read(text).feature_names.tolist() == names


def test_stacked_tables_with_numbers_as_names(read):
    text = "id,400,410\na,.1,.2\nb,.3,.1\n\nid,500,510\na,.1,.2\nb,.3,.1\n"
    assert read(text, table=2).feature_names.tolist() == ["500", "510"]


def test_a_doubtful_header_is_asked_about(read):
    text = "0,1,2\n1,0,1\n2,2,0\n3,1,1\n"
    with pytest.raises(ValueError, match="--header or --no-header"):
        read(text)
    assert [len(read(text, header=header).X) for header in (True, False)] == [3, 4]


def test_a_doubtful_point_is_asked_about(read):
    with pytest.raises(ValueError, match=r"'1\.200'.*--decimal"):
        read("x;y\n1.200;3\n4;5.500\n")
    assert read("x;y\n1.200;3.000\n4.125;5.500\n").X[0, 0] == 1.2


def test_a_doubtful_comma_is_asked_about(read):
    text = "x\ty\n1,234\t5\n2,345\t6\n"
    with pytest.raises(ValueError, match=r"'1,234'.*--decimal"):
        read(text)
    assert [read(text, decimal=mark).X[0, 0] for mark in ".,"] == [1234, 1.234]


@pytest.mark.parametrize(
    "second",
    [
        "\nid,u,v\nd,7,8\n",
        "Second\nid,u,v\nd,7,8\n",
        "\nSecond\n\n,u,v,w\nd,7,8,9\n",
        "id,x,y,z\nd,7,8,9\n",
    ],
)
def test_stacked_tables_are_never_merged(read, second):
    with pytest.raises(ValueError, match=r"2 stacked tables.*--table"):
        read(CLEAN + second)
    assert read(CLEAN + second, table=1).X.tolist() == X
    assert read(CLEAN + second, table=2).X[0, :2].tolist() == [7, 8]


@pytest.mark.parametrize("row", range(3))
@pytest.mark.parametrize("cells", ["NA,NA,NA", ",,", ",2,", "-,-,-"])
def test_a_row_of_missing_cells_is_still_a_row(read, row, cells):
    lines = CLEAN.splitlines()
    lines[row + 1] = f"{'abc'[row]},{cells}"
    assert read("\n".join(lines), missing="mean").ids.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n", "a header and no rows"),
        ("a,b\nx,y\n", "no numbers"),
        (CLEAN + "d,1", "line 5 has 2 cells, and the table has 4"),
        (CLEAN.replace("3,7", "3,7,8"), "line 3 has 5 cells"),
        (CLEAN.replace("1.5,", ""), "line 2 has 3 cells"),
        ("a,b\n1.5,2,3\n2.5,3,4\n", "line 1 has 2 cells"),
        ("a,b\n1.5,2,3,4\n2.5,3,4,5\n", "line 1 has 2 cells"),
        ("a,b,c\n1,2\n3,4\n", "line 1 has 3 cells"),
        (CLEAN.replace("b,", '"b,'), "quote on line 3"),
        (CLEAN.replace("0.25", "about 3"), r"'about 3' .* row 2 \(line 3\), column 'x'"),
        (CLEAN.replace("1.5,-2,1234.5", "n.d.,n.d.,n.d."), r"'n\.d\.' .* \(line 2\)"),
        (CLEAN.replace("1.5,-2,1234.5", "lost,lost,spilled"), r"'lost' .* \(line 2\)"),
        ("id,x,y\ns1,low,high\ns2,1,5\ns3,7,2\n", r"'low' .* \(line 2\)"),
        ("x,y\n<LOD,<LOD\n1,5\n7,2\n3,3\n", r"'<LOD' .* \(line 2\)"),
        (CLEAN.replace("0.25", "#DIV/0!"), "'#DIV/0!'"),
        ("oops,2.5,1.5\n3.5,4.5,1.5\n5.5,1.5,2.5\n", r"'oops' .* \(line 1\)"),
        ("x,y\n1,12%\n2,15%\n", "'12%'"),
        (CLEAN.replace("0.25", "-Inf"), r"infinite .* \(line 3\)"),
    ],
)
def test_bad_text_names_its_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)
