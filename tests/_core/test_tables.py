"""What every supervised estimator takes: empty cells, frames, weights and Dask arrays."""

import warnings

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score, cross_validate

from rmtlearn import TrustWarning
from rmtlearn._core.data.frames import coded, find_categories
from rmtlearn._core.models.activations import get_activation
from rmtlearn._core.prepare.encode import Encode
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.linear_model import LinearClassifier, RobustRidge
from rmtlearn.svm import LSSVMRegressor
from tests.supervised_checks import every_model, real_error, target_for

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def patients(n, seed=0):
    """A frame, and a signal that needs its number, category, boolean and which cells are empty."""
    rng = np.random.default_rng(seed)
    age, site, smokes, untested = rng.normal(size=n), *rng.integers([[3], [2], [2]], size=(3, n))
    frame = pd.DataFrame(
        {
            "age": 50 + 10 * age,
            "site": np.array(["north", "east", "west"])[site],
            "smokes": smokes.astype(bool),
            "marker": np.where(untested, np.nan, rng.normal(size=n)),
            "grade": pd.Categorical(rng.choice([1, 2, None], n)),
            "visits": pd.array(rng.choice([1, 2, 3, None], n), dtype="Int64"),
        }
    )
    return frame, age + 2 * (site == 1) + 2 * smokes - 2 * untested + 0.5 * rng.normal(size=n)


def test_the_encoding_of_a_frame():
    frame = pd.DataFrame({"a": ["x", "y", None, "x", "y", "once"], "b": [1, None, 2, 9, 3, 4]})
    frame = pd.concat([frame, *[frame[:5]] * 3], ignore_index=True)
    categories = find_categories(frame)
    matrix = coded(frame, categories).to_numpy()
    encode = Encode.of(matrix, categories)
    names = encode.names(frame.columns.to_numpy())
    assert names.tolist() == ["b", "a=x", "a=y", "a is missing", "b is missing"]
    expected = [[1, 1, 0, 0, 0], [3, 0, 1, 0, 1], [2, 0, 0, 1, 0], [4, 0, 0, 0, 0]]
    assert_array_equal(encode(matrix)[[0, 1, 2, 5]], expected)


@every_model
def test_a_mixed_frame_is_learned_and_its_error_foretold(model):
    (frame, signal), (new, truth) = patients(250), patients(1500, seed=1)
    model = clone(model).fit(frame, target_for(model, signal))
    error, (low, high) = real_error(model, new, truth), model.predicted_error_interval_
    assert low < error < high
    assert error < 0.4 * model.trivial_error_  # without any one of the four, about a half
    assert model.feature_names_in_.tolist() == list(frame)
    assert "2 columns of categories" in " ".join(model.summary().details)

    expected = model.predict(new)
    assert_array_equal(model.predict(new[list(new)[::-1]].assign(id="other")), expected)
    assert_array_equal(model.predict(new.astype({"grade": float, "site": "category"})), expected)
    assert_array_equal(model.predict(pl.from_pandas(new.astype({"grade": float}))), expected)
    with warnings.catch_warnings(action="error"):
        assert len(model.predict(new[:2].assign(site=["south", None]))) == 2


def test_polars_gives_the_fit_of_pandas():
    frame, signal = patients(80)
    frame = frame.drop(columns="grade")
    other = pl.from_pandas(frame).with_columns(pl.col("site").cast(pl.Categorical))
    fits = [RobustRidge(random_state=0).fit(X, signal) for X in (frame, other)]
    assert_allclose(fits[0].coef_, fits[1].coef_)
    effects = dict(zip(fits[0].encoded_features_, fits[0].coef_, strict=True))
    assert effects["site=east"] - effects["site=west"] == pytest.approx(2, abs=0.4)


@every_model
def test_ids_and_gaps_leak_no_label(model):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 5))).add_prefix("x").mask(rng.random((120, 5)) < 0.3)
    frame = frame.assign(id=[f"s{i}" for i in range(120)], zip=rng.integers(50, size=120))
    model = clone(model).fit(
        frame.astype({"zip": "category"}), target_for(model, rng.normal(size=120))
    )
    assert model.predicted_error_ > 0.8 * model.trivial_error_


