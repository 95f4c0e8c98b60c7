"""The formats of particular tools: GEO, 10x, AnnData, ARFF, LIBSVM, JSON and pandas' Parquet."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite

from rmtlearn._core.data import memory
from rmtlearn._core.data.blocks import is_lazy
from rmtlearn.io import read_table

COUNTS = np.random.default_rng(0).poisson(1, (4, 5))
CELLS, GENES = [f"C{j}-1" for j in range(4)], ["A", "B", "A", "C", "CD3"]
KINDS = ["Gene Expression"] * 4 + ["Antibody Capture"]
FRAME = pd.DataFrame(COUNTS / 2).add_prefix("v")
GEO = """!Series_title\t"A study; of 3, or so"
!Series_sample_id\t"GSM1 GSM2 GSM3 "

!Sample_title\t"a"\t"b"\t"c"
!Sample_characteristics_ch1\t"state: ill"\t"age: 40"\t"state: well"
!Sample_characteristics_ch1\t"age: 30"\t"state: well"\t""
!Sample_taxid_ch1\t"9606"\t"9606"\t"9606"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
7892501\t1.5\t2.5\t3.5
7892509\t4.5\tnull\t6.5
!series_matrix_table_end
"""
ARFF = """% A comment, with 2 commas, here

@RELATION 'two words'
@ATTRIBUTE 'sepal length' REAL
@attribute town {Łódź,'New York'}
@attribute n integer
@attribute class {0,1}
@DATA
% another
5.1,Łódź,3,0
?,'New York',4,1
4.7,Łódź,1,?
"""


@pytest.mark.parametrize("transpose", [False, True])
def test_geo(read, transpose):
    table = read(gzip.compress(GEO.encode()), target="state", missing="keep", transpose=transpose)
    assert_array_equal(table.X, [[1.5, 4.5], [2.5, np.nan], [3.5, 6.5]])
    assert (table.ids[0], table.feature_names[0]) == ("GSM1", "7892501")
    assert table.target.tolist() == ["ill", "well", "well"]
    assert_array_equal(table.annotations["age"], [30, 40, np.nan])
    assert read(GEO, id_column="title", missing="keep").ids.tolist() == ["a", "b", "c"]
    assert read(GEO, target="state", ignore="GSM2").target.tolist() == ["ill", "well"]


def test_geo_without_values_names_its_cause(read):
    with pytest.raises(ValueError, match="supplementary files"):
        read(GEO[: GEO.index("7892501")] + "!series_matrix_table_end\n")
    with pytest.raises(ValueError, match="cut short"):
        read(GEO[: GEO.index("7892509")])
    with pytest.raises(ValueError, match="line 11"):
        read(GEO)


def write_tenx(folder, prefix="", version=3):
    folder.mkdir(parents=True, exist_ok=True)
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.coo_array(COUNTS.T))
    features = [f"E{j}\t{GENES[j]}" + f"\t{KINDS[j]}" * (version == 3) for j in range(5)]
    files = {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "\n".join(CELLS).encode(),
        "features.tsv" if version == 3 else "genes.tsv": "\n".join(features).encode(),
    }
    for name, data in files.items():
        name, data = (name + ".gz", gzip.compress(data)) if version == 3 else (name, data)
        (folder / (prefix + name)).write_bytes(data)


def write_tenx_hdf5(path, version):
    matrix = sparse.csc_array(COUNTS.T)
    with pytest.importorskip("h5py").File(path, "w") as file:
        group = file.create_group("matrix" if version == 3 else "hg19")
        group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
        group.update(shape=matrix.shape, barcodes=np.array(CELLS, "S"))
        group["features/name" if version == 3 else "gene_names"] = np.array(GENES, "S")
        if version == 3:
            group["features/feature_type"] = np.array(KINDS, "S")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("form", ["folder", "prefixed", "nested", "hdf5"])
def test_tenx(tmp_path, form, version):
    path = tmp_path / "counts"
    if form == "hdf5":
        write_tenx_hdf5(path, version)
    else:
        write_tenx(path / ("hg19" * (form == "nested")), "GSM1_" * (form == "prefixed"), version)
    n_genes = 4 if version == 3 else 5
    for transpose in (False, True):
        table = read_table(path, transpose=transpose)
        assert_array_equal(table.X.toarray(), COUNTS[:, :n_genes])
    assert table.ids.tolist() == CELLS
    assert table.feature_names.tolist() == ["A", "B", "A-1", "C", "CD3"][:n_genes]
    if version == 3:
        assert read_table(path, sheet="Antibody Capture").feature_names.tolist() == ["CD3"]


def test_tenx_folders_that_are_unclear(tmp_path):
    write_tenx(tmp_path / "raw")
    write_tenx(tmp_path / "filtered")
    with pytest.raises(ValueError, match="--sheet"):
        read_table(tmp_path)
    assert read_table(tmp_path, sheet="filtered").X.shape == (4, 4)
    assert "give the folder" in " ".join(read_table(tmp_path / "raw" / "matrix.mtx.gz").notes)
    (tmp_path / "raw" / "barcodes.tsv.gz").write_text("C0-1")
    with pytest.raises(ValueError, match="names 5 genes and 1 cells"):
        read_table(tmp_path / "raw")


@pytest.fixture
def cells():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"id": [7, 7, 9, 9]}, pd.Index(CELLS, dtype=object))
    var = pd.DataFrame(index=pd.Index(list("vwxyz"), dtype=object))
    whole = anndata.AnnData(sparse.csr_matrix(COUNTS.astype(float)), obs, var)
    whole.raw, whole.obsm["X_pca"] = whole, COUNTS[:, :2] / 4
    return whole[:, :3].copy()


@pytest.mark.filterwarnings("ignore:.*[Zz]arr")
@pytest.mark.parametrize("form", ["h5ad", "zarr"])
def test_every_matrix_of_anndata(tmp_path, cells, form, monkeypatch):
    pytest.importorskip("dask.array")
    getattr(cells, f"write_{form}")(path := tmp_path / f"a.{form}")
    table = read_table(path, groups="id", lazy=True)
    assert (table.groups.tolist(), table.ids.tolist()) == (list("7799"), CELLS)
    assert_array_equal(table.X.toarray(), COUNTS[:, :3])
    assert read_table(path, sheet="raw").feature_names.tolist() == list("vwxyz")
    assert_array_equal(read_table(path, sheet="X_pca").X, COUNTS[:, :2] / 4)
    with pytest.raises(ValueError, match="it has 'X', 'raw', 'X_pca'"):
        read_table(path, sheet="counts")
    monkeypatch.setattr(memory, "memory_limit", lambda: 100)
    X = read_table(path, lazy=True).X
    assert is_lazy(X)
    assert_array_equal(X.compute().toarray(), COUNTS[:, :3])


def test_h5ad_from_before_version_0_7(tmp_path):
    pytest.importorskip("anndata")
    with pytest.importorskip("h5py").File(tmp_path / "a.h5ad", "w") as file:
        file["X"] = COUNTS
        file["obs"] = np.rec.fromarrays([np.array(CELLS, "S"), [0, 1, 1, 0]], names="index,kind")
        file["var"] = np.rec.fromarrays([np.array(list("vwxyz"), "S")], names="index")
        file["obsm"] = np.array([(row,) for row in COUNTS[:, :2]], [("X_pca", float, 2)])
        file["uns/kind_categories"] = np.array(["T", "B"], "S")
    table = read_table(tmp_path / "a.h5ad", target="kind")
    assert_array_equal(table.X, COUNTS)
    assert (table.ids.tolist(), table.target.tolist()) == (CELLS, list("TBBT"))
    assert_array_equal(read_table(tmp_path / "a.h5ad", sheet="X_pca").X, COUNTS[:, :2])


def test_arff(read):
    table = read(ARFF, target="class", missing="keep", categories=True)
    assert list(table.X) == ["sepal length", "town", "n"]
    assert table.X["town"].tolist() == ["Łódź", "New York", "Łódź"]
    assert_array_equal(table.X["sepal length"], [5.1, np.nan, 4.7])
    assert table.target.tolist() == ["0", "1", None]
    named = read(
        ARFF.replace("n integer", "n string").replace(",3,", r",'it\'s',"),
        missing="keep",
        id_column="n",
    )
    assert named.ids.tolist() == ["it's", "4", "1"]
    with pytest.raises(ValueError, match="sparse"):
        read(ARFF + "{0 1.5}\n")


def test_libsvm(read):
    table = read("# made up\n-1 2:1\n+1 1:0.5 4:2e1 # why\n-1\n", target="0")
    assert table.X.toarray().tolist() == [[0, 1, 0, 0], [0.5, 0, 0, 20], [0, 0, 0, 0]]
    assert table.target.tolist() == ["-1", "1", "-1"]
    assert read("1 2:3 3:4", like=table, target="0").X.toarray().tolist() == [[0, 3, 4, 0]]
    ranked = read("2 qid:7 0:5 1:6\n1 qid:8 1:2\n", groups="qid")
    assert (ranked.X.toarray().tolist(), ranked.groups.tolist()) == ([[5, 6], [0, 2]], ["7", "8"])


def test_json_records(read):
    text = '{"id": "007", "a": 0.1, "m": {"b": 2}}\n\n{"id": "x", "m": {"b": 3}, "a": null}\n'
    table = read(text, missing="keep")
    assert_array_equal(table.X, [[0.1, 2], [np.nan, 3]])
    assert (table.ids.tolist(), table.feature_names.tolist()) == (["007", "x"], ["a", "m.b"])
    with pytest.raises(ValueError, match=r"truncated.* on line 3"):
        read(text[:-5])


@pytest.mark.parametrize("frequency", ["D", "M", "Q", "W"])
def test_a_parquet_index_of_periods(read, frequency):
    periods = pd.period_range("2020-01-01", periods=4, freq=frequency)
    assert read(FRAME.set_axis(periods).to_parquet()).dates.equals(periods.to_timestamp())
    assert read(FRAME.assign(when=periods).to_parquet()).X.shape == (4, 5)


@pytest.mark.parametrize("name", [None, "patient"])
def test_a_parquet_index_that_is_a_range(read, name):
    data = FRAME.set_axis(pd.RangeIndex(1001, 1009, 2, name=name)).to_parquet()
    assert read(data).ids.tolist() == ["1001", "1003", "1005", "1007"]


def test_partitions_are_unescaped(tmp_path):
    sites = ["New York", "São Paulo/2", "New York", None]
    FRAME.assign(site=sites).to_parquet(tmp_path, partition_cols=["site"])
    assert read_table(tmp_path, target="site").target.tolist() == [sites[j] for j in (0, 2, 1, 3)]


def test_a_column_that_is_empty_in_the_first_file(tmp_path):
    FRAME.assign(c=None).to_parquet(tmp_path / "0.parquet")
    FRAME.assign(c=1.5).to_parquet(tmp_path / "1.parquet")
    assert_array_equal(read_table(tmp_path, missing="keep").X[:, -1], [np.nan] * 4 + [1.5] * 4)


@pytest.mark.parametrize("given", ["", "site=a"])
def test_a_delta_table_is_refused(tmp_path, given):
    FRAME.assign(site="a").to_parquet(tmp_path, partition_cols=["site"])
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="Delta"):
        read_table(tmp_path / given)


def test_a_far_cell_that_is_only_formatted_costs_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in [list(FRAME), *FRAME.to_numpy().tolist()]:
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert_array_equal(read_table(tmp_path / "a.xlsx").X, FRAME)


@pytest.mark.parametrize(
    ("data", "option"),
    [
        (FRAME.to_csv(), {"sheet": "a"}),
        (FRAME.to_parquet(), {"separator": ";"}),
        (FRAME.to_parquet(), {"encoding": "cp1250"}),
        (FRAME.to_csv(), {"date_order": "day-first"}),
        (FRAME.to_csv(), {"missing": "mean"}),
        (FRAME.to_csv(), {"categories": True}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_an_option_that_does_nothing_gets_a_note(read, data, option):
    flag = next(iter(option)).replace("_", "-")
    assert f"--{flag} has no effect" in " ".join(read(data, **option).notes)
    assert "no effect" not in " ".join(read(FRAME.to_csv(), separator=",", header=True).notes)
