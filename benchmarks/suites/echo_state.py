"""Echo-state regression and forecasting, beside autoregression, boosting and reservoirpy."""

from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks import series
from benchmarks.harness import Table, compare, geometric_mean, measure
from rmtlearn.datasets import make_mackey_glass
from rmtlearn.neural_network import EchoStateForecaster, EchoStateRegressor

SEEDS = (0, 1, 2)
HORIZONS = {
    "laser": 10,
    "sunspots": 12,
    "Melbourne": 7,
    "CO₂": 26,
    "El Niño": 12,
    "equipment orders": 12,
    "US GDP": 4,
    "US inflation": 1,
    "Nile": 1,
    "market return": 1,
}
STATISTICS = {"geometric mean": geometric_mean, "median": np.median, "worst": max}
SIMULATED = ("Mackey–Glass", "NARMA")
TASKS = "A task is a series, the steps ahead, and the training rows; the later rows test."


def _echo_state(task, seed):
    model = EchoStateRegressor(random_state=seed)
    model.fit(task.X[: task.n_train], task.Y[: task.n_train])
    return model, model.predict(task.X[task.n_train :])


def _warm_up():
    EchoStateForecaster(n_units=10).fit(make_mackey_glass(200))


@cache
def _reservoir_runs(data):
    """For each task, a round of ours and of the search for each seed."""
    _warm_up()
    methods = {"ours": _echo_state, "search": series.reservoir_search}
    return [
        (task, [compare({k: partial(m, task, seed) for k, m in methods.items()}) for seed in SEEDS])
        for task in series.tasks(data)
    ]


def _our_error(task, rounds):
    return np.median([task.error(runs["ours"].result[1]) for runs in rounds])


def _in_groups(rows, ratios):
    """The real tasks, then the simulated ones, each followed by statistics of its `ratios`."""
    for kind, is_simulated in [("real", False), ("simulated", True)]:
        group = [row for row in rows if row["task"].startswith(SIMULATED) == is_simulated]
        yield from group
        for name, statistic in STATISTICS.items() if group else ():
            figures = {key: statistic([row[key] for row in group]) for key in ratios}
            yield {"task": f"**{kind}: {name}**", **figures}


def accuracy(data):
    rows = []
    for task, rounds in _reservoir_runs(data):
        one_series = task.ahead and task.X.shape[1] == 1
        peers = {
            "last value": task.error(task.X[task.n_train :]) if task.ahead else None,
            "AR": task.error(series.autoregression(task)) if one_series else None,
            "ridge": task.error(series.ridge_on_lags(task)),
            "boosting": task.error(series.boosting_on_lags(task)),
            "reservoirpy": np.median([task.error(runs["search"].result) for runs in rounds]),
        }
        ours, best = _our_error(task, rounds), min(filter(None, peers.values()))
        rows.append({"task": task.name, **peers, "ours": ours, "ours / best peer": ours / best})
    return Table(
        "Predicting a sequence",
        f"Test error of `EchoStateRegressor`, at its defaults, over the variance of the target. "
        f"{TASKS} All series are standardized. AR is statsmodels' with the order chosen by AIC. "
        "`RidgeCV` sees 50 lags. `HistGradientBoostingRegressor` sees 10 or 50, with two learning "
        "rates, and reservoirpy is the best of 30 reservoirs of 500 units and 13 ridges; both are "
        "chosen on the last fifth of the training rows. Reservoirs: median of 3 seeds. The best "
        "peer is picked for each task after the fact.",
        list(_in_groups(rows, ["ours / best peer"])),
    )


def search(data):
    rows = []
    for task, rounds in _reservoir_runs(data):
        row = {"task": task.name}
        row["CPU seconds"] = np.median([runs["ours"].seconds for runs in rounds])
        row["time ratio"] = np.median([r["ours"].seconds / r["search"].seconds for r in rounds])
        row["MB"] = np.median([runs["ours"].megabytes for runs in rounds])
        row["search MB"] = np.median([runs["search"].megabytes for runs in rounds])
        rows.append(row)
    return Table(
        "The cost of one fit against a reservoir search",
        "`EchoStateRegressor` beside the search over 30 reservoirpy reservoirs, to fit and "
        f"predict. {TASKS} Medians of 3 seeds.",
        list(_in_groups(rows, ["time ratio"])),
    )


def calibration(data):
    table = Table(
        "Predicted errors and intervals of the regressor",
        f"`predicted_error_` over the test error, and the share of test values within the 90% "
        f"intervals. {TASKS} Medians of 3 seeds.",
    )
    for task, rounds in _reservoir_runs(data):
        truth, figures = task.Y[task.n_train :], []
        for model, predictions in (runs["ours"].result for runs in rounds):
            lower, upper = model.predict_interval(task.X[task.n_train :])
            ratio = model.predicted_error_ / np.mean((predictions - truth) ** 2)
            figures.append([ratio, np.mean((lower <= truth) & (truth <= upper))])
        ratio, coverage = np.median(figures, axis=0)
        table.rows.append({"task": task.name, "predicted / actual": ratio, "coverage": coverage})
    return table


