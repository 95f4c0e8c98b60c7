"""Formats other than delimited text."""

import datetime
import gzip
import io
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from rmtlearn._core.data import memory
from rmtlearn._core.data.blocks import is_lazy
from rmtlearn.io import read_table
from rmtlearn.io._tables import assemble

X = np.random.default_rng(0).standard_normal((12, 3))
IDS = [f"{row:03}" for row in range(12)]
KINDS = ["a", "b"] * 6
FRAME = pd.DataFrame(X, pd.Index(IDS, name="code"), ["x", "y", "z"]).assign(kind=KINDS)


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def test_a_sheet_is_read_like_text(read):
    day = datetime.datetime(2024, 1, 31)
    rows = [
        [],
        [None, "Title"],
        [],
        [None, "id", "day", 400, "flag"],
        [None, "007", day, 1.25, True],
        [None, 8, day, "2.5", False],
    ]
    data = workbook(Sheet1=[["Read me"]], first=rows, second=[["x"], [1], ["oops"], [2]])
    table = read(data, "a.xlsx")
    assert (table.X.tolist(), table.ids.tolist()) == ([[1.25, 1], [2.5, 0]], ["007", "8"])
    assert (table.feature_names.tolist(), table.dates[0]) == (["400", "flag"], day)
    assert "--sheet chooses another: 'Sheet', 'Sheet1', 'second'" in " ".join(table.notes)
    with pytest.raises(ValueError, match=r"'oops'.*line 3"):
        read(data, "a.xlsx", sheet="SECOND")
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read(data, "a.xlsx", sheet="third")


def test_a_cell_in_a_far_corner_is_refused_from_the_range(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    with pytest.raises(MemoryError, match="XFD1048576"):
        read(saved(book.save), "a.xlsx")


def test_parquet_keeps_its_index_and_leaves_out_dates(read):
    frame = FRAME.assign(day=pd.date_range("2024", periods=12), n=range(12), tags=[[1]] * 12)
    table = read(saved(frame.to_parquet), "a.parquet", target="kind")
    np.testing.assert_array_equal(table.X, X)
    assert (table.id_name, table.ids.tolist(), table.target.tolist()) == ("code", IDS, KINDS)
    assert table.dates[-1] == pd.Timestamp("2024-01-12")
    unnamed = read(saved(pd.DataFrame(X, np.arange(12)[::-1] * 3).rename(columns=str).to_parquet))
    assert (unnamed.X.shape, unnamed.ids[0]) == ((12, 3), "33")


@pytest.mark.parametrize("lazy", [False, True])
def test_a_parquet_folder_in_the_order_of_its_numbers(tmp_path, lazy):
    if lazy:
        pytest.importorskip("dask.array")
    frame = FRAME.copy()
    frame.iloc[4, 1] = np.nan
    for part in range(12):
        frame[part : part + 1].to_parquet(tmp_path / f"part.{part}.parquet")
    frame[:0].to_parquet(tmp_path / "part.12.parquet")
    with pytest.raises(ValueError, match="row 5, column 'y'"):
        read_table(tmp_path, lazy=lazy)
    for how, expected in [
        ("mean", frame.fillna(frame.mean(numeric_only=True))),
        ("drop-rows", frame.dropna()),
        ("drop-columns", frame.dropna(axis=1)),
    ]:
        table = read_table(tmp_path, target="kind", missing=how, lazy=lazy)
        assert is_lazy(table.X) == lazy
        np.testing.assert_allclose(table.X, expected.drop(columns="kind"))
        assert table.ids.tolist() == expected.index.tolist()


def test_partitions_are_columns(tmp_path):
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["kind"])
    table = read_table(tmp_path / "parts", target="kind")
    assert dict(zip(table.ids, table.target, strict=True)) == FRAME["kind"].to_dict()


@pytest.mark.parametrize("lazy", [False, True])
def test_zarr(tmp_path, lazy):
    pytest.importorskip("zarr").create_array(
        tmp_path / "a.zarr", shape=X.shape, dtype=float, chunks=(5, 2)
    )[:] = X
    table = read_table(tmp_path / "a.zarr", target="2", numeric_target=True, lazy=lazy)
    assert is_lazy(table.X) == lazy
    np.testing.assert_array_equal(np.c_[table.X, table.target], X)
    np.testing.assert_array_equal(read_table(tmp_path / "a.zarr", transpose=True, lazy=lazy).X, X.T)


def test_a_damaged_zarr_chunk(tmp_path):
    pytest.importorskip("zarr").create_array(tmp_path, shape=X.shape, dtype=float)[:] = X
    (tmp_path / "c" / "0" / "0").write_bytes(b"broken")
    with pytest.raises(ValueError, match="damaged or truncated"):
        read_table(tmp_path)


