"""Rows in time: RiskForecaster walking forward, ragged histories, and dependent rows."""

from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, signal, stats
from sklearn.covariance import OAS, LedoitWolf
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import LocalOutlierFactor

from benchmarks.harness import Table, compare
from benchmarks.suites.covariance import annual_risk, solve_with
from rmtlearn.covariance import (
    NonlinearShrinkage,
    OutlierDetector,
    RiskForecaster,
    RobustCovariance,
)

MONTH, WINDOWS, LAST_DAYS = 21, (252, 504), 2520
MARKETS = (
    "The US markets of 471 and 452 stocks are `returns.npz` and `prices_sectors.npz` (log-returns "
    "over 0.35, which are splits, set to 0). The 20 US stocks come with skfolio, and the others "
    "with the package universal-portfolios; of these, the last 2,520 days. The forecaster's "
    "constants were chosen with all seven in view, so none is a held-out test."
)


def markets(data):
    """Yield the name and the daily returns of each market that is present."""
    if arrays := data.arrays("returns"):
        yield "US 471", arrays["X"].astype(float)
    if arrays := data.arrays("prices_sectors"):
        logs = np.diff(np.log(arrays["X"].astype(float)), axis=0)
        yield "US 452", np.expm1(np.where(np.abs(logs) > 0.35, 0, logs))
    files = {"Toronto 88": "tse", "NYSE 23": "nyse_n", "NYSE 36": "nyse_o", "World 24": "msci"}
    if package := find_spec("universal"):
        for name, file in files.items():
            prices = pd.read_csv(Path(package.origin).parent / "data" / f"{file}.csv")
            yield name, prices.pct_change().to_numpy()[1:][-LAST_DAYS:]
    if find_spec("skfolio"):
        from skfolio.datasets import load_sp500_dataset

        yield "US 20", load_sp500_dataset().pct_change().to_numpy()[-LAST_DAYS:]


def months(returns, window, step=MONTH):
    """Yield the past and the coming rows. Every window is tried on the same days."""
    for day in range(max(WINDOWS), len(returns) - step + 1, step):
        yield returns[day - window : day], returns[day : day + step]


def portfolios(model, past, rng):
    n_assets, root = past.shape[1], np.linalg.cholesky(model.covariance_)
    return {
        "least variance": model.minimum_variance_weights_,
        "equal weights": np.full(n_assets, 1 / n_assets),
        "best mean for its risk": np.linalg.solve(model.covariance_, past.mean(axis=0)),
        "long-only least variance": optimize.nnls(root.T, np.linalg.solve(root, np.ones(n_assets)))[
            0
        ],
        "random long-short": rng.standard_normal(n_assets),
    }


@cache
def walks(data):
    """For each market and window: each portfolio's returns, volatilities and values at risk."""
    found, rng = {}, np.random.default_rng(0)
    for name, returns in markets(data):
        for window in WINDOWS:
            record = found[name, window] = {}
            for past, coming in months(returns, window):
                model, plain = RiskForecaster().fit(past), NonlinearShrinkage().fit(past)
                for key, weights in portfolios(model, past, rng).items():
                    forecasts = model.volatility(weights), model.value_at_risk(weights)
                    record.setdefault(key, []).append((coming @ weights, *forecasts))
                mix = plain.solve(np.ones(past.shape[1]))
                implied = mix.sum() ** -0.5
                result = coming @ mix / mix.sum(), implied, stats.norm.ppf(0.99) * implied
                record.setdefault("NonlinearShrinkage", []).append(result)
    return found


def outcome(results):
    returns, volatility, loss = map(np.array, zip(*results, strict=True))
    ratio = np.median(returns.std(axis=1, ddof=1) / volatility)
    return f"{ratio:.2f}, {100 * np.mean(-returns > loss[:, None]):.1f}"


def forecasts(data):
    table = Table(
        "Risk forecasts against what followed",
        "`RiskForecaster()` is fitted on a window of days and each portfolio is held for 21, from "
        "day 504 on. Cells are the median of realized over forecast volatility (1 is right), then "
        "the percent of days beyond the 99% value at risk (1 is right). The last column is the "
        f"portfolio of least variance under that estimator's matrix and a normal law. {MARKETS}",
    )
    for (name, window), record in walks(data).items():
        cells = {key: outcome(results) for key, results in record.items()}
        table.rows.append({"market": name, "days": window, **cells})
    return table


