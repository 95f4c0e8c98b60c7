import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_friedman1
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rmtlearn import TrustWarning
from rmtlearn.neural_network import RandomFeatureClassifier, RandomFeatureRegressor
from tests.supervised_checks import supervised_checks

FIXED = {"activation": "relu", "scale": 1.0, "power": 0.5, "standardize": False, "random_state": 0}
BOTH = [RandomFeatureClassifier, RandomFeatureRegressor]

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def friedman(n):
    return make_friedman1(n, noise=1.0, random_state=0)


def squared_error(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


@supervised_checks([estimator(40, **FIXED) for estimator in BOTH])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_classifier_predicts_its_error_and_that_of_other_widths():
    X, y = load_digits(return_X_y=True)
    X, y = np.split(np.random.default_rng(0).permutation(np.column_stack([X, y])), [64], axis=1)
    y = y.ravel().astype(int)
    model = RandomFeatureClassifier(60, random_state=0).fit(X[:300], y[:300])
    assert model.predicted_error_ == pytest.approx(1 - model.score(X[300:], y[300:]), abs=0.025)
    curve = model.learning_curve([20, 60, 600])
    chosen = {"activation": model.activation_, "scale": model.scale_, "power": model.power_}
    for width, predicted in zip(curve.widths, curve.squared_error, strict=True):
        other = RandomFeatureRegressor(int(width), **FIXED | chosen).fit(
            X[:300], np.eye(10)[y[:300]]
        )
        assert predicted == pytest.approx(
            squared_error(other, X[300:], np.eye(10)[y[300:]]), rel=0.15
        )
    summary = model.summary()
    assert summary.facts["wider_is_worth_it"]
    assert "A wider network is worth it: 240 neurons" in summary.details[1]


def test_a_linear_target_needs_no_wider_network():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 3))
    model = RandomFeatureRegressor(200, random_state=0).fit(X, X[:, 0] + rng.standard_normal(200))
    assert "not worth it: 800 neurons would do about as well. So would 50" in " ".join(
        model.summary().details
    )
    assert model.summary().to_dict()["learning_curve"][-1]["neurons"] == "unlimited"


def test_regressor_predicts_its_error_and_its_intervals_cover():
    X, y = friedman(2300)
    model = RandomFeatureRegressor(200, random_state=0).fit(X[:300], y[:300])
    assert model.predicted_error_ == pytest.approx(squared_error(model, X[300:], y[300:]), rel=0.25)
    low, high = model.predict_interval(X[300:])
    assert np.mean((low < y[300:]) & (y[300:] < high)) == pytest.approx(0.9, abs=0.05)
    assert list(model.screen_.values()) == sorted(model.screen_.values())
    assert len(model.screen_) >= 12
    assert not model.summary().cautions


def test_the_scale_grows_to_fit_a_fast_wave():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 1))
    y = np.sin(40 * X[:, 0])
    model = RandomFeatureRegressor(200, random_state=0).fit(X[:200], y[:200])
    assert model.scale_ > 4
    assert model.score(X[200:], y[200:]) > 0.99


def test_columns_in_different_units_are_standardized():
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    model = RandomFeatureClassifier(200, random_state=0).fit(X[order[:100]], y[order[:100]])
    assert model.standardize_
    assert model.score(X[order[100:]], y[order[100:]]) > 0.95


