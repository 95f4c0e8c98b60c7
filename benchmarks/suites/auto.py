"""AutoClassifier and AutoRegressor beside tuned peers: accuracy, speed and honesty."""

from functools import cache, partial
from itertools import islice

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_breast_cancer, load_diabetes, make_friedman1
from sklearn.model_selection import train_test_split

from benchmarks.harness import Table, compare, geometric_mean
from benchmarks.suites.svm import GENES, accuracy_tasks, split
from benchmarks.table_peers import best_of_six, folds, is_classes, other_peers
from rmtlearn.ensemble import AutoClassifier, AutoRegressor
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor

MAX_ROWS, MAX_TEST_ROWS, MANY_TEST_ROWS = 400, 1000, 100
SERIES = {"santafe_laser": 30, "sunspots_monthly": 100, "melbourne_min_temp": 100}


def auto(X, y, groups=None, **settings):
    kind = AutoClassifier if is_classes(y) else AutoRegressor
    return kind(random_state=0, **settings).fit(X, y, groups)


def lssvm(X, y, groups=None, **settings):
    kind = LSSVMClassifier if is_classes(y) else LSSVMRegressor
    return kind(random_state=0, **settings).fit(X, y, groups)


def tables(data):
    """Yield (name, X, y). Classes are integers, and a target of numbers is float."""
    paths = sorted(data.folder.glob("tables/*.csv.gz")) if data.folder else []
    for path in paths:
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        y = X.pop("target").to_numpy()
        y = np.unique_inverse(y)[1] if y.dtype == object else y.astype(float)
        yield path.name.removesuffix(".csv.gz"), X, y
    if not paths:
        for load in (load_breast_cancer, load_diabetes):
            X, y = load(return_X_y=True, as_frame=True)
            yield load.__name__.removeprefix("load_"), X, y.to_numpy()


def row_losses(y, predicted):
    return (predicted != y).astype(float) if is_classes(y) else (predicted - y) ** 2


def three_folds(X, y):
    for seed, (train, test) in enumerate(folds(y, 3)):
        rng = np.random.default_rng(seed)
        train, test = rng.permutation(train)[:MAX_ROWS], rng.permutation(test)[:MAX_TEST_ROWS]
        yield X.iloc[train], y[train], X.iloc[test], y[test]


def contest(data, methods, n_folds=3):
    """For each table: its size, each method's loss on every test row, and its mean CPU time."""
    results = {}
    for name, X, y in tables(data):
        losses, seconds = [], []
        for X_fit, y_fit, X_test, y_test in islice(three_folds(X, y), n_folds):
            runs = compare({method: partial(fit, X_fit, y_fit) for method, fit in methods.items()})
            tested = {m: row_losses(y_test, run.result(X_test)) for m, run in runs.items()}
            losses.append(pd.DataFrame(tested) / (1 if is_classes(y) else y.var()))
            seconds.append({method: run.seconds for method, run in runs.items()})
        losses = pd.concat(losses)
        smoothing = 0.5 / len(losses) if is_classes(y) else 0
        results[name] = (X_fit.shape, losses, smoothing, pd.DataFrame(seconds).mean())
    return results


@cache
def main_contest(data):
    ours = {"LS-SVM": lambda X, y: lssvm(X, y).predict, "Auto": lambda X, y: auto(X, y).predict}
    return contest(data, {"best peer": best_of_six, **ours})


def ratio_rows(ratios, base):
    frame = pd.DataFrame(ratios)
    ways = {"geometric mean": geometric_mean, "median": np.median, "largest": np.max}
    return [{"table": f"over {base}, {name}", **frame.apply(way)} for name, way in ways.items()]


def accuracy(data):
    rows, ratios = [], []
    for name, (_, losses, smoothing, _) in main_contest(data).items():
        errors = losses.mean()
        ratios.append((errors + smoothing) / (errors["best peer"] + smoothing))
        noise = (losses["Auto"] - losses["best peer"]).sem() / (errors["best peer"] + smoothing)
        ratio = {"Auto over best peer": ratios[-1]["Auto"], "its standard error": noise}
        rows.append({"table": name, **errors, **ratio})
    return Table(
        "One fit for any table: accuracy",
        f"Error rate, or mean squared error over the variance, on 3 folds with {MAX_ROWS} training "
        "rows at most. The best peer is whichever of an SVM grid, ridge, elastic net, PLS, "
        "ExtraTrees and LightGBM has the least 5-fold error on the training rows. Half an error is "
        "added to each count before a ratio is taken. The method was designed on these tables, so "
        "expect less on others.",
        rows + ratio_rows(ratios, "best peer"),
    )


