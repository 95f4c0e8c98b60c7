import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import toeplitz
from sklearn.base import clone
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor
from tests.supervised_checks import supervised_checks

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
KERNELS = ["rbf", "scaled", "root", "even", "energy"]


def mixture(sizes=(40, 40), p=20, gap=2.5, seed=0):
    return make_gaussian_mixture(sizes, gap * np.eye(len(sizes), p), random_state=seed)


def bordered_system_predictions(X, y, new, gamma, alpha):
    system = np.pad(rbf_kernel(X, gamma=gamma) + alpha * np.eye(len(X)), (1, 0), constant_values=1)
    system[0, 0] = 0
    solution = np.linalg.solve(system, np.append(0, y))
    return solution[0] + rbf_kernel(new, X, gamma=gamma) @ solution[1:]


@supervised_checks([LSSVMClassifier(), LSSVMRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n", [60, 600])
def test_given_settings_solve_the_textbook_system(n):
    X, y = make_friedman1(n + 20, noise=1, random_state=0)
    model = LSSVMRegressor(gamma=0.3, alpha=0.01).fit(X[:n], y[:n])
    expected = bordered_system_predictions(X[:n], y[:n], X[n:], 0.3, 0.01)
    assert (model.kernel_, model.gamma_, model.alpha_) == ("rbf", pytest.approx(0.3), 0.01)
    assert_allclose(model.predict(X[n:]), expected)
    from_attributes = rbf_kernel(X[n:], X[model.support_], gamma=0.3) @ model.dual_coef_
    assert_allclose(from_attributes[:, 0] + model.intercept_, expected)


def test_single_precision_leaves_the_answer_four_digits():
    X, y = make_friedman1(620, n_features=40, noise=1, random_state=0)
    model = LSSVMRegressor("rbf", random_state=0).fit(X[:600], y[:600])
    expected = bordered_system_predictions(X[:600], y[:600], X[600:], model.gamma_, model.alpha_)
    assert model._predictor.model.steps[1].landmarks.dtype == np.float32
    assert_allclose(model.predict(X[600:]), expected, rtol=1e-4)


@pytest.mark.parametrize("size", [1, 5])
def test_left_out_predictions_equal_refits(size):
    (X, y), groups = make_friedman1(30, noise=1, random_state=0), np.arange(30) // size
    model = LSSVMRegressor(gamma=0.3, alpha=0.05)
    refitted = cross_val_predict(model, X, y, groups=groups, cv=LeaveOneGroupOut())
    assert_allclose(model.fit(X, y, groups).loo_predictions_, refitted)


def test_digits_are_classified_as_well_as_predicted():
    X, y = load_digits(return_X_y=True)
    X, y = (values[np.random.default_rng(0).permutation(len(y))] for values in (X, y))
    model = LSSVMClassifier(random_state=0).fit(X[:600], y[:600])
    error, (low, high) = 1 - model.score(X[600:], y[600:]), model.predicted_error_interval_
    assert low < error < min(high, 0.025)
    assert model.predict_proba(X[600:]).max(axis=1).mean() == pytest.approx(1 - error, abs=0.03)
    assert model.p_value_ == 0.005


def test_classes_that_differ_only_in_covariance_get_the_even_kernel():
    covariances = [1, toeplitz(0.4 ** np.arange(128))]
    X, y = make_gaussian_mixture([400, 400], np.zeros((2, 128)), covariances, random_state=0)
    model = LSSVMClassifier(random_state=0).fit(X[::2], y[::2])
    assert model.kernel_ == "even"
    assert model.score(X[1::2], y[1::2]) > 0.8
    assert LSSVMClassifier("rbf").fit(X[::2], y[::2]).score(X[1::2], y[1::2]) < 0.75


def test_signals_that_differ_in_weak_directions_get_the_energy_kernel():
    variances = np.geomspace(1, 1e-4, 30)
    louder = np.where(variances < 1e-3, 6, 1) * variances
    X, y = make_gaussian_mixture([300, 300], np.zeros((2, 30)), [variances, louder], random_state=0)
    X = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(30, 30)))[0]
    model = LSSVMClassifier(random_state=0).fit(X[::2], y[::2])
    assert model.kernel_ == "energy"
    assert model.score(X[1::2], y[1::2]) == pytest.approx(1 - model.predicted_error_, abs=0.05)
    assert LSSVMClassifier("rbf").fit(X[::2], y[::2]).score(X[1::2], y[1::2]) < 0.6
    assert model.score(X[1::2], y[1::2]) > 0.8