def _forecast_row(name, values, horizon):
    values, n_train = values.reshape(len(values), -1), len(values) * 7 // 10
    values = (values - values[:n_train].mean(axis=0)) / values[:n_train].std(axis=0)
    futures = sliding_window_view(values[1:], horizon, axis=0).transpose(0, 2, 1)
    truth = futures[n_train - 1 :]
    # The ridge trains on outcomes within the first 70%, and is scored from there on.
    task = series.Task(
        name, values[:-horizon], futures.reshape(len(futures), -1), n_train - horizon
    )
    ridge = series.ridge_on_lags(task, min(series.N_LAGS, n_train // 5))[horizon - 1 :]
    run = measure(lambda: EchoStateForecaster(horizon, random_state=0).fit(values[:n_train]))
    ours, lower, upper = (each[: len(truth)] for each in run.result.backtest(values[n_train:], 0.9))
    error = np.mean((ours - truth) ** 2)
    return {
        "series": name,
        "rows": n_train,
        "horizon": horizon,
        "error / ridge": error / np.mean((ridge.reshape(truth.shape) - truth) ** 2),
        "error / last value": error / np.mean((values[n_train - 1 : -horizon, None] - truth) ** 2),
        "predicted / actual": run.result.predicted_error_ / error,
        "coverage": np.mean((lower <= truth) & (truth <= upper)),
        "CPU seconds": run.seconds,
    }


def forecasts(data):
    _warm_up()
    found = series.real_series(data) | series.bundled_series()
    return Table(
        "Forecasting real series",
        "`EchoStateForecaster` is fitted on the first 70% of each series and backtested on the "
        "rest. Its squared error over all steps ahead is divided by that of `RidgeCV` on 50 lags "
        "(at most a fifth of the rows), and by that of the last value. Coverage is that of the 90% "
        "intervals. The last six series come with statsmodels.",
        [_forecast_row(name, values, HORIZONS.get(name, 5)) for name, values in found.items()],
    )


def growth(data):
    _warm_up()
    table = Table(
        "Growth of the echo-state estimators",
        "One fit on noisy Mackey–Glass series. The regressor predicts the first series 10 steps "
        "ahead, and the forecaster all series at each of the next 10 steps.",
    )
    source, rng = make_mackey_glass(61_000), np.random.default_rng(0)
    for n_rows, n_series in [(2000, 1), (20_000, 1), (60_000, 1), (2000, 10), (2000, 100)]:
        X = np.column_stack([source[97 * j :][: n_rows + 10] for j in range(n_series)])
        X = rng.normal(X, 0.01)
        row = {"rows": f"{n_rows:,}", "series": n_series}
        runs = compare(
            {
                "regressor": partial(EchoStateRegressor(random_state=0).fit, X[:-10], X[10:, 0]),
                "forecaster": partial(EchoStateForecaster(10, random_state=0).fit, X[:-10]),
            }
        )
        for name, run in runs.items():
            row |= {f"{name} seconds": run.seconds, f"{name} MB": run.megabytes}
        table.rows.append(row)
    return table


def _beside(peer, ours, theirs, truth):
    """Compare two stacks of forecasts and bounds, each (3, n_origins, horizon)."""
    row = {}
    for name, (forecast, lower, upper) in {"": ours, f"{peer} ": theirs}.items():
        row[f"{name}error"] = np.sqrt(np.mean((forecast - truth) ** 2))
        row[f"{name}coverage"] = np.mean((lower <= truth) & (truth <= upper))
    return row | {"error ratio": row["error"] / row[f"{peer} error"]}


def trends(data):
    table = Table(
        "Trending series beside exponential smoothing",
        "Both are refitted at 11 origins, 4 steps apart, and forecast 8 steps; the last forecast "
        "ends with the series. ETS is statsmodels' `ETSModel` with a damped additive trend, and a "
        "season for the two monthly series. Errors are root mean squares, and coverage is that of "
        "the 90% intervals. The series come with statsmodels: its quarterly US `macrodata`, then "
        "three others. All were in view while the trend part and the intervals were designed.",
    )
    for name, (values, season) in series.trending_series().items():
        origins = len(values) - 4 * np.arange(2, 13)
        fits = (EchoStateForecaster(8, random_state=0).fit(values[:t]) for t in origins)
        ours = np.stack([model.forecast(0.9) for model in fits], axis=1)
        theirs = np.stack([series.smoothing(values[:t], 8, season) for t in origins], axis=1)
        truth = sliding_window_view(values, 8)[origins]
        table.rows.append({"series": name, **_beside("ETS", ours, theirs, truth)})
    ratios = [row["error ratio"] for row in table.rows]
    table.rows += [{"series": f"**{k}**", "error ratio": f(ratios)} for k, f in STATISTICS.items()]
    return table


def known_inputs(data):
    table = Table(
        "Forecasts with known inputs, on simulated series",
        "Each row is one draw, with its own seed. Each model is fitted on 400 steps, and forecasts "
        "7 steps from each of the next 50 weeks. "
        "SARIMAX is statsmodels', told the true form of each effect and the true season or "
        "difference, so it is about the best possible. Errors are root mean squares, and "
        "coverage is that of the 90% intervals. The column “without” is our error when the inputs "
        "are not given.",
    )
    origins = np.arange(400, 750, 7)
    for seed, name in enumerate(series.driven_series(750, 0)):
        values, known, terms, orders = series.driven_series(750, seed)[name]
        past, later, truth = values[:400], values[400:], sliding_window_view(values, 7)[origins]
        model = EchoStateForecaster(7, random_state=0).fit(past, exogenous=known[:400])
        ours = np.array(model.backtest(later, 0.9, exogenous=known[400:]))[:, ::7]
        theirs = series.regression_with_arma_errors(values, terms, origins, 7, orders)
        without = np.sqrt(np.mean((model.fit(past).backtest(later)[::7] - truth) ** 2))
        row = _beside("SARIMAX", ours, theirs, truth)
        table.rows.append({"series": name, "without": without, **row})
    return table


TABLES = [accuracy, search, calibration, forecasts, trends, known_inputs, growth]
