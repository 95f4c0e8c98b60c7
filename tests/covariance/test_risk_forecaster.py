import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

from rmtlearn import TrustWarning, plot
from rmtlearn.covariance import NonlinearShrinkage, RiskForecaster
from rmtlearn.covariance._risk.matrix import walk_forward
from rmtlearn.covariance._risk.volatility import VolatilityPaths

pytestmark = pytest.mark.filterwarnings("ignore:Past forecasts")


def market(n_rows, n_assets, seed=0, *, calm=False):
    """Returns with a market factor, and their covariance. Unless calm, volatility moves."""
    rng = np.random.default_rng(seed)
    betas, own = rng.uniform(0.5, 1.5, n_assets), rng.uniform(1, 2, n_assets)
    returns = rng.standard_normal((n_rows, 1)) * betas + own * rng.normal(size=(n_rows, n_assets))
    if not calm:
        level = signal.lfilter([0.08], [1, -0.985], rng.standard_normal(n_rows))
        returns *= (np.exp(level) / np.sqrt(rng.chisquare(7, n_rows) / 5))[:, None]
    return returns / 100, (np.outer(betas, betas) + np.diag(own**2)) / 1e4


def walk(returns, window):
    """For three portfolios: the median of realized over forecast volatility, and the breaches."""
    results, equal = [], np.full(returns.shape[1], 1 / returns.shape[1])
    for day in range(window, len(returns) - 20, 21):
        past, coming = returns[day - window : day], returns[day : day + 21]
        model = RiskForecaster().fit(past)
        best = np.linalg.solve(model.covariance_, past.mean(axis=0))
        results.append(
            [
                (
                    (coming @ w).std(ddof=1) / model.volatility(w),
                    np.mean(-coming @ w > model.value_at_risk(w)),
                )
                for w in (model.minimum_variance_weights_, equal, best)
            ]
        )
    return np.median(results, axis=0)[:, 0], np.mean(results, axis=0)[:, 1]


def test_forecasts_come_true_walking_forward():
    ratios, breaches = walk(market(2600, 40)[0], 200)
    assert_allclose(ratios, 1, atol=0.12)
    assert np.all((breaches > 0.005) & (breaches < 0.02))


def test_forecasts_come_true_on_real_stocks(real_data):
    ratios, breaches = walk(np.load(real_data / "returns.npz")["X"][:, ::4].astype(float), 252)
    assert_allclose(ratios, 1, atol=0.15)
    assert np.all((breaches[:2] > 0.005) & (breaches[:2] < 0.02))


def test_gaussian_returns_get_their_true_risk_where_the_matrix_alone_is_too_hopeful():
    ratios = []
    for seed in range(8):
        X, truth = market(200, 300, seed, calm=True)
        model, plain = RiskForecaster().fit(X), NonlinearShrinkage().fit(X)
        mixes = [model.minimum_variance_weights_, np.ones(300), np.eye(300)[0] - np.eye(300)[1]]
        true = np.sqrt([w @ truth @ w for w in mixes])
        mix = plain.solve(np.ones(300))
        losses = [model.value_at_risk(mixes[1], q) / stats.norm.ppf(q) for q in (0.9, 0.99)]
        hope = np.sqrt(mix @ plain.covariance_ @ mix / (mix @ truth @ mix))
        ratios.append([*(list(map(model.volatility, mixes)) / true), *(losses / true[1]), hope])
    *ours, hope = np.mean(ratios, axis=0)
    assert_allclose(ours, 1, atol=0.12)
    assert hope < 1 - 0.12


def test_the_forecast_follows_a_change_of_volatility():
    X, truth = market(400, 10, calm=True)
    X[-90:] *= 3
    assert 2.2 < RiskForecaster().fit(X).volatility(np.ones(10)) / np.sqrt(truth.sum()) < 3.8


@pytest.mark.parametrize("n_assets", [1, 2, 3, 4, 30, 300])
def test_the_matrix_the_weights_and_the_volatility_agree(n_assets):
    X = market(150, n_assets)[0]
    model = pickle.loads(pickle.dumps(RiskForecaster().fit(X)))
    matrix, weights = model.covariance_, np.random.default_rng(0).standard_normal(n_assets)
    np.linalg.cholesky(matrix)
    assert_array_equal(matrix, matrix.T)
    least = np.linalg.solve(matrix, np.ones(n_assets))
    assert_allclose(model.minimum_variance_weights_, least / least.sum(), atol=1e-8)
    assert model.volatility(weights) == pytest.approx(np.sqrt(weights @ matrix @ weights))
    assert_allclose(RiskForecaster().fit(100 * X).covariance_, 1e4 * matrix, rtol=1e-6)
    losses = [model.value_at_risk(weights, level) for level in (0.6, 0.95, 0.99, 0.993)]
    assert 0 < losses[0] < losses[1] < losses[2] < losses[3]