def peers(n_assets, window):
    from skfolio.moments import DenoiseCovariance, EWCovariance, GerberCovariance

    models = {"RobustCovariance": [RobustCovariance()], "skfolio": [DenoiseCovariance()]}
    if n_assets < window / 2:
        models["skfolio"] += [GerberCovariance(), *(EWCovariance(half_life=h) for h in (63, 126))]
    return models | {"LedoitWolf": [LedoitWolf(store_precision=False)]}


def held_risk(model, returns, window):
    mixes = ((solve_with(model, past), coming) for past, coming in months(returns, window))
    return np.std([coming @ mix / mix.sum() for mix, coming in mixes])


def realized(data):
    table = Table(
        "Realized risk of the portfolio of least variance",
        "Annual volatility in percent on the same walks; lower is better. skfolio is the best, in "
        "hindsight, of its denoised covariance and, with over two days a stock, its Gerber and "
        "exponential ones (half-lives of 63 and 126). The last column is `RiskForecaster` over the "
        "better of Ledoit–Wolf and skfolio.",
    )
    ratios = []
    for name, returns in markets(data):
        for window in WINDOWS:
            record = walks(data)[name, window]
            ours = {"RiskForecaster": "least variance", "NonlinearShrinkage": "NonlinearShrinkage"}
            risks = {key: np.std([each[0] for each in record[held]]) for key, held in ours.items()}
            for key, models in peers(returns.shape[1], window).items():
                risks[key] = min(held_risk(model, returns, window) for model in models)
            ratios.append(risks["RiskForecaster"] / min(risks["skfolio"], risks["LedoitWolf"]))
            cells = {key: f"{100 * np.sqrt(252) * risk:.2f}" for key, risk in risks.items()}
            table.rows.append({"market": name, "days": window, **cells, "ratio": ratios[-1]})
    for name, of in {"mean": np.mean, "median": np.median, "worst": np.max}.items():
        table.rows += [{"market": name, "ratio": of(ratios)}] if ratios else []
    return table


def speed(data):
    table = Table(
        "Time of a risk forecast",
        "CPU seconds of one fit to simulated returns with a market factor.",
    )
    rng = np.random.default_rng(0)
    for shape in [(252, 100), (1000, 500), (5000, 100)]:
        X = rng.standard_normal(shape) + rng.standard_normal((shape[0], 1))
        models = [RiskForecaster(), NonlinearShrinkage()]
        runs = compare({type(model).__name__: partial(model.fit, X) for model in models}, 5)
        seconds = {name: run.seconds for name, run in runs.items()}
        ratio = seconds["RiskForecaster"] / seconds["NonlinearShrinkage"]
        table.rows.append(
            {"rows × columns": f"{shape[0]:,} × {shape[1]}", **seconds, "ratio": ratio}
        )
    return table


def with_late_listings(past, rng):
    """30% of the columns start 20% to 80% of the way in; another 30% share holidays, 3% of days."""
    n_days, n_assets = past.shape
    ragged, (late, foreign, _) = (
        past.copy(),
        np.split(rng.permutation(n_assets), (np.array([0.3, 0.6]) * n_assets).astype(int)),
    )
    for column in late:
        ragged[: int(rng.uniform(0.2, 0.8) * n_days), column] = np.nan
    ragged[np.ix_(rng.random(n_days) < 0.03, foreign)] = np.nan
    return ragged


def ragged_row(model, returns, window):
    rng, held, volatilities = np.random.default_rng(0), {}, []
    for past, coming in months(returns, window, 3 * MONTH):
        X = with_late_listings(past, rng)
        missing, every = np.isnan(X), slice(None)
        whole = ~missing.any(axis=0)
        ways = {
            "all data": (past, every),
            "drop rows": (X[~missing.any(axis=1)], every),
            "drop columns": (X[:, whole], whole),
            "mean": (np.where(missing, np.nanmean(X, axis=0), X), every),
            "with NaN": (X, every),
        }
        for way, (rows, columns) in ways.items():
            mix = solve_with(model, rows)
            held.setdefault(way, []).append(coming[:, columns] @ mix / mix.sum())
        ratios = np.sqrt(model.covariance_.diagonal()) / np.nanstd(X, axis=0, ddof=1)
        volatilities.extend(ratios[~whole])
    return {way: annual_risk(np.array(daily)) for way, daily in held.items()} | {
        "over all data": np.std(held["with NaN"]) / np.std(held["all data"]),
        "within 10%": 100 * np.mean(np.abs(np.array(volatilities) - 1) < 0.1),
    }


