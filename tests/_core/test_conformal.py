"""Sets of classes and intervals cover at their level."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from rmtlearn import TrustWarning
from rmtlearn._core.assess.conformal import upper_bound
from rmtlearn._core.assess.noise_scale import NoiseScale
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.linear_model import LinearClassifier, RobustRidge
from tests.supervised_checks import every_classifier, every_regressor


def classes(sizes, seed):
    X, y = make_gaussian_mixture(sizes, 1.6 * np.eye(len(sizes), 8), random_state=seed)
    order = np.random.default_rng(seed).permutation(len(y))
    return X[order], y[order]


def uneven_noise(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6))
    noise = np.exp(0.7 * X[:, 1])
    return X, 3 * X[:, 0] + noise * rng.normal(size=n), noise


def test_the_bound_is_the_conformal_rank():
    values, even = np.arange(19.0)[::-1], np.ones(19)
    assert [upper_bound(values, even, level) for level in (0.5, 0.9, 0.95)] == [9, 17, 18]
    assert upper_bound(values, even, 0.96) == np.inf
    assert upper_bound(np.arange(400.0), np.repeat([9, 1], 200), 0.45) == 100


@every_classifier
def test_sets_cover_at_their_level(model):
    model, (new, truth) = clone(model).fit(*classes([120] * 4, 0)), classes([700] * 4, 1)
    for level in (0.8, 0.95):
        sets = model.predict_set(new, level)
        assert sets.shape == (2800, 4) and sets.dtype == bool
        assert sets[np.arange(2800), truth].mean() == pytest.approx(
            level, abs=(1 - level) / 4 + 0.015
        )
        assert sets[np.arange(2800), model.predict(new)].all()


def test_balanced_sets_cover_the_rare_class():
    (X, y), (new, truth) = classes([900, 100], 0), classes([10, 2000], 1)
    plain, balanced = (
        LinearClassifier(balanced=balanced).fit(X, y).predict_set(new)[truth == 1, 1].mean()
        for balanced in (False, True)
    )
    assert plain < 0.75
    assert balanced == pytest.approx(0.9, abs=0.06)


@every_regressor
def test_intervals_widen_with_the_noise(model):
    (new, truth, noise), covered = uneven_noise(4000, 9), 0
    for seed in range(3):
        lower, upper = clone(model).fit(*uneven_noise(400, seed)[:2]).predict_interval(new)
        covered += ((lower <= truth) & (truth <= upper)) / 3
    assert 0.88 < covered.mean() < 0.93
    assert covered[noise > np.quantile(noise, 0.9)].mean() > 0.8


def test_the_scale_recovers_its_law_and_stays_flat_without_one():
    rng, rows = np.random.default_rng(0), np.arange(5000)
    X, sizes = rng.uniform(-2, 2, (5000, 20)), np.abs(rng.normal(size=5000))
    law = np.exp(0.5 * X[:, 3] + 0.8 * np.abs(X[:, 7]))
    found = NoiseScale.of(X, rows, X[:, :1], sizes * law)[0](X, X[:, :1])
    assert np.std(np.log(found / law)) < 0.04
    flat = [NoiseScale.of(X, rows[:200], X[:200, :1], one)[0] for one in sizes.reshape(-1, 200)]
    assert np.mean([len(scale.inputs) > 0 for scale in flat]) < 0.15


@pytest.mark.filterwarnings("ignore:The features do not predict")
def test_a_level_past_the_rows_gets_a_caution():
    X, y, _ = uneven_noise(18, 0)
    with pytest.warns(TrustWarning, match="18 rows cannot give a 99% interval.*about 95%"):
        RobustRidge().fit(X, y).predict_interval(X, 0.99)
    with pytest.warns(TrustWarning, match="cannot support a level of 0.99"):
        assert LinearClassifier().fit(X, y > 0).predict_set(X, 0.99).all()


def test_sets_and_intervals_of_a_dask_array_are_lazy():
    X, y, _ = uneven_noise(200, 0)
    regressor, classifier = RobustRidge().fit(X, y), LinearClassifier().fit(X, y > 0)
    lazy = da.from_array(X, chunks=(70, 6))
    assert_allclose(regressor.predict_interval(lazy)[1].compute(), regressor.predict_interval(X)[1])
    assert_array_equal(classifier.predict_set(lazy).compute(), classifier.predict_set(X))
