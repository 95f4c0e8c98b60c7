import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rmtlearn import TrustWarning
from rmtlearn._core.ridge.system import FeatureSystem
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.semi_supervised import SemiSupervisedClassifier, _geometry
from rmtlearn.semi_supervised._blend import Folds
from rmtlearn.semi_supervised._labels import PartialLabels
from tests.supervised_checks import supervised_checks

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def keep_labels(truth, counts, seed=0):
    rng, y = np.random.default_rng(seed), np.full(len(truth), -1)
    for group, count in enumerate(np.broadcast_to(counts, truth.max() + 1)):
        y[rng.choice(np.flatnonzero(truth == group), count, replace=False)] = group
    return y


def fit(X, y, groups=None, **settings):
    return SemiSupervisedClassifier(random_state=0, **settings).fit(X, y, groups)


def accuracy(model, truth, y):
    return np.mean((model.transduction_ == truth)[y == -1])


@pytest.fixture(scope="module")
def blobs():
    X, truth = make_gaussian_mixture([40] * 3, 5 * np.eye(3, 50), random_state=0)
    return X, truth, keep_labels(truth, 4)


@pytest.fixture(scope="module")
def digits():
    X, truth = load_digits(return_X_y=True)
    return X[:700], truth[:700], keep_labels(truth[:700], 3)


@supervised_checks([SemiSupervisedClassifier()], check_classifiers_classes="it uses -1 as a class")
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_unlabeled_rows_bring_a_weak_signal_near_the_best_possible():
    means = np.outer([1.7, -1.7], np.eye(300)[0])
    X, truth = make_gaussian_mixture([400, 400], means, random_state=0)
    y = keep_labels(truth, 5)
    model = fit(X, y)
    assert LogisticRegression().fit(X[y >= 0], y[y >= 0]).score(X, truth) < 0.8
    assert accuracy(model, truth, y) > 0.9
    assert model.score(*make_gaussian_mixture([400, 400], means, random_state=1)) > 0.9


def test_clusters_that_are_not_the_classes_do_not_hurt():
    gains = []
    for seed in range(6):
        X, truth = make_gaussian_mixture([40, 40], 4 * np.eye(2, 100), random_state=seed)
        X[:, 2:6] += 3 * np.random.default_rng(seed).choice([-1, 1], (80, 4))
        y = keep_labels(truth, 8, seed)
        alone = LogisticRegression().fit(X[y >= 0], y[y >= 0]).score(X[y < 0], truth[y < 0])
        gains.append(accuracy(fit(X, y), truth, y) - alone)
    assert np.mean(gains) > 0


@pytest.mark.parametrize("name", ["khan_srbct", "singh_prostate", "wide/glioma"])
def test_is_never_far_behind_the_labeled_rows_alone(real_data, name):
    data = np.load(real_data / f"{name}.npz")
    X, truth = data["X"].astype(float), data["y"].astype(int)
    rows = np.linalg.qr((X - X.mean(axis=0)).T, mode="r").T / (X - X.mean(axis=0)).std()
    gains = []
    for seed in range(10):
        y = keep_labels(truth, 3, seed)
        alone = LogisticRegression(max_iter=300).fit(rows[y >= 0], y[y >= 0])
        gains.append(accuracy(fit(X, y), truth, y) - alone.score(rows[y < 0], truth[y < 0]))
    assert np.mean(gains) > -0.05


def test_follows_curves_when_there_are_few_features():
    X, truth = make_moons(400, noise=0.05, random_state=0)
    y = keep_labels(truth, 2)
    model = fit(X, y)
    assert accuracy(model, truth, y) > 0.98
    assert model.score(*make_moons(200, noise=0.05, random_state=1)) > 0.98


def test_predicted_error_and_probabilities_are_honest():
    predicted, real, confidence, covered = [], [], [], []
    for seed in range(20):
        X, truth = make_gaussian_mixture([60] * 3, 2.2 * np.eye(3, 40), random_state=seed)
        y = keep_labels(truth, 8, seed)
        model = fit(X, y)
        predicted.append(model.predicted_error_)
        real.append(1 - accuracy(model, truth, y))
        confidence.append(model.label_distributions_[y == -1].max(axis=1).mean())
        low, high = model.predicted_error_interval_
        covered.append(low <= real[-1] <= high)
    assert np.mean(predicted) == pytest.approx(np.mean(real), abs=0.04)
    assert np.mean(confidence) == pytest.approx(1 - np.mean(real), abs=0.05)
    assert np.mean(covered) >= 0.9


def test_says_when_the_labels_are_noise(blobs):
    X, truth, _ = blobs
    rng = np.random.default_rng(0)
    models = [fit(X, keep_labels(rng.permutation(truth), 10)) for _ in range(20)]
    assert np.mean([bool(model.summary().cautions) for model in models]) >= 0.85
    # Blending two guesses by the same labels flatters noise a little; the interval allows for it.
    assert np.mean([model.predicted_error_ for model in models]) > 0.58
    assert np.mean([model.predicted_error_interval_[1] > 2 / 3 for model in models]) >= 0.9
    assert fit(X, keep_labels(truth, 10)).p_value_ < 0.01


