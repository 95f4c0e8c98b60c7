import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn._core.data import blocks
from rmtlearn._core.ridge.folds import RidgeFolds
from rmtlearn.datasets import make_delay_task, make_mackey_glass, make_narma
from rmtlearn.neural_network import EchoStateRegressor
from rmtlearn.neural_network._echo_state import steps as _steps
from rmtlearn.neural_network._echo_state.reservoir import Design, Reservoir

ROWS_ARE_STEPS = "a prediction depends on the rows before it"


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@parametrize_with_checks(
    [EchoStateRegressor(n_units=20)],
    expected_failed_checks=lambda _: {
        "check_methods_sample_order_invariance": ROWS_ARE_STEPS,
        "check_methods_subset_invariance": ROWS_ARE_STEPS,
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def narma():
    X, y = make_narma(2000, random_state=3)
    model = EchoStateRegressor(n_reservoirs=1, random_state=0).fit(X[:1500], y[:1500])
    return model, X, y


def test_reservoirs_learn_what_a_linear_network_cannot(narma):
    model, X, y = narma
    linear = EchoStateRegressor("linear").fit(X[:1500], y[:1500])
    assert 1 - model.score(X[1500:], y[1500:]) < 0.5 * (1 - linear.score(X[1500:], y[1500:]))
    assert model.nonlinearity_p_value_ < 0.01
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert "nonlinear:" in str(model.summary())
    assert linear.designs_ == {}


def test_predict_changes_nothing(narma):
    model, X, _ = narma
    before, first = pickle.dumps(model), model.predict(X[1500:])
    model.predict_interval(X[:50])
    assert_array_equal(model.predict(X[1500:]), first)
    assert pickle.dumps(model) == before


def test_history_says_what_came_before(narma):
    model, X, _ = narma
    whole = model.predict(X[1500:])
    assert_allclose(model.predict(X[1800:], history=X[:1800]), whole[300:], atol=1e-8)
    cold = model.predict(X[1500:], history=None)
    assert np.abs(cold - whole)[:10].max() > 0.01
    assert_allclose(cold[400:], whole[400:], atol=1e-4)


def test_inputs_beyond_the_training_range_fall_back_on_the_linear_model():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((700, 1))
    X[600:] *= 10
    y = X[:, 0] + 0.3 * np.sin(2 * X[:, 0]) + 0.05 * rng.standard_normal(700)
    model = EchoStateRegressor(n_units=100, random_state=0).fit(X[:600], y[:600])
    assert model.designs_
    assert model.score(X[600:], y[600:]) > 0.98


def test_predicted_error_and_intervals_hold_on_new_steps():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((6000, 2))
    signal = np.convolve(X[:, 0], 0.7 ** np.arange(20))[:6000]
    y = 5 + 3 * signal + 2 * rng.standard_normal(6000)
    model = EchoStateRegressor("linear", n_lags=40).fit(X[:2000], y[:2000])
    low, high = model.predicted_error_interval_
    assert 0.8 * high < low < np.mean((model.predict(X[2000:]) - y[2000:]) ** 2) < high
    assert model.predicted_error_ == pytest.approx(4, rel=0.08)
    for level in (0.5, 0.9):
        lower, upper = model.predict_interval(X[2000:], level)
        assert np.mean((lower <= y[2000:]) & (y[2000:] <= upper)) == pytest.approx(level, abs=0.03)
    useful, useless = model.memory_curve_
    assert useful[0] > 10 * useful[8]
    assert useful[0] > 100 * useless[0]


@pytest.mark.parametrize("n_inputs", [1, 60])
def test_noise_is_seldom_called_predictable(n_inputs):
    rng = np.random.default_rng(0)
    model = EchoStateRegressor("linear", n_lags=1 if n_inputs > 1 else "auto")
    p_values = [
        model.fit(rng.standard_normal((300, n_inputs)), rng.standard_normal(300)).p_value_
        for _ in range(60)
    ]
    assert np.mean(np.less(p_values, 0.05)) <= 0.1


@pytest.mark.parametrize("n_inputs", [100, 450])
def test_wide_inputs(n_inputs):
    rng = np.random.default_rng(0)
    factor = rng.standard_normal(600)
    X = factor[:, None] + rng.standard_normal((600, n_inputs))
    y = np.roll(factor, 12)
    assert EchoStateRegressor("linear").fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9


def test_one_useful_input_among_many_is_found():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 80))
    y = np.roll(X[:, 17], 1) + 0.3 * rng.standard_normal(500)
    model = EchoStateRegressor("linear").fit(X[:300], y[:300])
    assert model.memory_curve_.sum(axis=1).argmax() == 17
    assert model.score(X[300:], y[300:]) > 0.88


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
def test_earlier_steps_train_by_blocks_from_a_memory_map(tmp_path, monkeypatch):
    series = make_mackey_glass(2506)
    np.save(tmp_path / "X.npy", series[:2500, None])
    X, y = np.load(tmp_path / "X.npy", mmap_mode="r"), series[6:]
    model = EchoStateRegressor(n_units=60, n_reservoirs=1, n_lags=20, random_state=0)
    whole = model.fit(X[:2000], y[:2000]).predict(X[2000:])
    monkeypatch.setattr(blocks, "_BLOCK_CELLS", 200_000)
    assert_allclose(model.predict(X[2000:]), whole, atol=1e-8)
    monkeypatch.setattr(_steps, "MOST_JUDGED", 300)
    streamed = model.fit(X[:2000], y[:2000]).predict(X[2000:])
    short = model.fit(X[1670:2000], y[1670:2000]).predict(X[2000:])
    whole, streamed, short = (np.mean((p - y[2000:]) ** 2) for p in (whole, streamed, short))
    assert streamed < 1.3 * whole < short


