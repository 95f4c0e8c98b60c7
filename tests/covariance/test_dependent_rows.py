import warnings

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from sklearn.covariance import OAS

from rmtlearn import TrustWarning
from rmtlearn._core.assess.dependence import Dependence
from rmtlearn.covariance import (
    NonlinearShrinkage,
    OutlierDetector,
    RobustCovariance,
    _outlier_detector,
)
from rmtlearn.covariance._weighted_scatter import WeightedScatter

pytestmark = pytest.mark.filterwarnings("ignore:Consecutive rows are correlated")


def white(n_rows, n_columns, seed=0):
    return np.random.default_rng(seed).standard_normal((n_rows, n_columns))


def filtered(n_rows, n_columns, seed=0):
    band = signal.butter(4, [8, 30], "bandpass", fs=256, output="sos")
    return signal.sosfiltfilt(band, white(n_rows + 400, n_columns, seed), axis=0)[200:-200]


def autoregressive(n_rows, n_columns, correlation=0.5, seed=0):
    return signal.lfilter([1], [1, -correlation], white(n_rows + 50, n_columns, seed), axis=0)[50:]


@pytest.mark.parametrize("make", [filtered, autoregressive])
@pytest.mark.parametrize("shape", [(256, 60), (200, 300)])
def test_the_score_is_predicted_and_no_worse_than_that_of_oas(make, shape):
    X, new = make(*shape), make(2000, shape[1], seed=1)
    with pytest.warns(TrustWarning, match="runs of consecutive rows were left out"):
        model = NonlinearShrinkage().fit(X)
    assert model.predicted_score_ == pytest.approx(model.score(new), rel=0.1)
    assert min(model.score(new), RobustCovariance().fit(X).score(new)) > OAS().fit(X).score(new)
    assert model.n_effective_samples_ < 0.7 * len(X)


@pytest.mark.parametrize("unit", [0, 1j], ids=["real", "complex"])
@pytest.mark.parametrize("n_columns", [3, 50])
def test_variances_from_runs_equal_those_from_refitting(n_columns, unit):
    X = (white(40, n_columns) + unit * white(40, n_columns, 1)) * np.geomspace(1, 1e-3, n_columns)
    weights = np.random.default_rng(0).dirichlet(np.full(40, 9))
    dependence, expected = Dependence(40, np.array([1, 0.5]), 2), 0
    for run, cut in dependence.runs(10):
        others = WeightedScatter.of(np.delete(X, cut, axis=0), np.delete(weights, cut))
        along = np.abs((X[run] - others.location) @ others.axes[:, :1].conj()) ** 2
        expected += weights[run] @ along[:, 0]
    shrunk = WeightedScatter.of(X, weights).shrunk(dependence=dependence)
    if n_columns == 3:
        assert shrunk.variances[0] == pytest.approx(expected)
    else:
        total = shrunk.variances.sum() + (n_columns - len(shrunk.variances)) * shrunk.rest
        assert total == pytest.approx(np.var(X, axis=0).sum(), rel=0.15)
        assert shrunk.variances[0] >= expected * (1 - 1e-9)


def test_tall_dependent_rows_are_read_by_blocks_and_tend_to_the_sample_covariance():
    X = autoregressive(6000, 12, 0.8) @ np.triu(np.ones((12, 12)))
    model, lazy = NonlinearShrinkage().fit(X), NonlinearShrinkage().fit(da.from_array(X, 2500))
    assert_allclose(lazy.covariance_, model.covariance_)
    assert_allclose(model.covariance_, np.cov(X.T), rtol=0.1)


@pytest.mark.parametrize(
    ("correlation", "n_rows"), [(0.2, 200), (0.5, 200), (0.8, 200), (0.8, 600)]
)
def test_false_alarms_stay_near_the_level(correlation, n_rows, monkeypatch):
    monkeypatch.setattr(_outlier_detector, "_REFERENCE_ROWS", 200)
    rates = []
    for seed in range(3):
        X, new = np.split(autoregressive(n_rows + 500, 300, correlation, seed), [n_rows])
        model = OutlierDetector().fit(X)
        rates.append([np.mean(model.predict(rows) == -1) for rows in (new, 1.3 * new)])
    alarms, power = np.mean(rates, axis=0)
    assert 0.01 < alarms < 0.1
    assert power > 0.9
    assert "Consecutive rows are correlated" in str(model.summary())


@pytest.mark.parametrize("correlation", [0.9, 0.95])
def test_few_effective_rows_in_columns_of_other_units_raise_no_false_alarms(correlation):
    X, new = np.split(autoregressive(700, 300, correlation) * np.geomspace(1, 100, 300), [200])
    model = OutlierDetector().fit(X)
    assert np.mean(model.predict(new) == -1) < 0.1
    assert np.mean(model.predict(1.4 * new) == -1) > 0.9


@pytest.mark.parametrize("model", [NonlinearShrinkage(), RobustCovariance(), OutlierDetector()])
def test_rows_sorted_by_class_get_no_caution(model):
    X = white(120, 40) + 2 * white(12, 40, seed=1)[np.arange(120) // 10]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.fit(X)