def test_lopsided_labels_do_not_tilt_the_answer(digits):
    X, truth, _ = digits
    y = keep_labels(truth, [2, 20] * 5)
    assert accuracy(fit(X, y), truth, y) > 0.85


def test_class_prior_finds_20_rows_among_380():
    X, truth = make_gaussian_mixture([380, 20], 3 * np.eye(2, 60), random_state=0)
    y = keep_labels(truth, [19, 3])
    assert accuracy(fit(X, y, class_prior=[380, 20]), truth, y) > 0.97
    by_labels = fit(X, y, class_prior="labeled").transduction_
    np.testing.assert_array_equal(by_labels, fit(X, y, class_prior=[19, 3]).transduction_)
    assert np.mean(fit(X, y).transduction_[truth == 1]) > 0.85


@pytest.mark.parametrize("wrap", [lambda y: np.array(y, object), pd.Series, list])
def test_text_labels(blobs, wrap):
    X, truth, y = blobs
    names = np.array(["cat", "dog", "eel"])
    model = fit(X, wrap([-1 if code < 0 else str(names[code]) for code in y]))
    assert model.classes_.tolist() == names.tolist()
    assert np.mean(model.transduction_ == names[truth]) > 0.95


def test_boolean_labels(blobs):
    X, truth, y = (part[:80] for part in blobs)
    model = fit(X, np.array([-1 if code < 0 else bool(code) for code in y], object))
    assert model.transduction_.tolist() == (truth == 1).tolist()
    assert all(type(label) is bool for label in model.classes_)


def test_sparse_counts_match_their_dense_copy():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    counts = rng.poisson(rng.gamma(0.5, 0.08, (2, 1000))[truth])
    counts[0] = 0
    y = keep_labels(truth, 3)
    model = fit(sparse.csr_matrix(counts), y)
    assert accuracy(model, truth, y) > 0.98
    expected = fit(counts, y).predict_proba(sparse.coo_array(counts))
    np.testing.assert_allclose(model.predict_proba(counts), expected, atol=1e-3)


@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_rescaling_changes_nothing(blobs, digits, factor):
    for X, _, y in (blobs, digits):
        np.testing.assert_array_equal(fit(factor * X, y).transduction_, fit(X, y).transduction_)


def test_an_offset_or_a_wild_row_is_harmless(blobs):
    X, truth, y = blobs
    assert accuracy(fit(X - 1e8, y), truth, y) > 0.95
    wild = X.copy()
    wild[np.argmin(y)] *= 1e4
    assert accuracy(fit(wild, y), truth, y) > 0.9


def test_duplicate_labeled_rows_that_change_no_figure_are_not_flagged(blobs):
    X, truth, y = (np.concatenate([part, part]) for part in blobs)
    model = fit(X, y)
    assert accuracy(model, truth, y) > 0.95
    assert not model.summary().cautions
    assert not fit(X, y, np.arange(240) % 120).summary().cautions


def test_groups_are_hidden_whole_and_no_class_vanishes():
    y, groups = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, -1]), np.array([0, 0, 1, 1, 1, 2, 2, 3, 3, 4])
    folds = Folds.of(PartialLabels.of(y, 10), groups, np.random.default_rng(0))
    assert folds.rows.tolist() == list(range(7))
    assert len(set(zip(folds.sets, groups[folds.rows], strict=True))) == len(set(folds.sets)) == 3
    assert folds.one_hot.sum(axis=2).min() >= 1
    assert not folds.one_hot[folds.sets, :, folds.rows].any()


def test_one_label_a_class_has_no_predicted_error(blobs):
    X, truth, _ = blobs
    y = keep_labels(truth, 1)
    with pytest.warns(TrustWarning, match="error is unknown"):
        model = fit(X, y)
    assert accuracy(model, truth, y) > 0.95
    assert model.predicted_error_interval_ == (0, 1)
    assert model.summary().to_dict()["predicted_error"] is None


@pytest.mark.parametrize("n_features", [1, 30])
@pytest.mark.parametrize("y", [[0, 1], [0, 1, -1], [0, 0, 1, 1]])
def test_tiny_sets_fit(y, n_features):
    X = np.random.default_rng(0).random((len(y), n_features))
    model = fit(X, y)
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1, rtol=1e-6)


def test_a_part_of_the_graph_without_labels_gets_probabilities():
    X, truth = make_gaussian_mixture([30] * 3, 100 * np.eye(3), random_state=0)
    model = fit(X, keep_labels(truth, [2, 2, 0]))
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1, rtol=1e-6)
    np.testing.assert_array_equal(model.transduction_[:60], truth[:60])


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_landmarks_stand_in_for_many_rows(digits, monkeypatch, wrap):
    X, truth, y = digits
    exact = accuracy(fit(X, y), truth, y)
    monkeypatch.setattr(_geometry, "_EXACT_ROWS", 500)
    monkeypatch.setattr(_geometry, "_LANDMARKS", 300)
    model = pickle.loads(pickle.dumps(fit(wrap(X), y)))
    assert accuracy(model, truth, y) > exact - 0.02 > 0.85
    assert np.mean(model.predict(X) == model.transduction_) > 0.97


