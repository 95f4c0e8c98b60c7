"""The self-assessment that all supervised estimators share, seen through the kernel machine."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from rmtlearn._core.assess.calibration import Calibration, without_mean_shift
from rmtlearn._core.assess.permutation import permutation_p_value
from rmtlearn._core.assess.predicted_error import (
    cost_of_choosing,
    mean_loss_interval,
    rate_interval,
)
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import sample_groups
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_calibration_recovers_a_softmax_model(rng):
    scores, offsets = rng.normal(size=(20_000, 3)), np.array([0.0, 1.0, -1.0])
    labels = np.argmax(2.5 * scores + offsets + rng.gumbel(size=scores.shape), axis=1)
    found, truth = Calibration.of(scores, labels), special.softmax(2.5 * scores + offsets, axis=1)
    assert found.slope == pytest.approx(2.5, abs=0.08)
    assert_allclose(found.offsets - found.offsets[0], offsets, atol=0.08)
    assert found.loss == pytest.approx(-np.log(truth[np.arange(20_000), labels]).mean(), abs=0.005)


def test_reversed_scores_give_the_priors():
    labels = np.repeat([0, 1], [30, 10])
    scores = -np.eye(2)[labels]
    assert_allclose(Calibration.of(scores, labels).probabilities(scores), [[0.75, 0.25]] * 40)
    assert_allclose(Calibration.of(scores, labels, balanced=True).probabilities(scores), 0.5)


@pytest.mark.parametrize("groups", [None, np.repeat([0, 1, 2], [2, 3, 7])])
def test_the_mean_shift_is_all_that_an_infinite_ridge_leaves(groups, rng):
    targets = rng.normal(size=(12, 2))
    residuals = RidgePath.of_features(rng.normal(size=(12, 3))).loo_residuals(targets, 1e14, groups)
    assert_allclose(
        without_mean_shift(targets - residuals, targets, groups), [targets.mean(0)] * 12
    )


@pytest.mark.parametrize("design", ["rows", "one target a group", "targets vary in groups"])
def test_the_permutation_test_holds_its_level_and_has_power(design, rng):
    groups = None if design == "rows" else np.repeat(np.arange(12), [2, 3, 5] * 4)
    null, real = [], []
    for _ in range(200):
        X, y = rng.normal(size=(40, 10)), rng.normal(size=(40, 1))
        if groups is not None:
            X += 2 * rng.normal(size=(12, 10))[groups]
            shared = rng.normal(size=(12, 1))[groups]
            y = shared if design == "one target a group" else y + 0.5 * shared
        null.append(permutation_p_value([RidgePath.of_features(X)], y, rng, groups))
        if len(real) < 20:
            real.append(permutation_p_value([RidgePath.of_features(X + 2 * y)], y, rng, groups))
    assert 0.015 < np.mean(np.array(null) <= 0.05) < 0.09
    assert np.median(real) < 0.02


def test_rate_interval_is_agresti_and_coulls_on_two_thirds_of_the_rows():
    wrong, weights = np.arange(150) < 30, np.full(150, 1 / 150)
    assert_allclose(rate_interval(0.2, wrong, weights), [0.1326, 0.2896], atol=2e-4)
    tripled = rate_interval(0.2, wrong.repeat(3), weights.repeat(3) / 3, np.arange(450) // 3)
    assert_allclose(tripled, [0.1326, 0.2896], atol=1e-3)


def test_mean_loss_interval_covers_without_being_wide(rng):
    samples = rng.normal(size=(400, 100)) ** 2
    low, high = np.transpose([mean_loss_interval(losses.mean(), losses) for losses in samples])
    assert 0.95 < np.mean((low < 1) & (high > 1)) < 0.997


def test_cost_of_choosing_offsets_the_luck_of_the_winner(rng):
    targets, weights, plain, corrected = np.zeros((30, 1)), np.full(30, 1 / 30), [], []
    for rivals in rng.normal(size=(200, 20, 30, 1)):
        plain.append(np.square(rivals).mean(axis=(1, 2)).min())
        corrected.append(plain[-1] + cost_of_choosing(rivals, FitData(None, targets), weights))
    assert np.mean(plain) < 0.65
    assert np.mean(corrected) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("n_classes", "each", "gap", "runs"), [(2, 25, 1.6, 40), (2, 25, 0, 40), (30, 2, 4.5, 12)]
)
def test_predicted_error_is_unbiased_and_covered(n_classes, each, gap, runs):
    gaps, covered = [], []
    for seed in range(runs):
        (X, y), test = (
            make_gaussian_mixture([size] * n_classes, gap * np.eye(n_classes, 40), random_state=s)
            for size, s in [(each, seed), (900 // n_classes, 999 - seed)]
        )
        model = LSSVMClassifier(random_state=0).fit(X, y)
        error, (low, high) = 1 - model.score(*test), model.predicted_error_interval_
        gaps.append(model.predicted_error_ - error)
        covered.append(low <= error <= high)
    assert abs(np.mean(gaps)) < 0.03 + 2 * np.std(gaps) / np.sqrt(runs)
    assert np.mean(covered) >= 0.9


def test_noise_is_called_noise(rng):
    model = LSSVMClassifier(random_state=0).fit(rng.normal(size=(60, 100)), np.arange(60) % 2)
    assert model.p_value_ > 0.05
    assert model.predicted_error_ >= model.trivial_error_ == pytest.approx(0.5)
    assert model.summary().verdict.startswith("No link")


def test_wrong_labels_and_targets_are_listed():
    X, y = make_gaussian_mixture([50, 50], 4 * np.eye(2, 10), random_state=0)
    values = X[:, 0] + 0.1 * np.sin(np.arange(100) ** 2)
    y[7], values[7] = 1, values[7] + 5
    for model in (LSSVMClassifier().fit(X, y), LSSVMRegressor().fit(X, values)):
        assert model.summary().to_dict()["suspect_rows"][0]["row"] == 7


def test_serial_rows_are_flagged_but_sorted_rows_are_not(rng):
    X, noise = rng.normal(size=(200, 5)), rng.normal(size=219)
    y, drift = X[:, 0] + noise[:200], np.convolve(noise, np.ones(20) / 4, "valid")
    order = np.argsort(y)
    assert "consecutive" in LSSVMRegressor().fit(X, X[:, 0] + drift).summary().cautions[0]
    assert not LSSVMRegressor().fit(X[order], y[order]).summary().cautions
    order = np.argsort(y > 0, kind="stable")
    assert not LSSVMClassifier().fit(X[order], y[order] > 0).summary().cautions


def test_groups_are_sampled_whole(rng):
    groups = np.arange(100) % 20
    rows, renumbered = sample_groups(100, groups, 32, rng)
    assert np.bincount(renumbered).tolist() == [5] * 6
    assert len(set(groups[rows])) == 6


def test_the_interval_of_a_regressor_tuned_on_few_rows_holds_its_real_error(rng):
    covered = []
    for X in rng.normal(size=(150, 1040, 60)):
        y = X[:, :20].sum(axis=1) / 3 + rng.normal(size=len(X))
        model = LSSVMRegressor(random_state=0).fit(X[:40], y[:40])
        low, high = model.predicted_error_interval_
        covered.append(low <= np.mean((model.predict(X[40:]) - y[40:]) ** 2) <= high)
    assert 0.91 < np.mean(covered) < 0.995


def test_the_errors_interval_holds_when_one_row_has_most_of_the_weight():
    weights = np.append(0.95, np.full(99, 0.05 / 99))
    draws = np.random.default_rng(0).normal(size=(400, 100)) ** 2
    low, high = np.transpose([mean_loss_interval(weights @ x, x, None, weights) for x in draws])
    assert np.mean((low < 1) & (high > 1)) > 0.7
