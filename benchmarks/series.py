"""The time series of the forecasting benchmarks, and the peers that are run on them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from reservoirpy.nodes import Reservoir, Ridge
from scipy import linalg, signal
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from statsmodels import datasets
from statsmodels.datasets import elec_equip
from statsmodels.tsa.ar_model import ar_select_order
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.statespace.sarimax import SARIMAX

from rmtlearn.datasets import make_mackey_glass, make_narma

N_LAGS, WARM_UP, N_UNITS = 50, 100, 500


@dataclass(frozen=True)
class Task:
    """Predict Y from X; the first `n_train` rows train. `ahead` is 0 if Y is not X's future."""

    name: str
    X: np.ndarray
    Y: np.ndarray
    n_train: int
    ahead: int = 0

    @classmethod
    def forecasting(cls, name, series, ahead, n_train, n_test=None):
        series = series.reshape(len(series), -1)
        series = (series - series[:n_train].mean(axis=0)) / series[:n_train].std(axis=0)
        rows = slice(n_test and n_train + n_test)
        label = f"{name}, {ahead}, {n_train}"
        return cls(label, series[:-ahead][rows], series[ahead:][rows], n_train, ahead)

    def error(self, predictions):
        """The mean squared error on the test rows over their variance."""
        truth = self.Y[self.n_train :]
        errors = np.mean((np.reshape(predictions, truth.shape) - truth) ** 2, axis=0)
        return float(np.mean(errors / truth.var(axis=0)))


def real_series(data):
    """The series of the data folder that are present, by name."""
    found = {}
    for name, file in [
        ("laser", "santafe_laser.csv"),
        ("sunspots", "sunspots_monthly.csv"),
        ("Melbourne", "melbourne_min_temp.csv"),
    ]:
        if path := data.path(file):
            found[name] = pd.read_csv(path).iloc[:, -1].to_numpy(float)
    if eeg := data.arrays("eeg_bonn"):
        found["EEG seizure"], found["EEG healthy"] = eeg["X"][[400, 0]].astype(float)
    if stocks := data.arrays("returns"):
        returns = stocks["X"].astype(float)
        found["volatility"] = np.log(np.abs(returns[:, :470]).reshape(-1, 5, 94).mean(axis=2))
        found["100 volatilities"] = np.log(np.abs(returns[:, :100]) + 0.002)
        found["market return"] = returns.mean(axis=1)
        found["market index"] = np.cumprod(1 + found["market return"])
    return found


def bundled_series():
    """Real series that come with statsmodels, by name."""
    macro = datasets.macrodata.load_pandas().data
    return {
        "CO₂": datasets.co2.load_pandas().data["co2"].interpolate().to_numpy(),
        "El Niño": datasets.elnino.load_pandas().data.iloc[:, 1:].to_numpy().ravel(),
        "equipment orders": elec_equip.load().data.to_numpy().ravel(),
        "US GDP": macro["realgdp"].to_numpy(),
        "US inflation": macro["infl"].to_numpy(),
        "Nile": datasets.nile.load_pandas().data["volume"].to_numpy(),
    }


def trending_series():
    """Short real series that trend or wander, each with the length of its season if it has one."""
    macro, bundled = datasets.macrodata.load_pandas().data, bundled_series()
    carbon = datasets.co2.load_pandas().data["co2"].interpolate().resample("MS").mean()
    return {name: (macro[name].to_numpy(), None) for name in macro.columns[2:]} | {
        "monthly CO₂": (carbon.to_numpy()[-200:], 12),
        "equipment orders": (bundled["equipment orders"], 12),
        "Nile": (bundled["Nile"], None),
    }


def driven_series(n_steps, seed):
    """Simulated series with their known inputs, then the true terms and orders, for SARIMAX."""
    rng, steps = np.random.default_rng(seed), np.arange(n_steps)
    white, *others = rng.standard_normal((23, n_steps))
    promotion, noise = 1.0 * (rng.random(n_steps) < 0.15), signal.lfilter([1], [1, -0.7], white)
    weather = signal.lfilter([0.44], [1, -0.9], others[0])
    week = 8 * np.sin(2 * np.pi * steps / 7) - 10 * np.roll(promotion, 1)
    arma, walk = {"order": (1, 0, 1)}, {"order": (0, 1, 0)}
    weekly = {"order": (1, 0, 0), "seasonal_order": (0, 1, 1, 7)}
    growth, many = 50 + steps / 5, np.c_[promotion, *others[2:]]
    slow, walks = signal.lfilter([5], [1, -0.8], weather), np.cumsum([white, others[1]], axis=1)
    return {
        "promotions": (100 + 30 * promotion + white, promotion, [promotion], arma),
        "with a dip after, and a week": (
            30 * promotion + week + noise,
            promotion,
            [promotion, np.roll(promotion, 1)],
            weekly,
        ),
        "on a random walk": (5 * promotion + walks[0], promotion, [promotion], walk),
        "growing with the level": (
            growth * (1 + 0.3 * promotion) + white,
            promotion,
            [growth, growth * promotion],
            arma,
        ),
        "among 20 useless inputs": (5 * promotion + noise, many, [promotion], arma),
        "a slow response": (slow + noise, weather, [slow], arma),
        "a U-shaped response": (8 * weather**2 + noise, weather, [weather**2], arma),
        "two unrelated walks": (walks[0], walks[1], [walks[1]], walk),
    }