def test_feature_smoother_equals_refits():
    rng = np.random.default_rng(0)
    features, targets = rng.standard_normal((20, 5)) + 3, rng.standard_normal((20, 2))
    weights, intercepts = FeatureSystem(features[1:].copy(), 2.0).solve(targets[1:])
    residuals = FeatureSystem(features.copy(), 2.0).loo_residuals(targets)
    np.testing.assert_allclose(residuals[0], targets[0] - features[0] @ weights - intercepts)


def test_pipeline_dataframe_and_summary(blobs):
    X, truth, y = blobs
    frame = pd.DataFrame(X).add_prefix("gene")
    pipeline = make_pipeline(
        StandardScaler(with_std=False), SemiSupervisedClassifier(random_state=0)
    )
    assert pipeline.set_output(transform="pandas").fit(frame, y).score(frame, truth) > 0.9
    assert pipeline[-1].feature_names_in_[0] == "gene0"
    facts = json.loads(json.dumps(pipeline[-1].summary().to_dict()))
    assert (facts["n_samples"], facts["n_labeled"]) == (120, 12)
    assert sum(row["assigned"] for row in facts["class_sizes"]) == 108


@pytest.mark.parametrize(
    ("y", "settings", "cause"),
    [
        ([-1] * 4, {}, "No row is labeled"),
        ([1, -1, 1, -1], {}, "one class"),
        ([0, 1, np.nan, 1], {}, "mark each unlabeled row with -1"),
        (["a", "b", None, "a"], {}, "mark each unlabeled row with -1"),
        (np.array(["a", 2, -1, 2], object), {}, "mixes text"),
        ([0, 1, 1], {}, "4 rows"),
        ([0, 1, -1, -1], {"class_prior": [1, 2, 3]}, "class_prior"),
        ([0, 1, -1, -1], {"class_prior": [0, 1]}, "class_prior"),
        ([0, 1, -1, -1], {"class_prior": "equal"}, "class_prior"),
    ],
)
def test_bad_labels_and_settings_name_their_cause(y, settings, cause):
    with pytest.raises(ValueError, match=cause):
        fit(np.eye(4), y, **settings)


@pytest.mark.parametrize(("cell", "cause"), [(np.nan, "NaN"), (0.3, "All rows"), (0, "All rows")])
@pytest.mark.parametrize("n_features", [3, 30])
def test_bad_rows_name_their_cause(cell, cause, n_features):
    with pytest.raises(ValueError, match=cause):
        fit(np.full((4, n_features), cell), [0, 1, -1, -1])


def test_a_few_columns_in_other_units_are_standardized():
    X, truth = load_wine(return_X_y=True)
    y = np.where(np.arange(len(X)) % 6 == 0, truth, -1)
    assert np.mean(fit(X, y).transduction_ == truth) > 0.92


def test_new_rows_of_few_features_get_the_model_that_won():
    X = np.random.default_rng(0).standard_normal((1500, 12)) * np.r_[1, np.full(11, 4)]
    model = fit(X[:600], X[:600, 0] > 0)
    assert model.weights_["labels"] > 0.9
    assert 1 - model.score(X[600:], X[600:, 0] > 0) < model.predicted_error_interval_[1]


def test_many_labels_on_a_checkerboard_stay_local():
    X = np.random.default_rng(0).uniform(0, 6, (1600, 2))
    y = X.astype(int).sum(axis=1) % 2
    model = fit(X[:800], y[:800])
    assert model.predicted_error_ == pytest.approx(1 - model.score(X[800:], y[800:]), abs=0.05)


def test_a_large_offset_does_not_erase_the_rows():
    X, truth = make_gaussian_mixture([60, 60], 5 * np.eye(2, 30), random_state=0)
    y = np.where(np.arange(120) % 12 == 0, truth, -1)
    assert np.mean(fit(X + 1e9, y).transduction_ == truth) > 0.95


@pytest.mark.parametrize("n_features", [5, 50])
def test_balanced_holds_on_new_rows(n_features):
    rng = np.random.default_rng(0)
    y = (rng.random(4500) < 0.1).astype(int)
    X = rng.normal(size=(4500, n_features)) + np.outer(y, 2 * np.eye(n_features)[0])
    model = SemiSupervisedClassifier(balanced=True, random_state=0).fit(X[:500], y[:500])
    wrong = model.predict(X[500:]) != y[500:]
    errors = [wrong[y[500:] == label].mean() for label in (0, 1)]
    assert max(errors) < 0.4
    low, high = model.predicted_error_interval_
    assert low < np.mean(errors) < high
