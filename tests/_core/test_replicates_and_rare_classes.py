"""Rows that give each other away, and classes that are a small share."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.svm import SVC

from rmtlearn import TrustWarning
from rmtlearn.covariance import RobustCovariance
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.feature_selection import FeatureTest
from rmtlearn.graph import CommunityDetection
from rmtlearn.linear_model import LinearClassifier, RobustRidge
from rmtlearn.neural_network import EchoStateForecaster, RandomFeatureRegressor
from rmtlearn.semi_supervised import SemiSupervisedClassifier
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor
from tests.supervised_checks import every_model, target_for

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


def replicates(n_subjects=40, copies=4, p=100, noise=0.3):
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.arange(n_subjects).repeat(copies))
    X = rng.normal(size=(n_subjects, p))[subjects] + noise * rng.normal(size=(len(subjects), p))
    return X, rng.normal(size=n_subjects)[subjects], subjects


def cautions(model):
    return " ".join(model.summary().cautions)


@every_model
def test_replicates_are_noticed_in_any_order(model):
    X, signal, subjects = replicates()
    y = target_for(model, signal)
    with pytest.warns(TrustWarning, match="160 rows lie in 40 tight bunches"):
        model = clone(model).fit(X, y)
    facts = model.summary().to_dict()
    assert facts["predicted_error"] < 0.5 * facts["trivial_error"]
    assert facts["error_without_replicates"] > 0.75 * facts["trivial_error"]
    assert "for new subjects" in facts["verdict"]
    assert "bunches" not in cautions(model.fit(X, y, subjects))


@pytest.mark.parametrize(
    "design",
    [
        {"copies": 2, "p": 10, "noise": 0.05},
        {"copies": 15, "p": 500, "noise": 1.5},
        {"n_subjects": 400, "copies": 3},
        {"n_subjects": 16, "copies": 50},
    ],
)
def test_other_designs_of_replicates(design):
    X, signal, _ = replicates(**design)
    assert "tight bunches" in cautions(LSSVMRegressor(random_state=0).fit(X, signal))


def test_copies_that_change_no_figure_are_not_reported():
    X, y = make_gaussian_mixture([60, 60], 1.5 * np.eye(2, 5), random_state=0)
    assert not cautions(LSSVMClassifier().fit(np.vstack([X, X[:1]]), np.append(y, y[0])))
    assert not cautions(LSSVMClassifier().fit(X[:, :3].round(), y))
    assert not cautions(RobustRidge().fit(np.tile(X[:, 1:], (2, 1)), np.tile(X[:, 0] + X[:, 1], 2)))


def test_tight_classes_are_not_replicates():
    X, _, classes = replicates(noise=0.5)
    assert not cautions(LSSVMClassifier().fit(X, classes))


def test_ordinary_tables_have_no_replicates(real_data):
    for name in ("titanic", "orange_juice", "hypothyroid", "credit_german", "liver_stage"):
        frame = pd.read_csv(real_data / f"tables/{name}.csv.gz").sample(400, random_state=0)
        model = LSSVMClassifier(random_state=0).fit(frame.drop(columns="target"), frame.target)
        assert "error_without_replicates" not in model.summary().to_dict()


def rare_class(n, seed, gap=3):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) < 0.03 * n).astype(int)
    return rng.normal(size=(n, 100)) + gap * np.eye(1, 100) * y[:, None], y


def test_a_rare_class_does_not_mislead_the_search():
    new, truth = rare_class(2000, 99)
    fits = [LSSVMClassifier(random_state=seed).fit(*rare_class(400, seed)) for seed in range(25)]
    assert min(roc_auc_score(truth, model.decision_function(new)) for model in fits) > 0.8


def test_a_hundred_small_classes_are_told_apart_as_well_as_by_svc():
    rng, y = np.random.default_rng(0), np.arange(1000) % 100
    X, new = 0.42 * rng.normal(size=(100, 100))[y] + rng.normal(size=(2, 1000, 100))
    best = SVC().fit(X, y).score(new, y)
    assert LSSVMClassifier(random_state=0).fit(X, y).score(new, y) > best - 0.015


def test_the_summary_of_uneven_classes():
    model = LinearClassifier(random_state=0).fit(*rare_class(600, 0, gap=2.2))
    facts, truth = model.summary().to_dict(), model.loo_targets_
    assert facts["auc"] == pytest.approx(roc_auc_score(truth, model.loo_probabilities_[:, 1]))
    assert facts["recall"]["1"] == pytest.approx(recall_score(truth, model.loo_predictions_))
    assert facts["recall"]["1"] < 0.5
    assert not [row for row in facts["suspect_rows"] if row["label"] == 1]
    assert "`balanced`" in facts["details"][0]


@pytest.mark.parametrize(("sizes", "is_inferred"), [([950, 50], True), ([500, 500], False)])
def test_uneven_labels_are_evidence_of_uneven_classes(sizes, is_inferred):
    X, truth = make_gaussian_mixture(sizes, 3 * np.eye(2, 50), random_state=0)
    y = np.full(1000, -1)
    y[:94], y[-6:] = 0, 1
    model = SemiSupervisedClassifier(random_state=0).fit(X, y)
    assert np.mean(model.transduction_ != truth) < 0.04
    assert (model.class_prior_ is not None) == is_inferred
    assert model.set_params(balanced=True).fit(X, y).class_prior_ is None


def test_no_features_lead_where_there_is_no_link():
    X = np.random.default_rng(0).normal(size=(60, 30))
    facts = LinearClassifier(random_state=0).fit(X, np.arange(60) % 2).summary().to_dict()
    assert facts["p_value"] > 0.05
    assert facts["leading_features"] == []


def test_smooth_spectra_get_a_linear_kernel():
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, 200) - rng.random((12, 1))) / 0.04) ** 2))
    amounts = rng.normal(size=(260, 12)) * np.geomspace(1, 3e-3, 12)
    X, y = amounts @ peaks + 1e-6 * rng.normal(size=(260, 200)), amounts[:, -1]
    model = LSSVMRegressor(random_state=0).fit(X[:60], y[:60])
    assert model.kernel_.endswith("linear")
    assert model.score(X[60:], y[60:]) > 0.95


def test_the_copies_in_a_factorial_design_are_not_replicates():
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(400, 2))
    assert not cautions(
        LSSVMRegressor(random_state=0).fit(X, rng.normal(np.sin(X @ [1.3, 2]), 0.2))
    )


def test_features_found_only_by_counting_replicates_are_cautioned():
    X, signal, subjects = replicates()
    assert "160 rows lie in 40 tight bunches" in cautions(FeatureTest().fit(X, signal > 0))
    assert "bunches" not in cautions(FeatureTest().fit(X, signal > 0, subjects))


def test_rounding_in_equal_scores_does_not_give_the_labels_away():
    for seed in range(4):
        y = np.random.default_rng(seed).permutation(100) % 2
        model = LSSVMClassifier(random_state=0).fit(np.eye(100), y)
        assert model.p_value_ > 0.05
        assert model.predicted_error_ > 0.49


@every_model
def test_a_table_of_booleans_gives_what_its_numbers_give(model):
    X = np.random.default_rng(0).random((60, 30)) < 0.6
    y = target_for(model, X[:, :3].sum(axis=1) - 1.5)
    flags, numbers = (clone(model).fit(rows, y).score(rows, y) for rows in (X, 1.0 * X))
    assert flags == pytest.approx(numbers, abs=0.05)


def test_rows_of_little_weight_do_not_choose_the_hidden_layer():
    rng = np.random.default_rng(1)
    X, is_stale = rng.normal(size=(600, 10)), np.arange(600) < 300
    y = np.where(is_stale, -1, 1) * rng.normal(X[:, 0], 0.3)
    model = RandomFeatureRegressor(200, random_state=0)
    assert model.fit(X, y, sample_weight=np.where(is_stale, 0.01, 1)).score(X, X[:, 0]) > 0.9


@pytest.mark.parametrize(
    "model", [RobustCovariance(), EchoStateForecaster(), CommunityDetection(), RobustRidge()]
)
def test_rows_of_unequal_length_are_named(model):
    with pytest.raises(ValueError, match="unequal lengths: row 0 has 3 values, and row 1 has 2"):
        model.fit([[1.0, 2, 3], [1, 2]] * 20, np.arange(40))
