import dataclasses
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import NearestCentroid

from rmtlearn import TrustWarning
from rmtlearn.ensemble import AutoClassifier, AutoRegressor
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor
from tests.supervised_checks import supervised_checks

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def regressor(X, y, *groups, **settings):
    return AutoRegressor(random_state=0, **settings).fit(X, y, *groups)


def classifier(X, y, *groups, **settings):
    return AutoClassifier(random_state=0, **settings).fit(X, y, *groups)


def squared_error(model, X, y):
    return np.mean(np.square(model.predict(X) - y))


def weight_on(model, word):
    return sum(weight for name, weight in model.member_weights_.items() if word in name)


@pytest.fixture(scope="module")
def houses():
    rng, n = np.random.default_rng(0), 1200
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=n),
            "area": rng.uniform(1, 3, n),
            "street": rng.choice(list("abcdefghijklmnopqrst"), n),
            "town": rng.choice(["north", "south", "east"], n),
        }
    )
    y = 2 * X.area + 1.5 * (X.town == "south") + 0.3 * rng.normal(size=n)
    X.loc[rng.random(n) < 0.1, "noise"] = np.nan
    return regressor(X[:150], y[:150]), X[150:], y[150:]


@supervised_checks([AutoClassifier(random_state=0), AutoRegressor(random_state=0)])
def test_scikit_learn_checks(estimator, check, monkeypatch):
    # Hundreds of fits: every member takes part, but learns only briefly.
    monkeypatch.setattr("rmtlearn.ensemble._trees._SIZES", np.array([2]))
    monkeypatch.setattr("rmtlearn.ensemble._relevance._N_STEPS", 1)
    check(estimator)


def test_a_frame_is_fitted_to_its_noise_and_the_error_is_foretold(houses):
    model, X, y = houses
    low, high = model.predicted_error_interval_
    assert low < squared_error(model, X, y) < min(high, 1.3 * 0.3**2)


def test_importances_are_the_variance_lost_by_shuffling_each_of_the_users_columns(houses):
    model, _, y = houses
    # Shuffling an additive term adds twice its variance to the squared error.
    expected = 2 * np.array([0, 4 / 3, 0, 1.5**2 * 2 / 9]) / y.var()
    assert model.feature_importances_ == pytest.approx(expected, rel=0.25, abs=0.02)
    listed = model.summary().to_dict()["important_columns"]
    assert [row["column"] for row in listed[:2]] == ["area", "town"]
    assert 0.05 < listed[0]["standard_error"] / listed[0]["importance"] < 0.2


def test_the_summary_names_the_members_and_the_leading_kernel(houses):
    model = houses[0]
    facts, weights = model.summary().to_dict(), model.member_weights_
    assert {row["member"]: row["weight"] for row in facts["members"]} == weights
    assert sum(weights.values()) == pytest.approx(1)
    assert facts["kernel"] == model.kernel_ == next(name for name in weights if name != "trees")
    assert (facts["gamma"], facts["alpha"]) == (model.gamma_, model.alpha_)
    assert model.alpha_ in model.path_["alpha"]


def test_the_svms_own_kernels_are_among_the_members():
    rng = np.random.default_rng(0)
    X = 50 * rng.normal(size=(100, 2)) * [1, 3]
    y = np.sin(np.linalg.norm(X, axis=1) / 60)
    model = regressor(X, y)
    settings, losses = model.path_["setting"], model.path_["loss"]
    best = min(np.flatnonzero(np.char.startswith(settings, "rbf")), key=losses.__getitem__)
    svm = LSSVMRegressor("rbf", random_state=0).fit(X, y)
    assert losses[best] == pytest.approx(svm.path_["loss"].min(), rel=1e-3)


def test_the_predictor_is_plain_data(houses):
    def check(value):
        if dataclasses.is_dataclass(value):
            value = tuple(getattr(value, field.name) for field in dataclasses.fields(value))
        if isinstance(value, tuple):
            return sum(map(check, value))
        assert value is None or isinstance(value, np.ndarray | np.generic | int | float | str)
        return 1

    assert check(houses[0]._predictor.model) > 20


def test_a_few_columns_among_many_are_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 1500))
    y = X[:, [5, 700, 1400]] @ [2, -2, 2] + rng.normal(size=500)
    model = regressor(X[:90], y[:90])
    assert squared_error(model, X[90:], y[90:]) < 2  # a ridge gets about 12
    assert set(model.feature_importances_.argsort()[-3:]) == {5, 700, 1400}