def test_a_large_npy_stays_on_disk_if_the_caller_can_use_that(tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "_MAPPED_BYTES", 100)
    np.save(tmp_path / "a.npy", X)
    assert isinstance(read_table(tmp_path / "a.npy", target="0", lazy=True).X, np.memmap)
    assert read_table(tmp_path / "a.npy").X.flags.writeable
    monkeypatch.setattr(memory, "memory_limit", lambda: 100)
    with pytest.raises(MemoryError):
        read_table(tmp_path / "a.npy")


def test_every_column_of_a_bare_matrix_is_a_feature(read):
    counting = np.c_[np.arange(12), np.ones(12, int)]
    np.testing.assert_array_equal(read(saved(np.save, counting)).X, counting)
    assert read(saved(np.save, X[:, 0])).X.shape == (12, 1)
    assert read(saved(np.save, X.reshape(3, 2, 6))).X.shape == (3, 12)


def test_npz_with_labels_ids_and_names(read):
    data = saved(
        np.savez_compressed, X=X, other=X.T, y=np.arange(12) % 2, ids=IDS, columns=list("uvw")
    )
    table = read(data, target="y")
    np.testing.assert_array_equal(table.X, X)
    assert (table.ids.tolist(), table.target[:2].tolist()) == (IDS, ["0", "1"])
    assert table.feature_names.tolist() == ["u", "v", "w"]


@pytest.mark.parametrize("save", [sparse.save_npz, mmwrite])
def test_sparse_stays_sparse(read, save):
    matrix = sparse.csr_array(np.maximum(X, 0))
    table = read(saved(save, matrix), transpose=True, ignore="0")
    np.testing.assert_allclose(table.X.toarray(), matrix.toarray()[:, 1:].T)


def test_gct_with_rows_about_its_samples(read):
    text = "#1.3\n2\t3\t1\t2\nid\tentrez\ts1\ts2\ts3\n"
    text += "age\tna\t30\t41\t52\ntype\tna\ta\tb\ta\ng1\t7\t1\t2\t3\ng2\t9\t4\t5\t6\n"
    table = read(text, target="type")
    assert (table.X.tolist(), table.target.tolist()) == ([[1, 4], [2, 5], [3, 6]], ["a", "b", "a"])
    assert read(text, transpose=True).ids.tolist() == ["s1", "s2", "s3"]
    with pytest.raises(ValueError, match=r"declares 2 genes .* holds 1"):
        read(text[: text.index("g2")])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_h5ad(tmp_path, form):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"kind": KINDS, "depth": X[:, 0]}, pd.Index(IDS, dtype=object)).astype(
        {"kind": object}
    )
    var = pd.DataFrame(index=pd.Index(list("xyz"), dtype=object))
    anndata.AnnData(form(X), obs, var, layers={"twice": 2 * X}).write_h5ad(
        tmp_path / "a.h5ad", convert_strings_to_categoricals=False
    )
    table = read_table(tmp_path / "a.h5ad", target="kind")
    np.testing.assert_array_equal(sparse.csr_array(table.X).toarray(), X)
    assert (table.ids.tolist(), table.target.tolist()) == (IDS, KINDS)
    np.testing.assert_array_equal(read_table(tmp_path / "a.h5ad", sheet="twice").X, 2 * X)


def test_a_missing_extra_names_its_install_command(read, tmp_path, monkeypatch):
    for module in ("h5py", "zarr"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "rmtlearn\[anndata\]"'):
        read(b"\x89HDF\r\n\x1a\n")
    (tmp_path / "zarr.json").touch()
    with pytest.raises(ModuleNotFoundError, match=r'pip install "rmtlearn\[dask\]"'):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "save", [np.save, np.savez, np.savetxt, lambda file, X: FRAME.to_parquet(file)]
)
def test_any_format_gzipped_on_standard_input(monkeypatch, save):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(saved(save, X)))))
    np.testing.assert_array_equal(read_table("-").X, X)


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.csv", "1,2")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (saved(np.save, np.array([{}, {}])), "Python objects"),
        (saved(np.savez, X=np.array([[{}]])), "Python objects"),
        (saved(np.save, X + 1j), "not real numbers"),
        (saved(np.save, X[:0]), "no rows"),
        (saved(np.save, X)[:-8], "damaged or truncated"),
        (saved(np.savez, X)[:-30], "damaged or truncated"),
        (saved(np.savez, a=X, b=X), "--sheet. It has 'a', 'b'"),
        (saved(FRAME.to_parquet)[:-8], "damaged or truncated"),
        (saved(FRAME[:0].to_parquet), "no rows"),
        (saved(zipped), "unpacked first"),
        (workbook(), "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_their_cause(read, data, cause):
    with pytest.raises(ValueError, match=cause):
        read(data)


def test_a_folder_of_something_else(tmp_path):
    with pytest.raises(ValueError, match="is a folder"):
        read_table(tmp_path)