@pytest.mark.parametrize("width", [15, 150])
@pytest.mark.parametrize("group_size", [1, 4])
def test_left_out_predictions_are_those_of_refits(width, group_size):
    (X, y), groups = friedman(60), np.arange(60) // group_size
    model = RandomFeatureRegressor(width, **FIXED).fit(X, y, groups)
    features, ridge = model.features_.transform(X), Ridge(model.alpha_)
    refits = cross_val_predict(ridge, features, y, groups=groups, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(model.loo_predictions_, refits)
    np.testing.assert_allclose(model.predict(X), ridge.fit(features, y).predict(features))


def test_tall_data_give_the_exact_ridge_and_a_true_error():
    X, y = friedman(12_000)
    model = RandomFeatureRegressor(60, **FIXED).fit(X[:6000], y[:6000])
    features = model.features_.transform(X[:6000])
    np.testing.assert_allclose(model.coef_[0], Ridge(model.alpha_).fit(features, y[:6000]).coef_)
    assert model.predicted_error_ == pytest.approx(
        squared_error(model, X[6000:], y[6000:]), rel=0.1
    )
    assert len(model.loo_rows_) == 5000
    assert not model._cautions


def test_tall_data_sorted_by_class_are_assessed_in_proportion():
    rng, y = np.random.default_rng(0), np.arange(8000) // 80
    X = 3 * rng.standard_normal((100, 20))[y] + rng.standard_normal((8000, 20))
    model = RandomFeatureClassifier(150, **FIXED).fit(X, y)
    np.testing.assert_allclose(np.bincount(model.loo_targets_), 50, atol=4)
    assert model.score(X, y) > 0.99


def test_tall_series_are_cross_validated_in_runs():
    rng = np.random.default_rng(0)
    X, y = (
        signal.lfilter([1], [1, -0.98], rng.standard_normal(s), axis=0) for s in [(6000, 9), 6000]
    )
    with pytest.warns(TrustWarning, match="runs of consecutive rows were left out"):
        model = RandomFeatureRegressor(200, **FIXED).fit(X, y + X[:, 0])
    assert model.predicted_error_ > 0.9 * y.var()  # the part that X cannot tell


def test_tall_data_with_groups_are_cross_validated_by_whole_groups():
    (X, y), groups = friedman(6000), np.arange(6000) % 4
    model = RandomFeatureRegressor(30, **FIXED).fit(X, y, groups)
    features, ridge = model.features_.transform(X), Ridge(model.alpha_)
    refits = cross_val_predict(ridge, features, y, groups=groups, cv=GroupKFold(4))
    np.testing.assert_allclose(model.loo_predictions_, refits[model.loo_rows_])
    np.testing.assert_allclose(model.coef_[0], ridge.fit(features, y).coef_)


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize(("n", "grouped"), [(150, False), (5200, False), (5200, True)])
def test_every_container_gives_the_same_predictions(estimator, n, grouped, tmp_path):
    X, y = friedman(n)
    y, groups = y > 14, np.arange(n) // 7 if grouped else None
    model = estimator(30, **FIXED)
    predict = getattr(model, "predict_proba", model.predict)
    model.fit(X, y, groups)
    expected, error = predict(X), model.predicted_error_
    np.save(tmp_path / "X.npy", X)
    lazy = da.from_array(X + 1e4, chunks=((1, n // 3, n - 1 - n // 3), 4))
    for same in [np.load(tmp_path / "X.npy", mmap_mode="r"), sparse.csr_array(X), 1e9 * X, lazy]:
        model.fit(same, y, groups)
        np.testing.assert_allclose(predict(same), expected, atol=1e-6)
        assert model.predicted_error_ == pytest.approx(error)
    assert isinstance(model.predict(lazy), da.Array)


def test_groups_remove_the_flattery_of_repeated_measurements():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(40), 5))
    X = rng.standard_normal((40, 30))[groups] + 0.1 * rng.standard_normal((200, 30))
    y = rng.integers(2, size=40)[groups]
    model = RandomFeatureClassifier(100, random_state=0)
    assert model.fit(X, y).predicted_error_ < 0.05
    with pytest.warns(TrustWarning, match="shuffled"):
        assert model.fit(X, y, groups).predicted_error_ > 0.35
    assert model.learning_curve([100]).error > 0.3


def test_overlapping_windows_are_detected_and_tuned_in_runs():
    noise = np.random.default_rng(0).standard_normal(2500)
    windows = sliding_window_view(signal.lfilter([1], [1, -1.7, 0.85], noise), 44)
    X, y = windows[:, :40], windows[:, -1]
    model = RandomFeatureRegressor(300, random_state=0)
    with pytest.warns(TrustWarning, match="runs of consecutive rows were left out"):
        model.fit(X[:400], y[:400])
    error = squared_error(model, X[450:], y[450:])
    assert model.predicted_error_ == pytest.approx(error, rel=0.35)
    order = np.random.default_rng(0).permutation(400)
    unaware = clone(model).fit(X[order], y[order])
    assert unaware.predicted_error_ < error / 2
    assert squared_error(unaware, X[450:], y[450:]) > 1.2 * error


def test_rows_sorted_by_their_target_raise_no_alarm():
    X, y = friedman(200)
    model = RandomFeatureRegressor(50, **FIXED).fit(X[y.argsort()], np.sort(y))
    assert not model.summary().cautions


def test_data_frames_text_labels_pipeline_and_pickle():
    X, y = friedman(120)
    frame, labels = pd.DataFrame(X).add_prefix("x"), np.where(y > 14, "high", "low")
    pipeline = make_pipeline(StandardScaler(), RandomFeatureClassifier(50, **FIXED))
    pipeline = pickle.loads(
        pickle.dumps(pipeline.set_output(transform="pandas").fit(frame, labels))
    )
    assert np.mean(pipeline.predict(frame) == labels) > 0.8
    assert list(pipeline[-1].features_.feature_names_in_) == list(frame)


def test_balanced_finds_more_of_a_rare_class():
    X, y = friedman(1400)
    rare = y > np.quantile(y, 0.95)
    recalls = [
        RandomFeatureClassifier(50, balanced=balanced, **FIXED)
        .fit(X[:400], rare[:400])
        .predict(X[400:][rare[400:]])
        .mean()
        for balanced in (False, True)
    ]
    assert recalls[1] > recalls[0] + 0.2


def test_constant_rows_give_the_mean_and_the_priors():
    X, y = np.full((20, 3), 0.1), np.arange(20) % 4 == 0
    regressor, classifier = (estimator(30).fit(X, y) for estimator in reversed(BOTH))
    np.testing.assert_allclose(regressor.predict(X + 1), 0.25)
    np.testing.assert_allclose(classifier.predict_proba(X[:1]), [[0.75, 0.25]], atol=0.03)
    assert any("All rows are the same" in text for text in classifier.summary().cautions)


def test_a_constant_target_is_predicted_exactly():
    model = RandomFeatureRegressor(30).fit(friedman(20)[0], np.full(20, 7.0))
    assert model.predict(np.zeros((1, 10))) == 7
    assert model.predicted_error_ == 0
    assert not model.summary().facts["wider_is_worth_it"]


def test_constant_columns_change_nothing_and_duplicate_rows_are_reported():
    X, y = friedman(80)
    padded, model = np.column_stack([X, np.full(80, 5.0)]), RandomFeatureRegressor(30, **FIXED)
    np.testing.assert_allclose(model.fit(padded, y).predict(padded), model.fit(X, y).predict(X))
    with pytest.warns(TrustWarning, match="10 duplicate rows"):
        model.fit(np.vstack([X, X[:10]]), np.append(y, y[:10]))


@pytest.mark.parametrize(
    ("X", "y", "settings", "message"),
    [
        (np.eye(3), [0, 1, 0], {}, "minimum of 4"),
        (np.eye(4), [1, 1, 1, 1], {}, "one class"),
        (np.eye(4) * np.nan, [0, 1, 0, 1], {}, "NaN"),
        (np.eye(4), [0, 1, 0, 1], {"activation": "tanh"}, "activation must be"),
        (np.eye(4), [0, 1, 0, 1], {"power": None}, "power must be"),
        (np.eye(4), [0, 1, 0, 1], {"alpha": 0}, "alpha must be"),
        (np.eye(4), [0, 1, 0, 1], {"standardize": "yes"}, "standardize must be"),
    ],
)
def test_bad_input_is_named(X, y, settings, message):
    with pytest.raises(ValueError, match=message):
        RandomFeatureClassifier(**settings).fit(X, y)


def test_settings_fixed_by_hand_are_kept():
    X, y = friedman(80)
    model = RandomFeatureRegressor(30, activation=("leaky_relu", 0.1), power=2, alpha=0.01).fit(
        X, y
    )
    assert (model.activation_, model.power_, model.alpha_) == (("leaky_relu", 0.1), 2, 0.01)
    assert RandomFeatureRegressor(30, activation=np.tanh, scale=0.3).fit(X, y).scale_ == 0.3


def test_a_linear_target_gets_linear_neurons():
    X = np.random.default_rng(0).standard_normal((400, 60))
    model = RandomFeatureRegressor(200, random_state=0).fit(X[:300], X[:300].sum(axis=1))
    assert model.score(X[300:], X[300:].sum(axis=1)) > 0.9999
