import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rmtlearn import TrustWarning
from rmtlearn._core.ridge import reweighted
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.linear_model import LinearClassifier, _search
from tests.supervised_checks import supervised_checks

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
LOSSES = ["square", "squared_hinge", "hinge", "logistic", "exponential"]


def mixture(sizes, n_features=50, gap=2.0, seed=0):
    return make_gaussian_mixture(sizes, gap * np.eye(len(sizes), n_features), random_state=seed)


def fit(X, y, groups=None, **settings):
    return LinearClassifier(random_state=0, **settings).fit(X, y, groups)


@supervised_checks([LinearClassifier()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_fixed_settings_give_scikit_learns_logistic_direction():
    X, y = mixture([40, 30])
    model = fit(3 * X, y, loss="logistic", alpha=20, scaling=0)
    expected = LogisticRegression(C=1 / 20, tol=1e-10).fit(3 * X, y).coef_
    unit = model.coef_ / np.linalg.norm(model.coef_)
    np.testing.assert_allclose(unit, expected / np.linalg.norm(expected), atol=1e-4)
    assert (model.loss_, model.alpha_, model.scaling_) == ("logistic", 20, 0)


def test_the_chosen_settings_reproduce_the_model():
    X, y = load_digits(return_X_y=True)
    model = fit(X[:150], y[:150])
    again = fit(X[:150], y[:150], loss=model.loss_, alpha=model.alpha_, scaling=model.scaling_)
    np.testing.assert_allclose(again.coef_, model.coef_, rtol=0.03, atol=1e-4)
    assert model.alpha_ in model.path_["alpha"]


@pytest.mark.parametrize("sizes", [[30, 50], [30, 20, 40]])
def test_coefficients_are_the_log_odds(sizes):
    X, y = mixture(sizes)
    model = fit(X, y)
    expected = (X @ model.coef_.T + model.intercept_).squeeze()
    np.testing.assert_allclose(model.decision_function(X), expected)
    assert model.coef_.shape == (1 if len(sizes) == 2 else 3, 50)


@pytest.mark.parametrize("n_features", [2, 300])
@pytest.mark.parametrize("loss", LOSSES)
def test_separable_data_gives_finite_coefficients(loss, n_features):
    X, y = mixture([20, 20], n_features, gap=30)
    model = fit(X, y, loss=loss)
    assert model.score(*mixture([50, 50], n_features, gap=30, seed=1)) == 1
    assert np.abs(model.decision_function(X)).max() < 10
    assert not model.summary().cautions


@pytest.mark.parametrize("loss", LOSSES)
def test_features_on_wild_scales_are_standardized(loss):
    X, y = load_breast_cancer(return_X_y=True)
    assert cross_val_score(LinearClassifier(loss), X, y, cv=3).mean() > 0.95


def test_predicted_error_is_honest_with_more_features_than_rows():
    test, gaps, covered = mixture([1000, 1000], 200, gap=2.3, seed=99), [], []
    for seed in range(30):
        model = fit(*mixture([25, 25], 200, gap=2.3, seed=seed))
        error, (low, high) = 1 - model.score(*test), model.predicted_error_interval_
        gaps.append(model.predicted_error_ - error)
        covered.append(low <= error <= high)
    assert abs(np.mean(gaps)) < 0.03
    assert np.mean(covered) >= 0.9


def test_noise_is_called_noise():
    models = [fit(*mixture([15, 15], 40, gap=0, seed=seed)) for seed in range(40)]
    assert np.mean([model.p_value_ <= 0.05 for model in models]) <= 0.125
    assert np.mean([model.predicted_error_ for model in models]) == pytest.approx(0.5, abs=0.04)
    assert "No link" in max(models, key=lambda model: model.p_value_).summary().verdict


@pytest.mark.parametrize("n_features", [20, 200])
@pytest.mark.parametrize("loss", ["auto", "logistic"])
def test_groups_stop_a_patient_from_being_recognized(loss, n_features):
    rng, patients = np.random.default_rng(1), np.arange(80) // 4
    X = rng.standard_normal((20, n_features))[patients] + rng.normal(0, 0.1, (80, n_features))
    assert fit(X, patients % 2, loss=loss).predicted_error_ < 0.15
    assert fit(X, patients % 2, patients, loss=loss).predicted_error_ > 0.4


def test_380_rows_against_20():
    train, test = mixture([380, 20]), mixture([1900, 100], seed=1)
    plain, balanced = fit(*train), fit(*train, balanced=True)
    assert plain.score(*test) > 0.955
    score = balanced_accuracy_score(test[1], balanced.predict(test[0]))
    assert score > max(0.85, balanced_accuracy_score(test[1], plain.predict(test[0])) + 0.05)


@pytest.mark.parametrize("names", [["no", "yes"], [False, True], [-1, 7]])
def test_any_kind_of_label(names):
    X, y = mixture([20, 20], gap=8)
    assert fit(X, np.array(names)[y]).predict(X).tolist() == [names[code] for code in y]


@pytest.mark.parametrize("shape", [(60, 400), (150, 30)])
def test_sparse_counts_match_their_dense_copy(shape):
    rng, y = np.random.default_rng(0), np.arange(shape[0]) % 2
    counts = rng.poisson(rng.gamma(0.5, 0.5, (2, shape[1]))[y])
    model = fit(sparse.csc_matrix(counts), y)
    np.testing.assert_allclose(model.coef_, fit(counts, y).coef_, atol=1e-6)
    assert model.score(sparse.csr_array(counts), y) > 0.9


@pytest.mark.parametrize("shape", [(40, 50), (300, 300)], ids=["float64", "float32"])
@pytest.mark.parametrize(("factor", "offset"), [(1e-60, 0), (1e60, 0), (1, 1e6)])
def test_rescaling_changes_nothing(shape, factor, offset):
    X, y = mixture([shape[0] // 2] * 2, shape[1])
    moved = factor * X + offset
    expected = fit(X, y).predict_proba(X)
    np.testing.assert_allclose(fit(moved, y).predict_proba(moved), expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(30, 2), (30, 100)])
@pytest.mark.parametrize("loss", ["auto", "logistic"])
def test_constant_data_gives_the_priors(loss, shape):
    X, y = np.full(shape, 0.1), np.arange(30) < 10
    model = fit(X, y, loss=loss)
    assert model.p_value_ == 1
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[2 / 3, 1 / 3]], atol=0.03)


def test_a_constant_column_gets_no_weight():
    X, y = mixture([20, 20])
    X[:, 7] = 0.3
    assert fit(X, y).coef_[0, 7] == fit(sparse.csr_array(X), y).coef_[0, 7] == 0


def test_a_class_of_one_row_is_flagged():
    X, y = mixture([20, 20])
    with pytest.warns(TrustWarning, match="single row|one row"):
        fit(X, np.append(y[:-1], 2))


@pytest.mark.parametrize("n_groups", [None, 2, 200])
@pytest.mark.parametrize("space", ["kernel", "features", "iterative"])
def test_many_rows_are_tuned_on_a_sample_and_fitted_whole(monkeypatch, tmp_path, space, n_groups):
    n_features = 300 if space == "kernel" else 100
    X, y = mixture([280, 280, 6], n_features, gap=2.5)
    test, whole = mixture([560, 560, 12], n_features, gap=2.5, seed=1), fit(X, y)
    monkeypatch.setattr(_search, "_SEARCH_ROWS", 150)
    monkeypatch.setattr(reweighted, "_MAX_KEPT_CELLS", 0)
    monkeypatch.setattr(reweighted, "_MAX_FACTORIZED_FEATURES", 50 if space == "iterative" else 500)
    np.save(tmp_path / "X.npy", X)
    groups = n_groups and np.arange(len(y)) % n_groups
    model = fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y, groups)
    assert model.score(*test) > whole.score(*test) - 0.015
    low, high = model.predicted_error_interval_
    assert low < 1 - model.score(*test) < high


def test_summary_names_the_leading_features():
    X, y = mixture([60, 60], gap=3)
    frame = pd.DataFrame(X).add_prefix("gene")
    model = pickle.loads(pickle.dumps(fit(frame, np.array(["well", "ill"])[y])))
    leading = json.loads(json.dumps(model.summary().to_dict()))["leading_features"][:2]
    found = {(row["feature"], row["points_to"]) for row in leading}
    assert found == {("gene0", "well"), ("gene1", "ill")}
    pipeline = make_pipeline(StandardScaler(), LinearClassifier()).set_output(transform="pandas")
    assert cross_val_score(pipeline, frame, y, cv=2).mean() > 0.85


@pytest.mark.parametrize(
    "settings", [{"loss": "huber"}, {"alpha": 0}, {"scaling": 2}, {"scaling": "none"}]
)
def test_bad_settings_name_their_cause(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        fit(np.eye(4), [0, 0, 1, 1], **settings)


def test_bad_data_names_its_cause():
    with pytest.raises(ValueError, match="one class"):
        fit(np.eye(4), [1] * 4)
    with pytest.raises(ValueError, match="NaN"):
        fit(np.full((4, 2), np.nan), [0, 0, 1, 1])