def test_one_telling_column_counts_as_a_link():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3000)), np.arange(40) % 2
    X[:, 7] += 2.5 * y
    assert classifier(X, y).p_value_ < 0.05 < LSSVMClassifier(random_state=0).fit(X, y).p_value_


def test_learned_weights_beat_a_plain_kernel():
    X, y = make_friedman1(900, n_features=15, noise=0.5, random_state=0)
    model, svm = regressor(X[:150], y[:150]), LSSVMRegressor(random_state=0).fit(X[:150], y[:150])
    assert squared_error(model, X[150:], y[150:]) < 0.3 * squared_error(svm, X[150:], y[150:])


def test_trees_take_a_rule_of_thresholds():
    X = np.random.default_rng(0).normal(size=(1500, 6))
    y = (X[:, 0] > 0.3) & (X[:, 1] < 0.5) | (X[:, 2] > 1)
    model = classifier(X[:250], y[:250])
    assert weight_on(model, "trees") > 0.5
    assert model.score(X[250:], y[250:]) > 0.96


def test_effects_that_multiply_are_fitted_in_logs():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 6))
    y = np.exp(X.sum(axis=1) / 2 + 0.02 * rng.normal(size=600))
    model = regressor(X[:60], y[:60])
    assert weight_on(model, "log-") > 0.5
    assert squared_error(model, X[60:], y[60:]) < 0.015 * y.var()


def test_curves_that_differ_in_pitch_are_told_apart_wherever_they_start():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    pitches = rng.uniform(0.1, 0.25, 300) + 0.2 * y
    X = np.sin(np.outer(pitches, np.arange(64)) + rng.uniform(0, 7, (300, 1)))
    X += 0.2 * rng.normal(size=X.shape)
    model = classifier(X[:16], y[:16])
    assert model.kernel_ == "spectrum-matern"
    assert model.score(X[16:], y[16:]) > 0.95


def test_an_exactly_linear_target_is_extrapolated():
    X = np.random.default_rng(0).normal(size=(60, 4))
    model = regressor(X, X @ [1, 2, 3, 4] + 1e6)
    assert model.predict(3 * X) - 1e6 == pytest.approx(3 * X @ [1, 2, 3, 4], abs=1e-3)


def test_one_wild_cell_does_not_carry_the_blend_away():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 5))
    y = np.tanh(2 * X[:, 0]) + 0.2 * X[:, 1] + 0.2 * rng.normal(size=80)
    wild = [[0, 1e4, 0, 0, 0]]
    assert abs(regressor(X, y).predict(wild)) < 5 < abs(RidgeCV().fit(X, y).predict(wild))


def test_a_rare_class_counts_when_balanced():
    rng, y = np.random.default_rng(0), np.r_[[0] * 190, [1] * 10, [0, 1] * 300]
    X = rng.normal(size=(800, 20)) + 0.75 * y[:, None]
    model = classifier(X[:200], y[:200], balanced=True)
    error = 1 - model.score(X[200:], y[200:])
    assert model.predicted_error_interval_[0] < error < 0.13


def test_many_small_classes_are_told_apart_nearly_as_well_as_by_their_means():
    rng, y = np.random.default_rng(0), np.arange(1200) % 30
    X = rng.normal(size=(1200, 30)) + 0.7 * rng.normal(size=(30, 30))[y]
    ideal = NearestCentroid().fit(X[:150], y[:150]).score(X[150:], y[150:])
    assert classifier(X[:150], y[:150]).score(X[150:], y[150:]) > ideal - 0.03


def test_groups_are_left_out_whole_by_every_member():
    rng, groups = np.random.default_rng(0), np.arange(30).repeat(4)
    X = rng.normal(size=(30, 20))[groups] + 0.05 * rng.normal(size=(120, 20))
    y = rng.normal(size=30)[groups]
    model = regressor(X, y, groups)
    assert min(row["unexplained_alone"] for row in model.summary().to_dict()["members"]) > 0.6
    order = rng.permutation(120)
    with pytest.warns(TrustWarning, match="bunch"):
        regressor(X[order], y[order])