def boosting_and_xrfm(data):
    methods = {**other_peers(), "Auto": lambda X, y: auto(X, y).predict}
    rows, ratios, times = [], [], []
    for name, (_, losses, smoothing, seconds) in contest(data, methods, n_folds=1).items():
        errors = losses.mean()
        ratios.append((errors + smoothing) / (errors["Auto"] + smoothing))
        times.append(seconds)
        rows.append({"table": name, **errors})
    return Table(
        "One fit for any table: other peers",
        "On the first of those folds only, so a single line is noisy. The tuned LightGBM is the "
        "best of 6 settings with early stopping, CatBoost has 300 trees and its own categories, "
        "and xRFM is the best of 3 ridges.",
        [
            *rows,
            *ratio_rows(ratios, "Auto"),
            {"table": "CPU seconds", **pd.DataFrame(times).mean()},
        ],
    )


def speed(data):
    rows, shown = [], ["best peer", "LS-SVM", "Auto"]
    for name, ((n, p), _, _, seconds) in main_contest(data).items():
        share = {"Auto over best peer": seconds["Auto"] / seconds["best peer"]}
        rows.append({"table": name, "rows": n, "columns": p, **seconds[shown], **share})
    frame = pd.DataFrame(rows)
    for label, part in {"mean": frame, "mean at 400 rows": frame[frame.rows == MAX_ROWS]}.items():
        means = part[shown].mean()
        rows.append({"table": label, **means, "Auto over best peer": means["Auto"] / means.iloc[0]})
    return Table(
        "One fit for any table: speed",
        "CPU seconds of one fit, tuning included, in the run that measured the accuracy.",
        rows,
    )


def kernel_tasks(data):
    """The tasks of the least-squares SVM's benchmark: (name, splits, settings)."""
    for name, splits in accuracy_tasks(data):
        yield name, splits, {}
    for name, X, y in data.labeled("banking77_minilm") if data.path("banking77_minilm.npz") else []:
        for each in (2, 10):
            yield f"{name}, {each} a class", [split(X, y, each * (y.max() + 1))], {}
    if mnist := data.arrays("mnist"):
        X, y, splits = mnist["X"].astype(float), mnist["y"].astype(int), []
        for rng in map(np.random.default_rng, range(3)):
            fours, nines = (rng.permutation(np.flatnonzero(y == digit)) for digit in (4, 9))
            train, test = np.r_[fours[:380], nines[:20]], np.r_[fours[-500:], nines[-500:]]
            splits.append((X[train], y[train], X[test], y[test]))
        yield "mnist, 380 fours and 20 nines", splits, {"balanced": True}
    for name, lags in SERIES.items():
        if path := data.path(f"{name}.csv"):
            series = pd.read_csv(path).iloc[:, -1].to_numpy(float)
            windows = sliding_window_view(
                series / series[1000 + lags : 2000 + lags].std(), lags + 1
            )
            X, y = windows[:2000, :-1], windows[:2000, -1]
            yield name, [(X[:1000], y[:1000], X[1000:], y[1000:])], {}


def beside_the_svm(data):
    rows = []
    for name, splits, settings in kernel_tasks(data):
        losses, seconds = [], []
        for X, y, X_test, y_test, *groups in splits:
            y, y_test = (
                part.astype(int) if part.dtype.kind == "u" else part for part in (y, y_test)
            )
            fits = {"LS-SVM": lssvm, "Auto": auto}
            runs = compare({m: partial(fit, X, y, *groups, **settings) for m, fit in fits.items()})
            tested = {m: row_losses(y_test, run.result.predict(X_test)) for m, run in runs.items()}
            losses.append(100 * pd.DataFrame(tested))
            seconds.append({f"{m}, seconds": run.seconds for m, run in runs.items()})
        losses = pd.concat(losses)
        noise = {"standard error of the difference": (losses["Auto"] - losses["LS-SVM"]).sem()}
        rows.append({"data": name, **losses.mean(), **noise, **pd.DataFrame(seconds).mean()})
    return Table(
        "One fit for any table: on the kernel machine's own tasks",
        "Test error in %, or for the three series, squared error in % of the variance. The tasks "
        "are those of the kernel classifier and regressor.",
        rows,
    )