def test_a_noiseless_target_gets_a_ridge_below_single_precision():
    X = np.random.default_rng(0).uniform(size=(500, 2))
    y = np.sin(3 * X[:, 0]) * X[:, 1]
    model = LSSVMRegressor(random_state=0).fit(X[:250], y[:250])
    assert 1 - model.score(X[250:], y[250:]) < 1e-7


@pytest.mark.parametrize("names", [["no", "yes"], [False, True], [-1, 7]])
def test_labels_keep_their_type(names):
    X, y = mixture()
    predicted = LSSVMClassifier().fit(X, np.array(names)[y]).predict(X)
    assert predicted.dtype == np.array(names).dtype
    assert np.mean(predicted == np.array(names)[y]) > 0.9


def test_booleans_stored_as_objects_are_labels():
    X, y = mixture()
    assert LSSVMClassifier().fit(X, (y == 1).astype(object)).classes_.tolist() == [False, True]


def test_one_wild_cell_does_not_spoil_the_other_rows():
    X, y = mixture((400, 400), p=60)
    X[0, 0] = 999_999
    model = LSSVMRegressor("rbf", random_state=0).fit(X, y)
    expected = bordered_system_predictions(X, y, X[1:], model.gamma_, model.alpha_)
    assert_allclose(model.predict(X[1:]), expected, atol=1e-4)


def test_balanced_finds_a_rare_class():
    (X, y), (new, truth) = mixture((380, 20), gap=1.6), mixture((500, 500), gap=1.6, seed=1)
    plain, balanced = (LSSVMClassifier(balanced=b, random_state=0).fit(X, y) for b in (False, True))
    error, (low, high) = 1 - balanced.score(new, truth), balanced.predicted_error_interval_
    assert error < 1 - plain.score(new, truth) - 0.08
    assert low < error < high
    assert (plain.trivial_error_, balanced.trivial_error_) == pytest.approx((0.05, 0.5))


def test_separable_wide_data_gives_finite_and_modest_probabilities():
    (X, y), (new, truth) = (mixture((15, 15), p=5000, gap=30, seed=seed) for seed in (0, 1))
    model = LSSVMClassifier().fit(X, y)
    assert model.score(new, truth) == 1
    assert np.isfinite(model.dual_coef_).all()
    assert 0.8 < model.predict_proba(new).max() < 0.999


def test_one_row_a_class_still_predicts():
    X, y = mixture((1, 1, 1), gap=20)
    with pytest.warns(TrustWarning, match="only one row"):
        assert_array_equal(LSSVMClassifier().fit(X, y).predict(X + 0.1), y)


@pytest.mark.parametrize("kernel", ["auto", *KERNELS])
def test_sparse_counts_give_the_dense_answer(kernel):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    X = rng.poisson(0.2 + 1.5 * np.eye(2, 30).repeat(3, axis=1)[y, :30])
    as_dense, as_sparse = (
        LSSVMClassifier(kernel).fit(f(X), y) for f in (np.array, sparse.csr_matrix)
    )
    expected = as_dense.predict_proba(X)
    assert_allclose(as_sparse.predict_proba(sparse.coo_array(X)), expected, atol=1e-6)
    assert_allclose(as_sparse.predict_proba(X), expected, atol=1e-6)
    assert_allclose(as_dense.predict_proba(sparse.csr_array(X)), expected, atol=1e-6)