def test_fold_residuals_are_those_of_refitting():
    rng = np.random.default_rng(0)
    X, y = 5 + rng.standard_normal((70, 4)), rng.standard_normal((70, 2))
    folds = RidgeFolds(X[20:], y[20:], [(X[:20], y[:20])])
    penalties = np.full((1, 4), 3.0)
    chosen, residuals = folds.scan(penalties)
    held, rest = np.arange(40, 50), np.r_[:40, 50:70]
    for training, found in [
        (rest, residuals[20:30]),
        (np.arange(40), folds.forward_residuals(penalties, chosen)[:10]),
    ]:
        assert_allclose(found, y[held] - Ridge(3).fit(X[training], y[training]).predict(X[held]))


def test_the_reservoir_is_a_leaky_orthogonal_network():
    rng = np.random.default_rng(0)
    reservoir, inputs = Reservoir.draw(Design(0.9, 0.4, 1), 2, 10, rng), rng.normal(size=(30, 2))
    weights = np.zeros((10, 10))
    weights[np.arange(10), reservoir.sources] = reservoir.gains
    assert_allclose(weights @ weights.T, 0.81 * np.eye(10), atol=1e-12)
    state = np.zeros(10)
    for row in inputs:
        drive = weights @ state + row @ reservoir.input_weights + reservoir.biases
        state = 0.6 * state + 0.4 * drive / np.sqrt(1 + 2 / 3 * drive**2)
    assert_allclose(reservoir.states(inputs, 1)[0], state)


def test_pipeline_with_a_data_frame_and_time_series_split():
    X, y = make_delay_task(600, delay=5, random_state=0)
    pipeline = make_pipeline(StandardScaler(), EchoStateRegressor("linear"))
    frame = pd.DataFrame(X, columns=["u"])
    pipeline.set_output(transform="pandas")
    assert cross_val_score(pipeline, frame, y, cv=TimeSeriesSplit(3)).min() > 0.999
    assert list(pipeline.fit(frame, y)[-1].feature_names_in_) == ["u"]


def test_a_constant_target_or_input_gives_the_mean():
    noise = np.random.default_rng(0).standard_normal(100)
    for X, y in [(noise[:, None], np.full(100, 0.1)), (np.ones((100, 12)), noise)]:
        model = EchoStateRegressor(random_state=0).fit(X, y)
        assert model.p_value_ == 1
        assert_allclose(model.predict(X), y[-len(model.residuals_) :].mean(), atol=1e-9)


def test_few_rows_bring_a_caution():
    with pytest.warns(TrustWarning, match="Only .* steps"):
        model = EchoStateRegressor("linear").fit(*make_delay_task(25, random_state=0))
    assert model.summary().cautions


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({}, 5, "minimum of 10"),
        ({"n_lags": 80}, 100, "n_lags can be at most 50"),
        ({"activation": "relu"}, 100, "activation"),
        ({"n_units": 0}, 100, "n_units"),
    ],
)
def test_bad_input_is_named(settings, rows, message):
    with pytest.raises(ValueError, match=message):
        EchoStateRegressor(**settings).fit(*make_delay_task(rows, random_state=0))


def test_numba_is_not_loaded_without_a_reservoir():
    code = (
        "import sys, numpy; from rmtlearn.neural_network import EchoStateForecaster as F; "
        "F(activation='linear').fit(numpy.arange(99.0)).forecast(); "
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