def test_a_group_may_hold_all_rows_but_one():
    X = np.random.default_rng(0).normal(size=(20, 3))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        assert np.isfinite(regressor(X, X[:, 0], np.arange(20) > 0).predict(X)).all()


def test_rows_of_little_weight_hardly_count():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    y = np.abs(X[:, 0]) + X[:, 1]
    wrong = np.arange(120) % 2 == 1
    model = AutoRegressor(random_state=0)
    model.fit(X[:120], np.where(wrong, -5, y[:120]), sample_weight=np.where(wrong, 1e-6, 1))
    assert squared_error(model, X[120:], y[120:]) < 0.05


def test_copies_without_noise_and_with_uneven_weights_do_not_break_the_factorization():
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(200, 1)).astype(float)
    y, weights = rng.normal(size=12)[X[:, 0].astype(int)], rng.lognormal(0, 3, 200)
    model = AutoRegressor(random_state=0).fit(X, y, sample_weight=weights)
    assert model.score(X, y) > 0.99


def test_noise_gives_no_link_and_no_important_column():
    rng = np.random.default_rng(0)
    with pytest.warns(TrustWarning, match="shuffled"):
        model = classifier(rng.normal(size=(40, 200)), np.arange(40) % 2)
    assert model.predicted_error_ >= model.trivial_error_ == pytest.approx(0.5)
    assert model.summary().to_dict()["important_columns"] == []


def test_sparse_rows_give_the_dense_result():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.2, (260, 40)).astype(float)
    y = X[:, :5].sum(axis=1) + 0.3 * rng.normal(size=260)
    plain, thin = regressor(X[:60], y[:60]), regressor(sparse.csr_array(X[:60]), y[:60])
    assert thin.predict(X[60:]) == pytest.approx(plain.predict(sparse.csr_array(X[60:])), abs=0.02)


def test_of_a_huge_sparse_table_only_the_fullest_columns_are_made_dense(monkeypatch):
    monkeypatch.setattr("rmtlearn.ensemble._stage._MAX_POOL_CELLS", 80 * 10)
    rng = np.random.default_rng(0)
    X = rng.poisson(np.where(np.arange(300) < 295, 0.02, 1), (80, 300)).astype(float)
    model = regressor(sparse.csr_array(X), np.minimum(X[:, 297], 1))
    assert model.feature_importances_.argmax() == 297
    assert model.score(X, np.minimum(X[:, 297], 1)) > 0.95


@pytest.mark.parametrize("n_landmarks", ["auto", 100])
def test_members_tried_on_a_sample_are_refitted_to_all_rows(monkeypatch, n_landmarks):
    monkeypatch.setattr("rmtlearn.ensemble._stack._FEW_ROWS", 100)
    X, y = make_friedman1(1500, noise=1, random_state=0)
    model = regressor(X[:360], y[:360], n_landmarks=n_landmarks)
    assert len(model.loo_rows_) == 360
    assert squared_error(model, X[360:], y[360:]) == pytest.approx(model.predicted_error_, rel=0.25)
    assert model.predicted_error_ < 1.8


def test_a_dask_array_stays_lazy_and_only_some_rows_are_judged(monkeypatch):
    da = pytest.importorskip("dask.array")
    monkeypatch.setattr("rmtlearn.ensemble._stage.ENOUGH_ROWS", 300)
    monkeypatch.setattr("rmtlearn.ensemble._stack.TESTED_ROWS", 150)
    X, y = make_friedman1(3000, noise=1, random_state=0)
    model = regressor(da.from_array(X[:2400], chunks=(700, -1)), y[:2400], n_landmarks=100)
    predicted = model.predict(da.from_array(X[2400:], chunks=(300, -1)))
    assert isinstance(predicted, da.Array)
    assert len(model.loo_rows_) == 300
    error = np.mean(np.square(predicted.compute() - y[2400:]))
    assert error == pytest.approx(model.predicted_error_, rel=0.25)
    assert error < 1.4


@pytest.mark.parametrize("n", [2, 3, 11, 12])
def test_tiny_tables_fit_without_numerical_warnings(n):
    X = np.random.default_rng(0).normal(size=(n, 30))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for model in classifier(X, np.arange(n) == 0), regressor(X, X[:, 0]), regressor(X, [1] * n):
            assert np.isfinite(model.predict(X)).all()
            assert str(model.summary())