@pytest.mark.parametrize("form", [sparse.csr_array, lambda X: da.from_array(X, chunks=(40, 3))])
def test_sparse_and_dask_cells_may_be_empty(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 5))
    y = X[:, 0] + 3 * (X[:, 1] > 1)
    X[X[:, 1] > 1, 1] = np.nan
    model = LSSVMRegressor("rbf", n_landmarks=60, random_state=0)
    expected = clone(model).fit(X, y).predict(X)
    assert_allclose(np.asarray(model.fit(form(X), y).predict(form(X))), expected, atol=1e-5)
    assert model.predicted_error_ < 0.05 * model.trivial_error_


def test_score_takes_dask_chunks_of_unknown_size():
    X = np.random.default_rng(0).normal(size=(60, 3))
    model, lazy = LSSVMRegressor().fit(X, X[:, 1]), da.from_array(X, chunks=20)
    kept, lazy = X[X[:, 0] > 0], lazy[lazy[:, 0] > 0]
    assert model.score(lazy, lazy[:, 1]) == pytest.approx(model.score(kept, kept[:, 1]))


def test_repeated_sparse_entries_are_summed():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(size=(60, 8)) + y[:, None]
    cells = np.hstack([X + 9 * (noise := rng.normal(size=X.shape)), -9 * noise]).ravel()
    split = sparse.csr_array((cells, np.tile(np.arange(8), 120), np.arange(61) * 16), shape=X.shape)
    fits = [LinearClassifier(random_state=0).fit(form, y) for form in (X, split)]
    assert fits[1].predicted_error_ == pytest.approx(fits[0].predicted_error_)
    assert split.nnz == 960


def test_any_estimator_matches_columns_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6))).add_prefix("x")
    model = SpikedPCA(2).fit(frame)
    assert_allclose(model.transform(frame.iloc[:, ::-1]), model.transform(frame))
    with pytest.raises(ValueError, match="lacks 'x2'"):
        model.transform(frame.drop(columns="x2"))


def test_awkward_columns_name_their_cause():
    frame, y = patients(40)
    with pytest.raises(ValueError, match="'seen' holds dates"):
        RobustRidge().fit(frame.assign(seen=pd.Timestamp("2020-01-01")), y)
    with pytest.warns(TrustWarning, match="'age' is mostly numbers.*'<LOD'"):
        RobustRidge().fit(frame.assign(age=["<LOD", *frame.age[1:]]), y)
    with pytest.raises(ValueError, match="'age' held numbers in the fit, but has 'old'"):
        RobustRidge().fit(frame, y).predict(frame.assign(age="old"))
    with pytest.raises(ValueError, match="row 0 has 2 values, and row 2 has 1"):
        RobustRidge().fit([[1, 2], [3, 4], [5]], [1, 2, 3])


def test_fixed_settings_give_scikit_learns_weighted_fits():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(50, 4)), rng.integers(1, 9, 50)
    y = X[:, 0] + rng.normal(size=50)
    ridge = RobustRidge(7, delta=np.inf, scaling=0).fit(X, y, sample_weight=weights)
    assert_allclose(ridge.coef_, Ridge(7).fit(X, y, weights).coef_)

    found = LinearClassifier("logistic", alpha=5, scaling=0).fit(X, y > 0, sample_weight=weights)
    peer = LogisticRegression(C=1 / 5, tol=1e-10).fit(X, y > 0, weights).coef_
    assert_allclose(found.coef_ / found.coef_[0, 0], peer / peer[0, 0], atol=1e-4)

    for landmarks in ("auto", 50):
        kernel = LSSVMRegressor(gamma=0.2, alpha=0.7, n_landmarks=landmarks)
        found = clone(kernel).fit(X, y, sample_weight=weights)
        repeated = kernel.set_params(n_landmarks="auto").fit(
            X.repeat(weights, 0), y.repeat(weights)
        )
        assert_allclose(found.predict(X), repeated.predict(X), atol=1e-5)
        assert found.alpha_ == pytest.approx(0.7)


