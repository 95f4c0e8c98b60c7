import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_mackey_glass
from rmtlearn.neural_network import EchoStateForecaster
from rmtlearn.neural_network._echo_state.steps import some_of
from rmtlearn.neural_network._echo_state.trend import DampedTrend


def forecaster(horizon=1, **settings):
    return EchoStateForecaster(horizon, **{"n_units": 60, "random_state": 0} | settings)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def covered(model, rows):
    _, lower, upper = model.backtest(rows, 0.9)
    return (lower[:, 0] <= rows) & (rows <= upper[:, 0])


SHORT_CHECKS = [
    "check_dict_unchanged",
    "check_dont_overwrite_parameters",
    "check_estimators_dtypes",
    "check_estimators_fit_returns_self",
    "check_estimators_nan_inf",
    "check_estimators_overwrite_params",
    "check_estimators_pickle",
    "check_f_contiguous_array_estimator",
    "check_fit2d_1feature",
    "check_fit2d_predict1d",
    "check_fit_score_takes_y",
    "check_methods_sample_order_invariance",
    "check_methods_subset_invariance",
    "check_n_features_in_after_fitting",
    "check_pipeline_consistency",
    "check_readonly_memmap_input",
]


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@parametrize_with_checks(
    [EchoStateForecaster(n_units=20)],
    expected_failed_checks=lambda _: {
        **dict.fromkeys(SHORT_CHECKS, "the check fits 30 rows or fewer, and a fit needs 31"),
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_what_the_short_checks_would_hold_on_enough_rows(dtype):
    table = np.asfortranarray(np.round(10 * noise(80, 2)), dtype)
    table.flags.writeable = False
    model = forecaster(2)
    settings, before = model.get_params(), set(vars(model))
    assert model.fit(table, None) is model
    assert (model.get_params(), model.n_features_in_) == (settings, 2)
    assert all(name.startswith("_") or name.endswith("_") for name in set(vars(model)) - before)
    assert_allclose(model.forecast(), forecaster(2).fit(table.tolist()).forecast(), atol=1e-4)


@pytest.fixture(scope="module")
def chaos():
    series = make_mackey_glass(1500) + 0.001 * noise(1500)
    return forecaster(6).fit(series[:1200]), series[1200:]


@pytest.mark.parametrize("value", [0.0, 0.1, -3e15])
def test_a_constant_series_stays_constant(value):
    model = forecaster(3).fit(np.full(100, value))
    assert_array_equal(model.forecast(0.9), np.full((3, 3), value))
    assert (model.p_value_, model.predicted_error_) == (1, 0)
    assert "never changed" in model.summary().verdict


def test_a_lone_spike_is_not_a_pattern():
    model = forecaster(3).fit(np.eye(200)[90])
    assert model.p_value_ > 0.05
    assert_allclose(model.forecast(), 0, atol=0.02)


@pytest.mark.parametrize("slope", [0.5, -1.0])
def test_a_ramp_is_continued(slope):
    ramp = 199 + slope * np.arange(400)
    model = forecaster(5).fit(ramp[:200])
    assert_allclose(model.forecast(), ramp[200:205], atol=1e-6)
    assert_allclose(model.backtest(ramp[200:])[:, 0], ramp[200:], atol=1e-5)


@pytest.mark.parametrize(("offset", "tolerance"), [(0, 1e-5), (1e12, 1e-3)])
def test_a_sine_is_continued_whatever_its_offset(offset, tolerance):
    wave = np.sin(0.3 * np.arange(310))
    table = np.column_stack([offset + wave, np.full(310, 7.0)])
    forecast = forecaster(10).fit(table[:300]).forecast()
    assert_allclose(forecast[:, 0] - offset, wave[300:], atol=tolerance)
    assert_array_equal(forecast[:, 1], 7)


@pytest.mark.parametrize(("walk", "guess"), [(False, "mean"), (True, "last value")])
def test_noise_and_random_walks_are_called_unpredictable(walk, guess):
    verdicts, errors = [], []
    for seed in range(20):
        series = noise(500, seed=seed).cumsum() if walk else noise(500, seed=seed)
        model = forecaster(n_units=20).fit(series[:300])
        scores = model.backtest_scores(series[300:])
        verdicts.append(model.summary().verdict)
        errors.append(scores.model / (scores.last_value if walk else scores.mean))
    assert sum("cannot be predicted" in text and guess in text for text in verdicts) >= 18
    assert np.mean(errors) < 1.03


def test_errors_grow_with_the_step_as_in_an_autoregression():
    series = lfilter([1], [1, -0.8], noise(4000))
    model = forecaster(12, activation="linear", n_lags=30).fit(series)
    expected = np.cumsum(0.64 ** np.arange(12))
    assert_allclose(np.mean(model.residuals_**2, axis=0), expected, rtol=0.1)
    assert_allclose(model.forecast()[:3], series[-1] * 0.8 ** np.arange(1, 4), atol=0.25)
    assert "little better than the mean" in str(model.summary())


def test_forecasts_change_nothing(chaos):
    model, later = chaos
    before, first = pickle.dumps(model), model.forecast(0.9)
    model.backtest(later, 0.9)
    assert_array_equal(model.forecast(0.9), first)
    assert pickle.dumps(model) == before
    assert_array_equal(pickle.loads(before).forecast(0.9), first)


def test_later_rows_leave_earlier_backtest_entries_unchanged(chaos):
    model, later = chaos
    changed = np.r_[later[:100], -50 * later[100:]]
    original, after = np.array(model.backtest(later, 0.9)), np.array(model.backtest(changed, 0.9))
    assert_array_equal(original[:, :101], after[:, :101])
    assert (original[:, 101] != after[:, 101]).all()


def test_updating_then_forecasting_is_the_backtest(chaos):
    model, later = chaos
    backtest, model = np.array(model.backtest(later, 0.9)), copy.deepcopy(model)
    assert_allclose(model.forecast(0.9), backtest[:, 0], atol=1e-8)
    model.update(later[:1]).update(later[1:200])
    assert_allclose(model.forecast(0.9), backtest[:, 200], atol=1e-8)
    assert_allclose(model.backtest(later[200:], 0.9), backtest[:, 200:], atol=1e-8)


def test_backtest_scores_align_each_step_with_its_outcome(chaos):
    model, later = chaos
    scores, forecasts = model.backtest_scores(later), model.backtest(later)
    assert scores.model[5, 0] == pytest.approx(np.mean((forecasts[:-5, 5] - later[5:]) ** 2))
    assert scores.model[5, 0] < 0.2 * scores.linear[5, 0] < 0.2 * scores.last_value[5, 0]


def test_values_beyond_the_training_range_are_still_forecast(chaos):
    model, later = chaos
    scores = model.backtest_scores(1 + 4 * (later - 1))
    assert (scores.model < 1.3 * scores.linear).all()


def test_intervals_follow_the_level():
    season = 1.1 + np.sin(np.arange(3000) * np.pi / 20)
    series = season * (10 + noise(3000))
    inside = covered(forecaster(activation="linear").fit(series[:1500]), series[1500:])
    for part in (season[1500:] < 0.5, season[1500:] > 1.7):
        assert inside[part].mean() == pytest.approx(0.9, abs=0.05)


def test_intervals_widen_when_the_errors_do():
    series = 50 * np.sin(np.arange(2000)) + noise(2000) * np.repeat([1, 3], 1000)
    inside = covered(forecaster(activation="linear").fit(series[:1000]), series[1000:])
    assert inside[200:].mean() == pytest.approx(0.9, abs=0.04)


def test_the_damped_trend_is_holts_recursion():
    series, (gain, share, damping) = noise(50).cumsum(), (0.5, 0.3, 0.9)
    level, slope = series[0], 0
    for value in series[1:]:
        surprise = value - level - damping * slope
        level += damping * slope + gain * surprise
        slope = damping * slope + gain * share * surprise
    trend = DampedTrend(*np.transpose([[gain, share, damping]]), horizon=2)
    expected = level + slope * np.array([0.9, 0.9 + 0.81])
    assert_allclose(trend.predict(series[:, None], 1)[0], expected)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
def test_a_slope_that_drifts_is_followed_and_its_intervals_hold():
    errors, inside, nonlinear = [], [], []
    for seed in range(10):
        series = noise(220, seed=seed).cumsum().cumsum()
        model = forecaster(4).fit(series[:120])
        scores = model.backtest_scores(series[120:])
        errors.append(scores.model[-1, 0])
        inside.append(scores.coverage.mean())
        nonlinear.append(sum(model.weights_[name] for name in model.designs_))
    # Knowing the slope leaves 1² + 2² + 3² + 4².
    assert np.mean(errors) < 1.25 * 30
    assert 0.88 < np.mean(inside) < 0.96
    assert np.mean(nonlinear) < 0.15


def test_intervals_widen_at_once_in_a_burst_of_large_errors():
    model = forecaster(activation="linear").fit(noise(400))
    calm = np.ptp(model.forecast(0.9))
    assert np.ptp(model.update(4 * noise(10, seed=1)).forecast(0.9)) > 1.8 * calm


def test_sampled_steps_fall_evenly_on_the_phases_of_a_season():
    assert np.bincount(some_of(6994, 1000) % 7, minlength=7).min() > 100


def test_growing_errors_bring_a_caution():
    with pytest.warns(TrustWarning, match="much larger in the last fifth"):
        forecaster(activation="linear").fit(noise(500) * np.repeat([1, 4], [400, 100]))


def test_counts_are_not_forecast_below_zero_until_they_go_there():
    counts = np.random.default_rng(0).poisson(2 + 2 * np.sin(np.arange(400) / 4))
    model = forecaster(25, activation="linear").fit(counts)
    assert model.forecast(0.99)[1].min() == 0
    assert model.update([-1.0]).forecast(0.99)[1].min() < 0


def test_one_series_can_lead_another():
    leader = noise(403)
    frame = pd.DataFrame({"leader": leader[3:], "follower": leader[:-3]})
    model = forecaster(3).fit(frame)
    assert_allclose(model.forecast()[:, 1], leader[-3:], atol=0.05)
    listed = model.summary().to_dict()["error_by_series"]
    assert [row["series"] for row in listed] == ["leader", "follower"]


def test_many_series_each_keep_their_own_season():
    periods = np.linspace(5, 25, 60)
    table = np.sin(2 * np.pi * np.arange(400)[:, None] / periods) + 0.3 * noise(400, 60)
    model = forecaster(2).fit(table[:300])
    assert model.forecast().shape == (2, 60)
    assert model.backtest_scores(table[300:]).model.mean() < 1.3 * 0.3**2


def test_analogues_foresee_the_collapses_of_the_laser(real_data):
    laser = np.loadtxt(real_data / "santafe_laser.csv", skiprows=1)
    model = forecaster(10, n_reservoirs=1).fit(laser[:5000])
    scores = model.backtest_scores(laser[5000:])
    assert scores.model[-1, 0] < 0.042 * laser[5000:].var()
    assert 0.85 < scores.coverage.mean() < 0.95


@pytest.mark.parametrize(
    ("series", "horizon", "message"),
    [
        (noise(20), 1, "Too few rows.* at least 31"),
        (noise(60), 40, "horizon of 40 needs at least 70"),
        (np.r_[noise(99), np.nan], 1, "NaN"),
        (np.r_[noise(99), np.inf], 1, "infinity"),
        (1e200 * noise(99), 1, "too large"),
        (noise(99), 0, "horizon"),
    ],
)
def test_bad_input_is_named(series, horizon, message):
    with pytest.raises(ValueError, match=message):
        forecaster(horizon).fit(series)


def test_misuse_is_named(chaos):
    model, later = chaos
    with pytest.raises(NotFittedError):
        forecaster().forecast()
    with pytest.raises(ValueError, match="level"):
        model.forecast(90)
    with pytest.raises(ValueError, match="2 features"):
        model.backtest(np.ones((5, 2)))
    with pytest.raises(ValueError, match="Too few rows"):
        model.backtest_scores(later[:3])


def test_one_new_value_can_be_added_and_reversed_dates_are_refused():
    series = pd.Series(np.sin(np.arange(80)), pd.date_range("2020-01-01", periods=80))
    model = EchoStateForecaster(activation="linear").fit(series)
    assert model.update(np.sin(80)).forecast() == pytest.approx([np.sin(81)], abs=0.01)
    with pytest.raises(ValueError, match="oldest first"):
        model.fit(series[::-1])
