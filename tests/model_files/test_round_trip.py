import importlib
import inspect
import json
import pickle
import pkgutil
import zipfile
from dataclasses import fields, is_dataclass
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from rmtlearn._core import prepare
from rmtlearn.covariance import OutlierDetector
from rmtlearn.io import load_model, save_model
from rmtlearn.io._models import kinds
from rmtlearn.io._models.values import Packer, unpack
from rmtlearn.neural_network import RandomFeatures
from tests.model_files import zoo
from tests.test_public_api import public_objects

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")

CASES = zoo.cases()
NOT_FOR_NEW_ROWS = {
    "CommunityDetection": "it labels the nodes of the graph that it was given",
    "KernelSpectralClustering": "it labels the rows that it was given",
}


def test_every_public_estimator_is_tried_here_or_has_no_use_for_new_rows():
    public = {
        value.__name__: value
        for name, value in public_objects()
        if inspect.isclass(value) and issubclass(value, BaseEstimator) and "integr" not in name
    }
    tried = {type(case.estimator).__name__ for case in CASES.values()}
    assert tried == set(kinds.ESTIMATORS) == set(public) - set(NOT_FOR_NEW_ROWS)
    assert not any(hasattr(public[name], x) for name in NOT_FOR_NEW_ROWS for x in zoo.METHODS)


@pytest.mark.parametrize("kind", kinds.RECORDS)
def test_every_kind_of_record_names_a_class_of_its_own(kind):
    assert kinds.kind_of(kinds.class_of(kind)) == kind


def test_whatever_a_record_may_hold_has_a_kind():
    """Some parts arise only on data that the small fits here do not have."""

    def named_in(annotation):
        inner = [cls for part in get_args(annotation) for cls in named_in(part)]
        return [annotation, *inner] if is_dataclass(annotation) else inner

    records = filter(is_dataclass, map(kinds.class_of, kinds.RECORDS))
    held = [cls for record in records for field in fields(record) for cls in named_in(field.type)]
    for found in pkgutil.iter_modules(prepare.__path__, f"{prepare.__name__}."):
        members = vars(importlib.import_module(found.name)).values()
        held += [cls for cls in members if is_dataclass(cls) and "__call__" in dir(cls)]
    assert {cls for cls in held if not kinds.kind_of(cls)} == set()


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_says_exactly_what_the_saved_one_did(name, tmp_path):
    model, path = CASES[name].fit(), tmp_path / "model.rmt"
    save_model(model, path)
    loaded, written = pickle.loads(pickle.dumps(load_model(path))), path.read_bytes()
    before, after = (zoo.results(each, *CASES[name].new_rows()) for each in (model, loaded))
    assert before
    for method in before:
        assert_array_equal(after[method], before[method], err_msg=method, strict=True)
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert loaded.summary().to_dict() == model.summary().to_dict()
    assert str(loaded.summary()) == str(model.summary())
    public = [x for x in dir(model) if x.endswith("_") and x[0] != "_" and hasattr(model, x)]
    assert [x for x in public if not hasattr(loaded, x)] == []
    assert b"rmtlearn." not in zipfile.ZipFile(path).read("rmtlearn-model.json")
    save_model(model, path)
    assert path.read_bytes() == written


def test_a_loaded_model_judges_new_rows_and_can_be_fitted_again(tmp_path):
    X = CASES["outliers"].X
    model = OutlierDetector().fit(X[:40])
    save_model(model, tmp_path / "model.rmt")
    loaded = load_model(tmp_path / "model.rmt")
    assert str(loaded.summary(X[40:])) == str(model.summary(X[40:]))
    assert loaded.fit(X).summary().facts["n_samples"] == len(X)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, 0.1, -np.inf, "Łódź \udc80"],
        {1: (2, [3]), "kind": {"kind": "array"}},
        (np.float32(0.1), np.float64(np.nan), np.uint64(2**63), np.True_),
        np.array([["a", None], [1, (2, 3)]], object),
        np.array(["2020-01-01"], "datetime64[D]"),
        np.empty((0, 3), np.float32),
        sparse.csc_array(np.eye(2)),
    ],
)
def test_values_come_back_with_their_types(value):
    packer = Packer()
    text = json.dumps(packer.pack(value, "value"), allow_nan=False)
    assert repr(unpack(json.loads(text), packer.arrays)) == repr(value)


def test_what_cannot_be_saved_is_named_and_leaves_the_old_file(tmp_path):
    class Mine(OutlierDetector): ...

    X, path = CASES["outliers"].X, tmp_path / "model.rmt"
    path.write_text("old")
    for model, error, message in [
        (OutlierDetector(), NotFittedError, "not fitted"),
        (Mine().fit(X), TypeError, "A Mine cannot be saved"),
        (make_pipeline(OutlierDetector()).fit(X), TypeError, "A Pipeline cannot be saved"),
        (RandomFeatures(5, activation=np.tanh).fit(X), ValueError, "activation cannot be saved"),
    ]:
        with pytest.raises(error, match=message):
            save_model(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failure_while_writing_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.rmt").write_text("old")
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(OSError, match="No space"):
        save_model(CASES["shrinkage"].fit(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_generator_as_the_seed_is_not_kept(tmp_path):
    X = CASES["outliers"].X
    model = RandomFeatures(5, random_state=np.random.default_rng(0)).fit(X)
    save_model(model, tmp_path / "model.rmt")
    loaded = load_model(str(tmp_path / "model.rmt"))
    assert loaded.random_state is None
    assert_array_equal(loaded.transform(X), model.transform(X))
