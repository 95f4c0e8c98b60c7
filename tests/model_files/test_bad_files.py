import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rmtlearn._core.data import memory
from rmtlearn.covariance import NonlinearShrinkage
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.io import load_model, save_model
from rmtlearn.io._models import archive
from rmtlearn.io._models.values import unpack
from rmtlearn.neural_network._echo_state.reservoir import Design, Reservoir

DOCUMENT = "rmtlearn-model.json"
X = np.random.default_rng(0).standard_normal((30, 4))


@pytest.fixture
def path(tmp_path):
    save_model(NonlinearShrinkage().fit(X), tmp_path / "model.rmt")
    return tmp_path / "model.rmt"


def rewrite(path, changed, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()} | changed
    with zipfile.ZipFile(path, "w", compression) as new:
        for name, content in members.items():
            new.writestr(name, content)


def npy(array, **settings):
    np.save(buffer := io.BytesIO(), array, **settings)
    return buffer.getvalue()


def test_a_file_cut_anywhere_is_refused(path):
    whole = path.read_bytes()
    for length in [*range(50, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cut short or damaged"):
            load_model(path)


def test_a_changed_byte_is_refused_or_changes_nothing(path):
    whole, expected, refused = path.read_bytes(), load_model(path).mahalanobis(X), 0
    places = range(0, len(whole), 7)
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            found = load_model(path).mahalanobis(X)
        except ValueError as error:
            refused += path.name in str(error)
        else:
            assert_array_equal(found, expected)
    assert refused > 0.8 * len(places)


def test_foreign_files_are_named(path):
    np.savez(buffer := io.BytesIO(), X=X)
    for content in [b"", b"a,b\n1,2\n", pickle.dumps(NonlinearShrinkage()), buffer.getvalue()]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is not a model file"):
            load_model(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=2), "format 2, from a newer rmtlearn"),
        (lambda d: d.update(format="one"), "description cannot be read"),
        (lambda d: d["model"].update(kind="Pipeline"), "kind 'Pipeline', which rmtlearn"),
        (lambda d: d["model"]["predictor"].update(kind="collections:Counter"), "does not know"),
        (lambda d: d["model"]["fitted"].update(__class__=1), "a name that no fit gives"),
        (lambda d: d["model"]["predictor"]["fields"].clear(), "damaged .TypeError"),
        (lambda d: d.pop("model"), "damaged .KeyError"),
    ],
)
def test_a_description_that_is_newer_or_wrong_is_named(path, change, message):
    change(document := json.loads(zipfile.ZipFile(path).read(DOCUMENT)))
    rewrite(path, {DOCUMENT: json.dumps(document)})
    with pytest.raises(ValueError, match=message):
        load_model(path)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"0.npy": npy(np.array([{}]), allow_pickle=True)}, "Python objects"),
        (
            {"0.npy": npy(np.zeros(4)).replace(b"(4,), }" + b" " * 12, b"(4000000000000,), }")},
            "claims",
        ),
        ({DOCUMENT: "[" * 100_000}, "description cannot be read"),
    ],
    ids=["objects", "shape", "depth"],
)
def test_a_member_that_is_not_plain_is_refused(path, changed, message):
    rewrite(path, changed)
    with pytest.raises(ValueError, match=message):
        load_model(path)


def test_oversized_files_are_refused_before_they_are_read(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memory, "memory_limit", lambda: 1000)
        with pytest.raises(MemoryError, match=r"Loading .*model\.rmt would need"):
            load_model(path)
    with monkeypatch.context() as patch:
        patch.setattr(archive, "_MAX_DOCUMENT_BYTES", 100)
        with pytest.raises(ValueError, match="too large"):
            load_model(path)
    rewrite(path, {"0.npy": npy(np.zeros(10**6))}, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed, or larger than it can be"):
        load_model(path)


def test_indices_for_compiled_loops_are_checked():
    arrays = {"data": np.ones(1), "indices": np.array([9]), "starts": np.array([0, 1])}
    parts = [{"kind": "array", "file": name} for name in arrays]
    with pytest.raises(ValueError, match="must be < 2"):
        unpack({"kind": "csr", "shape": [1, 2], "parts": parts}, arrays)
    with pytest.raises(ValueError, match="links do not match"):
        Reservoir(Design(1, 1, 1), np.ones((1, 2)), np.ones(2), np.full((2, 2), 2), np.ones((2, 2)))


def test_a_model_is_not_written_over_an_open_stream(tmp_path):
    model = SpikedPCA().fit(np.random.default_rng(0).normal(size=(20, 5)))
    with (tmp_path / "log").open("a") as log:
        print("kept", file=log, flush=True)
        with pytest.raises(ValueError, match="a file of its own"):
            save_model(model, f"/dev/fd/{log.fileno()}")
    assert (tmp_path / "log").read_text() == "kept\n"