def wide_sets(data):
    """Sets of under 500 rows, with over a fifth as many columns."""
    labeled = data.labeled(*GENES, *data.names_in("wide")) if data.folder else []
    for name, X, y in [*labeled, *tables(data)]:
        if len(y) <= 500 and 5 * X.shape[1] >= len(y):
            yield name, np.asarray(X) if (pd.DataFrame(X).dtypes != "object").all() else X, y


def column_tasks(data):
    """One column of a wide set from the others: real data with enough rows to know the error."""
    for name in "isolet", "returns", "fashion_mnist", "banking77_minilm":
        if arrays := data.arrays(name):
            X = arrays["X"][:1500].astype(float)
            for column in np.random.default_rng(0).choice(X.shape[1], 7, replace=False):
                yield np.delete(X, column, axis=1), X[:, column]


def trial(X, y, seed, task=None):
    X, X_test, y, y_test = train_test_split(
        X,
        y,
        train_size=min(len(y) * 2 // 3, max(100, 4 * (y.max() + 1) * is_classes(y))),
        stratify=y if is_classes(y) and np.bincount(y).min() > 1 else None,
        random_state=seed,
    )
    model, unit = auto(X, y), 1 if is_classes(y) else np.var([*y, *y_test])
    error, (low, high) = (
        row_losses(y_test, model.predict(X_test)).mean(),
        model.predicted_error_interval_,
    )
    return {
        "task": task or ("classes" if is_classes(y) else "numbers"),
        "test rows": f"{MANY_TEST_ROWS} or more" if len(y_test) >= MANY_TEST_ROWS else "fewer",
        "error": error / unit,
        "predicted": model.predicted_error_ / unit,
        "covered, %": 100.0 * (low <= error <= high),
        "p ≤ 0.05, %": 100.0 * (model.p_value_ <= 0.05),
    }


def pooled(trials):
    rows = []
    for (task, size), part in pd.DataFrame(trials).groupby(["task", "test rows"]) if trials else []:
        means, bias = part.mean(numeric_only=True), part["predicted"] - part["error"]
        ratio = {
            "predicted over real": means["predicted"] / means["error"],
            "its standard error": bias.sem() / means["error"],
        }
        rows.append({"target": task, "test rows": size, "fits": len(part), **means, **ratio})
    return rows


def predicted_error(data):
    trials = [
        trial(X, y, seed)
        for _, X, y in wide_sets(data)
        for seed in range(8 if is_classes(y) else 24)
    ]
    task = "one column from the others"
    trials += [trial(X, y, seed, task) for X, y in column_tasks(data) for seed in range(4)]
    return Table(
        "One fit for any table: its own error",
        "On wide sets, with about 100 training rows at most: 8 random splits of each set with "
        "classes, and 24 of each with a number. A squared error is over the target's variance. "
        "“Covered” is how often the 95% interval holds the test error. That error is itself noisy "
        "where few test rows are left. The last task, split 4 times for each of 28 columns, leaves "
        "over 1,300.",
        pooled(trials),
    )


def shuffled_targets(data):
    return Table(
        "One fit for any table: shuffled targets",
        "The same sets, with 4 shuffles of each set of classes and 16 of each number. A valid test "
        "has p ≤ 0.05 in 5%.",
        pooled(
            [
                trial(X, np.random.default_rng([seed, len(y)]).permutation(y), seed)
                for _, X, y in wide_sets(data)
                for seed in range(4 if is_classes(y) else 16)
            ]
        ),
    )


def growth(data):
    rows = []
    for n in (500, 50_000):
        X, y = make_friedman1(n + 5000, n_features=50, noise=1, random_state=0)
        runs = compare(
            {"LS-SVM": partial(lssvm, X[:n], y[:n]), "Auto": partial(auto, X[:n], y[:n])}
        )
        for method, run in runs.items():
            rows.append(
                {
                    "rows": f"{n:,}",
                    "method": method,
                    "error": row_losses(y[n:], run.result.predict(X[n:])).mean(),
                    "predicted": run.result.predicted_error_,
                    "seconds": run.seconds,
                    "MB": run.megabytes,
                }
            )
    return Table(
        "One fit for any table: growth",
        "Synthetic: Friedman's first function of 5 columns among 50, with noise of variance 1. "
        "Mean squared error on 5,000 new rows, CPU time, and peak memory beside the data.",
        rows,
    )


TABLES = [
    accuracy,
    speed,
    boosting_and_xrfm,
    beside_the_svm,
    predicted_error,
    shuffled_targets,
    growth,
]
