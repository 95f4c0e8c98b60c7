import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from rmtlearn import TrustWarning
from rmtlearn.neural_network import EchoStateForecaster
from rmtlearn.neural_network._echo_state.effects import _whitener

RNG = np.random.default_rng(0)
WHITE, OTHER = RNG.standard_normal((2, 800))
PROMOTION = 1.0 * (RNG.random(800) < 0.15)


def fitted(series, known, horizon=3, activation="linear"):
    model = EchoStateForecaster(horizon, activation=activation, n_units=30, random_state=0)
    return model.fit(series[:400], exogenous=known[:400])


@pytest.fixture(scope="module")
def shop():
    """Promotions add 30 and take 10 from the next day; each unit of price costs 2."""
    known = pd.DataFrame({"promotion": PROMOTION, "price": 10 + OTHER})
    effect = 30 * PROMOTION - 10 * np.roll(PROMOTION, 1) - 2 * known.price.to_numpy()
    sales = 100 + effect + lfilter([1], [1, -0.7], WHITE)
    return fitted(sales, known), sales[400:], known[400:]


def test_only_the_noise_is_left_and_the_predicted_error_and_intervals_hold(shop):
    model, sales, known = shop
    scores, least = model.backtest_scores(sales, exogenous=known), np.cumsum(0.49 ** np.arange(3))
    assert_allclose(scores.model[:, 0], least, rtol=0.2)
    assert model.predicted_error_ == pytest.approx(least.mean(), rel=0.2)
    assert model.predicted_relative_error_ == pytest.approx(least.mean() / sales.var(), rel=0.3)
    assert scores.coverage.mean() == pytest.approx(0.9, abs=0.04)
    assert_allclose(model.exogenous_effects_[:, 0], [20, -2], atol=1)
    assert model.exogenous_p_value_ < 0.001
    assert "known inputs help" in str(model.summary())


def test_updating_then_forecasting_is_the_backtest_whatever_the_order_of_columns(shop):
    model, sales, known = shop
    backtest = np.array(model.backtest(sales[:60], 0.9, exogenous=known[:60]))
    model = copy.deepcopy(model).update(sales[:50], exogenous=known[:50])
    swapped = known[50:53][["price", "promotion"]]
    assert_allclose(model.forecast(0.9, exogenous=swapped), backtest[:, 50], atol=1e-8)
    assert (np.isnan(backtest[0, -2:]) == [[0, 0, 1], [0, 1, 1]]).all()


def test_an_input_does_not_act_before_its_step(shop):
    model, _, known = shop
    quiet, late = (known[:3].assign(promotion=[0, 0, last]) for last in (0, 1))
    change = model.forecast(exogenous=late) - model.forecast(exogenous=quiet)
    assert_allclose(change[:2], 0, atol=1e-9)
    assert change[2] == pytest.approx(30, abs=0.5)


def test_an_effect_may_bend():
    series = 8 * np.abs(OTHER) + WHITE
    scores = fitted(series, OTHER, 1, "auto").backtest_scores(series[400:], exogenous=OTHER[400:])
    assert scores.model[0, 0] < 1.3


def test_each_series_has_its_own_effect():
    table = np.column_stack([5 * PROMOTION + WHITE.cumsum(), OTHER, np.full(800, 7)])
    model = fitted(table, PROMOTION)
    assert_allclose(model.exogenous_effects_, [[5, 0, 0]], atol=0.7)
    forecast = model.forecast(exogenous=[0, 1, 0])
    assert_allclose(forecast[1] - forecast[0], [5, 0, 0], atol=0.5)


def test_unrelated_random_walks_do_not_explain_each_other():
    walks = np.random.default_rng(0).standard_normal((20, 2, 150)).cumsum(axis=2)
    models = [fitted(series, known, 1) for series, known in walks]
    assert sum(model.exogenous_p_value_ < 0.05 for model in models) <= 1
    assert np.median([abs(model.exogenous_effects_.item()) for model in models]) < 0.1


def test_many_useless_inputs_do_not_flatter_the_predicted_error():
    known = np.random.default_rng(1).standard_normal((800, 60))
    series = known.sum(axis=1) / 4 + WHITE
    model = fitted(series[200:], known[200:], 1)
    actual = model.backtest_scores(series[600:], exogenous=known[600:]).model.item()
    assert model.predicted_error_ == pytest.approx(actual, rel=0.2)


def test_the_whitener_inverts_an_autoregression():
    series = lfilter([1], [1, -1.2, 0.5], np.random.default_rng(0).standard_normal(5000))
    assert_allclose(_whitener(series, 2), [1, -1.2, 0.5], atol=0.03)


def test_an_input_far_from_all_experience_brings_a_caution(shop):
    model, _, known = shop
    with pytest.warns(TrustWarning, match="'price' is 1,000"):
        model.forecast(exogenous=known[:3].assign(price=1000))
    with pytest.warns(TrustWarning, match="far from its values"):
        fitted(WHITE, np.zeros(800)).forecast(exogenous=[0, 1, 0])


def test_misuse_is_named(shop):
    model, sales, known = shop
    plain = copy.deepcopy(model).fit(sales)
    assert not hasattr(plain, "exogenous_p_value_")
    for call, message in [
        (lambda: model.forecast(), "pass exogenous, with 3 rows"),
        (lambda: model.forecast(exogenous=known[:2]), "3 rows; got 2"),
        (lambda: model.forecast(exogenous=known[:3][["price"]]), "lacks the column 'promotion'"),
        (lambda: model.forecast(exogenous=[1, 2, 3]), "had 2 columns; got 1"),
        (lambda: model.update(sales, exogenous=known * np.nan), "exogenous contains NaN"),
        (lambda: plain.forecast(exogenous=known[:3]), "fitted without it"),
        (lambda: plain.fit(sales, exogenous=known[1:]), "400 rows; got 399"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
