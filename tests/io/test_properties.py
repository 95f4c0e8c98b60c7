"""A random table reads back the same however it is saved, and damage gives only our errors."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite

from rmtlearn.io._source import decode

# Each example overwrites the same file.
reusing_the_folder = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    max_examples=100,
    phases=[Phase.generate],
)
NAMES = st.text("abXé7 _-,;'\"$<", min_size=1, max_size=5).map(lambda text: f"v{text}".strip())


@reusing_the_folder
@given(
    ids=st.lists(
        NAMES | st.sampled_from(["007", "1e5", "NA"]), min_size=2, max_size=7, unique=True
    ),
    names=st.lists(NAMES, min_size=1, max_size=5, unique=True),
    seed=st.integers(0, 99),
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    id_name=st.sampled_from([["id"], []]),
    title=st.sampled_from([[], [["Results"], []]]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_text_reads_back(
    read, ids, names, seed, separator, decimal, encoding, line_end, quoting, id_name, title, pack
):
    X = np.random.default_rng(seed).standard_normal((len(ids), len(names))) * 10.0 ** (
        seed % 12 - 6
    )
    rows = [
        [key, *(repr(x).replace(".", decimal) for x in row)]
        for key, row in zip(ids, X.tolist(), strict=True)
    ]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*title, id_name + names, *rows])
    table = read(pack(file.getvalue().encode(encoding)))
    assert (table.ids.tolist(), table.feature_names.tolist()) == (ids, names)
    np.testing.assert_array_equal(table.X, X)


@settings(max_examples=150)
@given(st.text("0123456789,;\n-.aZéèüßµ°€−×αЖ名", min_size=2).filter(str.strip))
def test_utf_8_is_never_taken_for_latin_1(text):
    assert decode(text.encode(), "a.csv") == (text, ())


def write_sheet(file, frame):
    book = openpyxl.Workbook()
    for row in [list(frame), *frame.to_numpy().tolist()]:
        book.active.append(row)
    book.save(file)


WRITERS = {
    "csv": lambda file, frame: frame.to_csv(file),
    "quoted": lambda file, frame: frame.to_csv(file, sep=" ", quoting=csv.QUOTE_ALL),
    "gzip": lambda file, frame: file.write(gzip.compress(frame.to_csv().encode(), mtime=0)),
    "gct": lambda file, frame: file.write(
        f"#1.2\n{frame.shape[1]}\t{len(frame)}\n{frame.T.reset_index().set_index(frame.columns).to_csv(sep=chr(9))}".encode()
    ),
    "xlsx": write_sheet,
    "parquet": lambda file, frame: frame.to_parquet(file),
    "npy": lambda file, frame: np.save(file, frame.to_numpy()),
    "npz": lambda file, frame: np.savez(file, X=frame.to_numpy()),
    "mtx": lambda file, frame: mmwrite(file, sparse.coo_array(frame.to_numpy())),
}


def saved(form, X):
    file = io.BytesIO()
    WRITERS[form](file, pd.DataFrame(X).add_prefix("v"))
    return file.getvalue()


@pytest.mark.parametrize("form", WRITERS)
@settings(reusing_the_folder, max_examples=6)
@given(n_rows=st.integers(2, 12), n_columns=st.integers(1, 12))
def test_every_format_reads_back(read, form, n_rows, n_columns):
    X = np.random.default_rng(n_rows).standard_normal((n_rows, n_columns)).round(9)
    np.testing.assert_array_equal(sparse.csr_array(read(saved(form, X)).X).toarray(), X)


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("form", WRITERS)
def test_damage_gives_a_result_or_our_own_error(read, form):
    rng = np.random.default_rng(0)
    whole = saved(form, rng.standard_normal((4, 3)).round(2))
    for _ in range(40):
        data = bytearray(whole)
        for place in rng.integers(len(data), size=rng.integers(1, 4)):
            patch = rng.choice([b"", b"\n", b",", b'"', b" ", b"#", b"9", b"\n\nx", rng.bytes(1)])
            data[place : place + rng.choice([0, 1, 1, 1, 5, len(data)])] = bytes(patch)
        try:
            assert np.isfinite(read(data, "damaged.dat").X.sum())
        except (ValueError, MemoryError) as error:
            assert "damaged.dat" in str(error)
