import csv
import io
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from rmtlearn._core.data import blocks
from rmtlearn.io._write import atomic_text_file, check_writable, write_csv, write_table


def written(columns):
    file = io.StringIO()
    write_csv(file, columns)
    return list(csv.reader(io.StringIO(file.getvalue())))


def test_text_comes_back_as_it_went_in():
    ids = ["007", "1e5", "NA", "Gabès", 'a,"b"\nc', "-1", "+2.5e3", "-", "x;=1"]
    rows = written([("id", np.array(ids, object)), ("n", np.arange(9))])
    assert [row[0] for row in rows[1:]] == ids


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "\tx"])
def test_a_formula_stays_text(text):
    assert written([(text, [text]), ("n", [-1.5])]) == [["'" + text, "n"], ["'" + text, "-1.5"]]


@pytest.mark.parametrize("form", ["array", "sparse", "dask"])
def test_a_matrix_is_written_by_blocks_with_every_digit(form, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 100)
    X = np.random.default_rng(0).standard_normal((11, 3))
    matrix = sparse.csr_array(X) if form == "sparse" else X
    first = X[:, 0]
    if form == "dask":
        matrix = pytest.importorskip("dask.array").from_array(X, chunks=((4, 0, 7), 2))
        first = matrix[:, 0]
    header, *rows = written([("id", np.arange(11)), (["a", "b", "c"], matrix), ("a", first)])
    assert header == ["id", "a", "b", "c", "a"]
    np.testing.assert_array_equal(np.array(rows, float), np.c_[np.arange(11), X, X[:, 0]])


def test_missing_values_are_empty():
    assert written([("a", [np.nan, 1.5]), ("b", ["x", None])])[1:] == [["", "x"], ["1.5", ""]]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_refused_through_a_link(tmp_path, link):
    (tmp_path / "in.csv").write_text("1")
    link(tmp_path / "in.csv", tmp_path / "out.csv")
    for source in (tmp_path / "in.csv", tmp_path):
        with pytest.raises(ValueError, match="is an input"):
            check_writable(tmp_path / "out.csv", [source])


def test_the_file_on_standard_input_is_an_input(tmp_path, monkeypatch):
    (tmp_path / "in.csv").write_text("1")
    with (tmp_path / "in.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(ValueError, match="is an input"):
            check_writable(tmp_path / "in.csv", ["-"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent/a.csv", "does not exist"), (".", "a folder"), ("a" * 300, "too long")],
)
def test_an_output_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        check_writable(tmp_path / name, [])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(type(failure)), atomic_text_file(tmp_path / "out.csv") as file:
        file.write("half")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_and_its_file_s_permissions_survive(tmp_path):
    (tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    with atomic_text_file(tmp_path / "link.csv") as file:
        file.write("new")
    assert (tmp_path / "real.csv").read_text() == "new"
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_text_file(tmp_path / "pipe") as file:
        file.write("new")
    assert os.read(reader, 9) == b"new"
    os.close(reader)


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.csv.gz", "a.tsv.gz", "a.txt"])
def test_a_table_is_written_as_its_name_says(tmp_path, name):
    write_table(tmp_path / name, [("id", ["a,b"]), (["x", "y"], np.array([[1.5, 2.5]]))])
    frame = pd.read_csv(tmp_path / name, sep="\t" if "tsv" in name.lower() else ",")
    assert frame.to_dict("records") == [{"id": "a,b", "x": 1.5, "y": 2.5}]


def test_an_open_log_is_appended_to(tmp_path):
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("a") as log:
        path = Path(f"/dev/fd/{log.fileno()}")
        check_writable(path, [])
        with atomic_text_file(path) as file:
            file.write("new")
    assert (tmp_path / "log").read_text() == "old new"


def test_standard_output_that_is_a_file_is_written_in_turn(capfd):
    os.write(1, b"before ")
    with atomic_text_file(Path("/dev/stdout")) as file:
        file.write("result")
    os.write(1, b" after")
    assert capfd.readouterr().out == "before result after"


def test_sigterm_leaves_no_draft(tmp_path):
    with pytest.raises(SystemExit, match="143"), atomic_text_file(tmp_path / "out.csv"):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)
    assert not list(tmp_path.iterdir())
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