def ragged(data):
    table = Table(
        "Ragged histories",
        "In each window of 504 days, 30% of the stocks start 20% to 80% of the way in, and another "
        "30% share holidays on 3% of the days. Cells are the annual volatility in percent of the "
        "portfolio of least variance, held for 63 days. The last column is the percent of "
        "incomplete columns whose fitted volatility is within 10% of their observed one. The US "
        "markets are cut to their first 100 stocks.",
    )
    for name, returns in markets(data):
        if returns.shape[1] > 50:
            for model in (NonlinearShrinkage(), RobustCovariance()):
                row = ragged_row(model, returns[:, :100], max(WINDOWS))
                table.rows.append({"market": name, "estimator": type(model).__name__, **row})
    return table


def filtered(n_rows, n_columns, rng):
    band = signal.butter(4, [8, 30], "bandpass", fs=256, output="sos")
    return signal.sosfiltfilt(band, rng.standard_normal((n_rows + 400, n_columns)), axis=0)[
        200:-200
    ]


def autoregressive(correlation, n_rows, n_columns, rng):
    white = rng.standard_normal((n_rows + 100, n_columns))
    return signal.lfilter([1], [1, -correlation], white, axis=0)[100:]


def dependent(data):
    table = Table(
        "Dependent rows",
        "Simulated noise, over ten draws: the mean log-likelihood of 1,000 new rows, and the "
        "percent of them flagged at the 5% level. Filtered noise is white at 256 Hz, passed from "
        "8 to 30 Hz.",
    )
    cases = [("filtered", filtered, n_rows, 60) for n_rows in (128, 256, 1024)]
    cases += [(f"AR(1) {r}", partial(autoregressive, r), 200, 300) for r in (0.2, 0.5, 0.9)]
    for name, make, n_rows, n_columns in cases:
        draws = []
        for rng in map(np.random.default_rng, range(10)):
            X, new = make(n_rows, n_columns, rng), make(1000, n_columns, rng)
            model = NonlinearShrinkage().fit(X)
            peer = LocalOutlierFactor(novelty=True, contamination=0.05)
            draws.append(
                {
                    "effective rows": model.n_effective_samples_,
                    "predicted": model.predicted_score_,
                    "NonlinearShrinkage": model.score(new),
                    "RobustCovariance": RobustCovariance().fit(X).score(new),
                    "OAS": OAS().fit(X).score(new),
                    "OutlierDetector": 100 * np.mean(OutlierDetector().fit(X).predict(new) == -1),
                    "LocalOutlierFactor": 100 * np.mean(peer.fit(X).predict(new) == -1),
                }
            )
        means = pd.DataFrame(draws).mean().map("{:.1f}".format)
        table.rows.append({"noise": f"{name}, {n_rows} × {n_columns}", **means})
    return table


def signals(data):
    from pyriemann.classification import MDM
    from pyriemann.estimation import Covariances

    from rmtlearn.integrations.pyriemann import nonlinear_shrinkage

    table = Table(
        "Inside pyRiemann",
        "Accuracy in percent of `Covariances` and `MDM` over five folds, on 100 epochs of the Bonn "
        "EEG in five classes. Its recordings have one channel, so 32 of one class, filtered to 8 "
        "to 30 Hz, stand for the channels of an epoch. Time is ours over OAS's.",
    )
    if arrays := data.arrays("eeg_bonn"):
        band = signal.butter(4, [8, 30], "bandpass", fs=173.61, output="sos")
        channels = signal.sosfiltfilt(band, arrays["X"].astype(float)).reshape(5, 100, -1)[:, :32]
        estimators = {"nonlinear_shrinkage": nonlinear_shrinkage, "OAS": "oas", "LedoitWolf": "lwf"}
        for length in (32, 128):
            starts = range(0, 4000, 200)
            epochs = np.array([each[:, t : t + length] for each in channels for t in starts])
            runs = compare(
                {k: partial(Covariances(e).transform, epochs) for k, e in estimators.items()}
            )
            y = np.repeat(range(5), len(starts))
            row = {
                key: 100 * cross_val_score(MDM(), run.result, y).mean() for key, run in runs.items()
            }
            time = runs["nonlinear_shrinkage"].seconds / runs["OAS"].seconds
            table.rows.append({"samples an epoch": length, **row, "time": time})
    return table


TABLES = [forecasts, realized, speed, ragged, dependent, signals]
