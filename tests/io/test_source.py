import gzip
import io
import sys

import pytest

from rmtlearn._core.data import memory
from rmtlearn.io._source import read_text

WESTERN = [
    "id,a\nGabès,1\n",
    "é;1,5\n",
    "id,a,b\nÅ,1,2\nñ,3,4\nü,5,6\n",
    "µ,°C,±\n1,2,3\n",
    "Größe;Maß\n1,2;3\n",
    "ÉÀÈ,ÇÔ\n1,2\n",
    "<b>$é$</b>,=1+1,@à\n1,2,3\n",
    "prix €,l’an\n1\xa0234,2\n",
    "id,x\n" + "a,1.25\n" * 3000 + "é,2\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_encoding_gives_the_same_text(tmp_path, encoding):
    for text in WESTERN + (["名前,α\nЖ,😀\n", "x,y\n−2,$1\n"] if encoding != "cp1252" else []):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "a.csv").text == text


def test_text_that_is_not_utf_8_gets_a_note_and_can_be_named(read):
    text = "town,x\nŁódź,1\nKraków,2\n"
    assert not any("UTF" in note for note in read(text).notes)
    assert "read as UTF-16" in " ".join(read(text.encode("utf-16")).notes)
    guessed = " ".join(read(text.encode("cp1250")).notes)
    assert "cp1252" in guessed and "'£ódŸ'" in guessed and "--encoding" in guessed
    assert read(text.encode("cp1250"), encoding="cp1250").ids.tolist() == ["Łódź", "Kraków"]
    for wrong in ("utf-8", "no-such-thing"):
        with pytest.raises(ValueError, match=rf"--encoding: a\.csv is not {wrong}"):
            read(text.encode("cp1250"), encoding=wrong)


def test_gzip_on_standard_input_with_any_line_ending(monkeypatch):
    data = gzip.compress(b"a\r\nb\rc\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert read_text("-").text == "a\nb\nc\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n\n", "is empty"),
        (bytes(range(256)), "binary data"),
        (b"a,b\n\0\0", "binary data"),
        (gzip.compress(b"1,2\n" * 100)[:-9], "truncated"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, data, cause):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        read_text(tmp_path / "a.csv")


def test_an_archive_is_refused_from_its_projected_size(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**9)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0," * 500_000) * 5000)
    with pytest.raises(MemoryError, match=r"would need \d\d\.\d GB"):
        read_text(tmp_path / "a.csv.gz")