@every_model
def test_weights_choose_what_is_learned_and_judged(model):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(240, 3)), rng.normal(size=(500, 3))
    trusted = np.arange(240) % 2 == 0
    y = target_for(model, np.where(trusted, 1, -1) * X[:, 0] + 0.2 * rng.normal(size=240))
    fit = clone(model).fit(X, y, sample_weight=np.where(trusted, 1, 0.001))
    assert real_error(fit, new, new[:, 0]) < 0.3 * fit.trivial_error_
    assert fit.predicted_error_ < 0.3 * fit.trivial_error_
    scaled = clone(model).fit(X, y, sample_weight=np.where(trusted, 1024, 1.024))
    assert scaled.predicted_error_ == pytest.approx(fit.predicted_error_, rel=1e-4)


@every_model
def test_the_label_of_a_weightless_row_is_ignored(model):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(60, 3)), np.arange(60) % 3
    fits = [
        clone(model).fit(X, target_for(model, signal), sample_weight=weights)
        for signal in (X[:, 0], np.where(weights, X[:, 0], -X[:, 0]))
    ]
    assert_array_equal(fits[0].predict(X), fits[1].predict(X))
    assert_array_equal(fits[0].loo_rows_, np.flatnonzero(weights))
    assert is_classifier(model) or len(fits[0].loo_targets_) == 40


def test_weights_and_groups_are_routed():
    rng = np.random.default_rng(0)
    X, weights, groups = rng.normal(size=(40, 3)), rng.random(40), np.arange(40) // 2
    with sklearn.config_context(enable_metadata_routing=True):
        model = RobustRidge().set_fit_request(sample_weight=True, groups=True)
        model.set_score_request(sample_weight=False)
        passed = {"sample_weight": weights, "groups": groups}
        found = cross_validate(
            model, X, X @ [1, 2, 3] + weights, cv=2, params=passed, return_estimator=True
        )
    direct = RobustRidge().fit(
        X[20:], (X @ [1, 2, 3] + weights)[20:], groups[20:], sample_weight=weights[20:]
    )
    assert_allclose(found["estimator"][0].coef_, direct.coef_)


def test_weights_in_the_place_of_groups_are_noticed():
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.warns(TrustWarning, match="sample_weight="):
        RobustRidge().fit(X, X[:, 0], np.linspace(0.5, 2, 30))
    with pytest.raises(ValueError, match="at least 0"):
        RobustRidge().fit(X, X[:, 0], sample_weight=X[:, 1])


def test_raw_house_prices(real_data):
    frame = pd.read_csv(real_data / "tables/ames_price.csv.gz", keep_default_na=False, na_values="")
    y, folds = frame.pop("target"), KFold(3, shuffle=True, random_state=0).split(frame)
    folds = [(np.random.default_rng(0).permutation(train)[:400], test) for train, test in folds]
    assert 1 - cross_val_score(LSSVMRegressor(random_state=0), frame, y, cv=folds).mean() < 0.146


def test_a_choice_is_spelled_with_hyphens_or_underscores():
    X = np.random.default_rng(0).normal(size=(30, 3))
    assert LSSVMRegressor("scaled_linear").fit(X, X[:, 0]).kernel_ == "scaled-linear"
    assert LinearClassifier("squared-hinge").fit(X, X[:, 0] > 0).loss_ == "squared_hinge"
    assert get_activation("leaky-relu").name == "leaky_relu"


@pytest.mark.parametrize("nothing", [np.nan, None, pd.NA])
@pytest.mark.parametrize("later", ["shed", 1e6])
def test_a_column_that_was_empty_in_the_fit_may_hold_anything_later(nothing, later):
    frame, y = patients(40)
    model = RobustRidge().fit(frame.assign(extra=nothing), y)
    expected = RobustRidge().fit(frame, y).predict(frame)
    assert_allclose(model.predict(frame.assign(extra=later)), expected)