def test_sparse_input_is_never_made_dense():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    noise = sparse.random_array((60, 400_000), density=2e-5, rng=rng)
    X = sparse.hstack([sparse.csr_array(3.0 * np.eye(2)[y]), noise], format="csr")
    model = LSSVMClassifier().fit(X, y)
    assert model.score(X, y) == 1
    assert len(pickle.dumps(model)) < 0.1 * 8 * np.prod(X.shape)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_rescaling_changes_nothing(kernel, factor):
    X, y = mixture()
    expected = LSSVMClassifier(kernel).fit(X, y).predict_proba(X)
    found = LSSVMClassifier(kernel).fit(factor * X, y).predict_proba(factor * X)
    assert_allclose(found, expected, atol=1e-6)


def test_a_large_mean_costs_no_digits():
    X, y = make_friedman1(600, noise=1, random_state=0)
    model = LSSVMRegressor("rbf", random_state=0)
    expected = clone(model).fit(X, y).predict(X)
    assert_allclose(model.fit(X + 1e6, y + 1e9).predict(X + 1e6) - 1e9, expected, atol=0.01)


def test_duplicates_are_flagged_and_groups_cure_them():
    X, y = mixture(gap=0.8)
    X, y, groups = np.tile(X, (2, 1)), np.tile(y, 2), np.tile(np.arange(80), 2)
    with pytest.warns(TrustWarning, match="80 duplicate rows"):
        flattered = LSSVMClassifier().fit(X, y)
    honest = LSSVMClassifier().fit(X, y, groups)
    assert flattered.predicted_error_ < 0.05 < 0.25 < honest.predicted_error_
    assert "duplicate" in str(flattered.summary())
    assert "duplicate" not in str(honest.summary())


def test_prediction_intervals_cover_for_several_outputs():
    X, y = make_friedman1(1300, noise=1, random_state=0)
    Y = np.column_stack([y, 100 * np.random.default_rng(0).normal(X[:, 0], 0.1)])
    model = LSSVMRegressor(random_state=0).fit(X[:300], Y[:300])
    low, high = model.predict_interval(X[300:], level=0.8)
    assert_allclose(np.mean((low < Y[300:]) & (high > Y[300:]), axis=0), 0.8, atol=0.06)
    lowest, highest = model.predicted_error_interval_
    assert lowest < np.mean((model.predict(X[300:]) - Y[300:]) ** 2) < highest


def test_windows_of_a_series_are_left_out_in_runs():
    series = np.convolve(np.random.default_rng(0).normal(size=3000), np.hanning(12), "valid")
    windows = np.lib.stride_tricks.sliding_window_view(series, 60)
    X, y = windows[:, :30], windows[:, -1]  # too far ahead to be predicted
    with pytest.warns(TrustWarning, match="runs of consecutive rows"):
        model = LSSVMRegressor(random_state=0).fit(X[:500], y[:500])
    assert model.predicted_error_ > 0.5 * np.mean((model.predict(X[560:]) - y[560:]) ** 2)


def test_a_wavy_target_is_not_called_noise():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (40, 1))
    assert (
        LSSVMRegressor(random_state=0).fit(X, rng.normal(np.sin(3 * X[:, 0]), 0.5)).p_value_ < 0.05
    )


def test_a_checkerboard_is_learned_although_wide_kernels_see_nothing():
    X = np.random.default_rng(0).uniform(0, 6, (1000, 2))
    y = np.floor(X).sum(axis=1) % 2
    assert LSSVMClassifier(random_state=0).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.8


def test_a_constant_target_is_predicted_exactly():
    model = LSSVMRegressor().fit(mixture()[0], np.full(80, 3.0))
    assert_array_equal(model.predict(mixture(seed=1)[0]), 3)
    assert model.summary().to_dict()["predicted_error"] == 0


def test_landmarks_come_close_to_the_exact_fit():
    X, y = make_friedman1(1500, n_features=5, noise=1, random_state=0)
    exact, rough = (
        LSSVMRegressor(n_landmarks=m, random_state=0).fit(X[:700], y[:700]) for m in ("auto", 200)
    )
    errors = [np.mean((model.predict(X[700:]) - y[700:]) ** 2) for model in (exact, rough)]
    assert (len(exact.support_), len(rough.support_)) == (700, 200)
    assert errors[1] < 1.1 * errors[0]
    assert rough.predicted_error_ == pytest.approx(exact.predicted_error_, rel=0.1)