def tasks(data):
    yield Task.forecasting("Mackey–Glass", make_mackey_glass(4020), 20, 2000)
    X, y = make_narma(4000, random_state=0)
    yield Task("NARMA10, 0, 2000", (X - X[:2000].mean()) / X[:2000].std(), y[:, None], 2000)
    series = real_series(data)
    for name, *sizes in [
        ("laser", 1, 5000),
        ("laser", 1, 1000, 4000),
        ("laser", 10, 5000),
        ("sunspots", 1, 2000),
        ("sunspots", 12, 2000),
        ("Melbourne", 1, 2555),
        ("EEG seizure", 1, 2800),
        ("volatility", 1, 1000),
    ]:
        if name in series:
            yield Task.forecasting(name, series[name], *sizes)


def lags_of(X, n_lags=N_LAGS):
    padded = np.pad(X, [(n_lags - 1, 0), (0, 0)], mode="edge")
    return sliding_window_view(padded, n_lags, axis=0).reshape(len(X), -1)


def ridge_on_lags(task, n_lags=N_LAGS):
    lags, train = lags_of(task.X, n_lags), slice(n_lags - 1, task.n_train)
    model = RidgeCV(np.logspace(-8, 4, 25)).fit(lags[train], task.Y[train])
    return model.predict(lags[task.n_train :])


def boosting_on_lags(task):
    """The lags and the learning rate are chosen on the last fifth of the training rows."""

    def predictions(n_lags, rate, stop):
        lags, train = lags_of(task.X, n_lags), slice(n_lags - 1, stop)
        model = HistGradientBoostingRegressor(learning_rate=rate, random_state=0)
        columns = [model.fit(lags[train], y).predict(lags[stop:]) for y in task.Y[train].T]
        return np.column_stack(columns)

    def validation_error(settings):
        truth = task.Y[split : task.n_train]
        return np.mean((predictions(*settings, split)[: len(truth)] - truth) ** 2)

    split = task.n_train * 4 // 5
    return predictions(*min(product([10, N_LAGS], [0.04, 0.1]), key=validation_error), task.n_train)


def autoregression(task):
    """statsmodels' autoregression with the order of least AIC, fed its own forecasts."""
    model = ar_select_order(task.X[: task.n_train, 0], N_LAGS, ic="aic").model
    constant, *coefficients = model.fit().params
    lags = lags_of(task.X, len(coefficients))[task.n_train :]
    for _ in range(task.ahead):
        lags = np.column_stack([lags[:, 1:], constant + lags[:, ::-1] @ coefficients])
    return lags[:, -1]


def smoothing(values, horizon, season):
    """The forecast of exponential smoothing with a damped trend, and its 90% bounds."""
    seasonal = {"seasonal": "add", "seasonal_periods": season} if season else {}
    fitted = ETSModel(pd.Series(values), trend="add", damped_trend=True, **seasonal).fit(disp=False)
    ahead = fitted.get_prediction(len(values), len(values) + horizon - 1).summary_frame(alpha=0.1)
    return ahead[["mean", "pi_lower", "pi_upper"]].to_numpy().T


def regression_with_arma_errors(values, terms, origins, horizon, orders):
    """SARIMAX, fitted up to the first origin: forecasts and 90% bounds from each origin."""
    is_stationary = orders == {"order": (1, 0, 1)}
    inputs, split = np.column_stack(terms + [np.ones(len(values))] * is_stationary), origins[0]
    fitted = SARIMAX(values[:split], inputs[:split], **orders).fit(disp=False, maxiter=500)
    whole = fitted.apply(values, inputs)
    ahead = [whole.get_prediction(t, t + horizon - 1, dynamic=True) for t in origins]
    return np.stack([[each.predicted_mean, *each.conf_int(alpha=0.1).T] for each in ahead], axis=1)


def reservoir_search(task, seed, n_trials=30):
    """The best of random reservoirs and 13 ridges on the last fifth of the training rows."""
    rng, split, trials = np.random.default_rng(seed), task.n_train * 4 // 5, []
    for _ in range(n_trials):
        reservoir = Reservoir(
            N_UNITS,
            sr=rng.uniform(0.3, 1.3),
            lr=min(1.0, 0.1 * 20 ** rng.random()),
            input_scaling=0.03 * 100 ** rng.random(),
            bias=rng.uniform(-1, 1, N_UNITS) * rng.random(),
            input_connectivity=1.0,
            rc_connectivity=0.02,
            seed=int(rng.integers(2**31)),
        )
        states = reservoir.run(task.X[: task.n_train])
        fitted = _ridge_path(states[WARM_UP:split], task.Y[WARM_UP:split], states[split:])
        error, ridge = min((np.mean((p - task.Y[split : task.n_train]) ** 2), r) for r, p in fitted)
        trials.append((error, ridge, reservoir))
    _, ridge, reservoir = min(trials, key=lambda trial: trial[0])
    reservoir.reset()
    states, train = reservoir.run(task.X), slice(WARM_UP, task.n_train)
    return Ridge(ridge=ridge).fit(states[train], task.Y[train]).run(states[task.n_train :])


def _ridge_path(states, targets, new_states):
    """All ridges from one decomposition, so that the search is not slower than it need be."""
    center, offset = states.mean(axis=0), targets.mean(axis=0)
    states = states - center
    values, vectors = linalg.eigh(states.T @ states, driver="evd")
    cross = vectors.T @ (states.T @ (targets - offset))
    for ridge in np.logspace(-9, 3, 13):
        yield (
            ridge,
            offset + (new_states - center) @ (vectors @ (cross / (values + ridge)[:, None])),
        )