@pytest.mark.parametrize("horizon", [1, 5, 21, 40])
def test_the_backtest_looks_at_no_later_row(horizon):
    X = market(400, 6)[0]
    changed = X.copy()
    changed[-1] *= 50
    before, after = (RiskForecaster(horizon).fit(rows).backtest_ for rows in (X, changed))
    for name, test in before.items():
        assert_allclose(after[name].returns[:-1], test.returns[:-1])
        assert_allclose(after[name].volatility, test.volatility, rtol=1e-3)
        assert_allclose(after[name].value_at_risk, test.value_at_risk, rtol=1e-3)
    assert_allclose(test.returns, X[test.rows].mean(axis=1))


def test_the_backtest_replays_the_forecast_that_would_have_been_made():
    series = list(market(300, 2)[0].T)
    test = VolatilityPaths.of(series, 21, 21).backtests(np.arange(300), 0.99)[1]
    earlier = VolatilityPaths.of([returns[:-42] for returns in series], 21, 21)
    assert test.volatility[-42] == pytest.approx(earlier.forecasts()[1], rel=1e-3)
    loss = earlier.forecasts()[1] * earlier.tail().multiple(0.99)
    assert test.value_at_risk[-22] == pytest.approx(loss, rel=1e-3)


def test_the_backtest_holds_nothing_before_it_is_listed():
    X, observed = market(300, 4)[0], np.ones((300, 4), bool)
    observed[:270, 0] = False
    assert_allclose(walk_forward(X, observed, 21), walk_forward(X[:, 1:], observed[:, 1:], 21))


def test_ragged_histories_and_cash():
    X, truth = market(400, 6, calm=True)
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(cash=0.0)
    frame.loc[:250, "a"] = frame.loc[350:, "b"] = frame.loc[7] = np.nan
    with pytest.warns(TrustWarning) as caught:
        model = RiskForecaster().fit(frame)
    said = " ".join(str(warning.message) for warning in caught)
    assert "no value for b" in said
    assert "equal weights: cash" in said
    assert model.volatility({"a": 1}) == pytest.approx(np.sqrt(truth[0, 0]), rel=0.2)
    assert model.volatility({"cash": 1}) < model.volatility({"a": 1}) / 30
    assert model.minimum_variance_weights_[-1] == 0
    json.dumps(model.summary({"a": 1}).to_dict(), allow_nan=False)


def test_weights_are_matched_by_name():
    model = RiskForecaster().fit(pd.DataFrame(market(150, 3)[0], columns=list("abc")))
    expected = model.volatility([3, 0, 1])
    for weights in ({"c": 1, "a": 3}, pd.Series([1, 1, 2], list("caa")), pd.Series([3, 0, 1])):
        assert model.volatility(weights) == pytest.approx(expected)
    for weights, message in [
        ({"d": 1}, "lack: d"),
        ([1, 2], "each of the 3"),
        ({"b": np.nan}, ": b"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.volatility(weights)
    with pytest.raises(ValueError, match=r"between 0\.5 and 1"):
        model.value_at_risk([1, 1, 1], 99)
    with pytest.warns(TrustWarning, match="once in 1,000"):
        model.value_at_risk([1, 1, 1], 0.999)


@pytest.mark.parametrize(
    ("change", "horizon", "message"),
    [
        (lambda X: 50 * np.cumprod(1 + X, axis=0), 21, "look like prices"),
        (lambda X: 1 + X, 21, "far from 0"),
        (lambda X: X[:40], 5, "too few bad days"),
        (lambda X: X, 200, "and not 200"),
        (lambda X: X * np.repeat([1, 20], [len(X) - 21, 21])[:, None], 21, "Past forecasts"),
    ],
)
def test_doubtful_input_gets_a_caution(change, horizon, message):
    with pytest.warns(TrustWarning) as caught:
        model = RiskForecaster(horizon).fit(change(market(300, 5, calm=True)[0]))
    assert any(message in str(warning.message) for warning in caught)
    assert message in " ".join(model.summary().cautions)


def test_the_pictures_show_the_backtest():
    model = RiskForecaster().fit(market(500, 4)[0])
    test, days = model.backtest_["equal_weights"], pd.date_range("2020", periods=500)
    forecast, realized = plot.volatility_backtest(model, "equal_weights", times=days).lines
    assert_array_equal(forecast.get_xdata(), days[test.rows])
    assert_allclose(realized.get_ydata()[-1], np.sqrt(np.mean(test.returns[-21:] ** 2)))
    breaches = plot.value_at_risk_backtest(model, "equal_weights").lines[-1]
    assert_array_equal(breaches.get_ydata(), test.returns[-test.returns > test.value_at_risk])


def test_a_frame_is_taken_in_the_order_of_its_dates_and_by_its_labels():
    returns = np.random.default_rng(0).normal(size=(300, 4)) * np.linspace(0.01, 0.03, 300)[:, None]
    frame = pd.DataFrame(returns, pd.bdate_range("2024-01-01", periods=300), [11, 12, 13, 14])
    for model in (NonlinearShrinkage(half_life=30), RiskForecaster()):
        expected = model.fit(returns).covariance_
        np.testing.assert_allclose(model.fit(frame[::-1]).covariance_, expected, atol=1e-10)
    assert model.volatility({13: 1}) == pytest.approx(expected[2, 2] ** 0.5)