def test_landmarks_survive_a_nearly_singular_kernel():
    X = np.random.default_rng(0).uniform(size=(600, 1))
    model = LSSVMRegressor(n_landmarks=300, random_state=0).fit(X[:400], np.sin(4 * X[:400, 0]))
    assert 1 - model.score(X[400:], np.sin(4 * X[400:, 0])) < 1e-6


@pytest.mark.parametrize("grouped", [False, True])
def test_dask_and_memory_maps_give_the_answer_of_an_array(grouped, tmp_path):
    X, y = mixture((150, 150, 100))
    X += 1e4
    groups = np.arange(400) // 4 if grouped else None
    np.save(tmp_path / "X.npy", X)
    lazy = da.from_array(X, chunks=((7, 293, 100), (12, 8)))
    model = LSSVMClassifier(n_landmarks=80, random_state=0)
    expected = clone(model).fit(X, y, groups).predict_proba(X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_allclose(clone(model).fit(mapped, y, groups).predict_proba(mapped), expected)
    found = model.fit(lazy, da.from_array(y, 50), groups).predict_proba(lazy)
    assert isinstance(found, da.Array)
    assert_allclose(found.compute(), expected, atol=1e-6)
    assert_array_equal(model.predict(lazy).compute(), expected.argmax(axis=1))


def test_pipeline_pickle_and_data_frames():
    X, y = mixture()
    frame = pd.DataFrame(X).add_prefix("gene")
    labels = pd.Series(np.array(["a", "b"])[y], dtype="category")
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, LSSVMClassifier())
    pipeline.fit(frame, labels, lssvmclassifier__groups=[f"p{row // 2}" for row in range(80)])
    restored = pickle.loads(pickle.dumps(pipeline))
    assert_array_equal(restored.predict(frame), pipeline.predict(frame))
    assert_array_equal(restored[-1].feature_names_in_, frame.columns)


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({}, {"y": np.zeros(80)}, "one class"),
        ({}, {"y": np.array([None] + ["a"] * 79)}, "missing value, first in row 0"),
        ({}, {"y": np.zeros(7)}, "X has 80 rows"),
        ({}, {"X": np.full((80, 3), np.nan)}, "NaN"),
        ({}, {"X": np.full((80, 3), np.inf)}, "infinity"),
        ({}, {"X": np.ones((80, 3))}, "rows of X are equal"),
        ({}, {"groups": np.ones(80)}, "one group"),
        ({"kernel": "energy"}, {"X": np.eye(80)}, "more rows than columns"),
        ({"kernel": "poly"}, {}, "kernel must be one of"),
        ({"alpha": 1e-20}, {"X": np.arange(80)[:, None] % 4}, "rounding"),
        ({"alpha": 0}, {}, "alpha must be a positive"),
    ],
)
def test_bad_input_names_its_cause(settings, change, message):
    X, y = mixture()
    with pytest.raises(ValueError, match=message):
        LSSVMClassifier(**settings).fit(**{"X": X, "y": y, **change})


def test_leukemia_is_told_apart(real_data):
    arrays = np.load(real_data / "golub_leukemia.npz")
    model = LSSVMClassifier().fit(arrays["X"][34:], arrays["y"][34:])
    assert model.score(arrays["X"][:34], arrays["y"][:34]) > 0.9


@pytest.mark.filterwarnings("error")
def test_a_sweep_in_the_order_of_its_feature_is_not_taken_for_a_series():
    x = np.linspace(0, 100, 600)[:, None]
    y = np.sin(x[:, 0]) + 0.1 * np.random.default_rng(0).standard_normal(600)
    assert LSSVMRegressor(random_state=0).fit(x, y).predicted_error_ < 0.015
