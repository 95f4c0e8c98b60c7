"""Random-feature networks beside scikit-learn's kernel approximations and MLP."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, normalize

from benchmarks.data import stand_ins
from benchmarks.harness import Table, compare, geometric_mean, measure
from benchmarks.kernel_peers import roots
from rmtlearn.neural_network import RandomFeatureClassifier, RandomFeatureRegressor, RandomFeatures

WIDTH, TUNING_ROWS, SEEDS = 1000, 1000, (0, 1)
RIDGES = np.logspace(-6, 3, 19)


def split(X, y, size, seed):
    """(X, X_test, y, y_test), with at most 3,000 test rows."""
    test_size = min(len(y) - size, 3000)
    return train_test_split(
        X, y, train_size=size, test_size=test_size, stratify=y, random_state=seed
    )


def labeled(data, name, digits=None):
    arrays = data.arrays(name)
    X, y = arrays["X"].astype(float), arrays["y"]
    if name.startswith("news"):
        return normalize(np.log1p(X)), y
    kept = np.isin(y, digits) if digits else slice(None)
    return X[kept] / (255 if name.endswith("mnist") else 1), y[kept]


def eeg_windows(data, seed):
    """Every fifth window of 100 samples. Half the recordings train, and the others test."""
    X, y = labeled(data, "eeg_bonn")
    *recordings, y, y_test = train_test_split(X, y, train_size=250, stratify=y, random_state=seed)
    windows = [half[:, :4000].reshape(-1, 100)[::5] for half in recordings]
    return *windows, y.repeat(8), y_test.repeat(8)


def lagged(path, lags, horizon, start, size):
    windows = sliding_window_view(pd.read_csv(path).iloc[:, -1].to_numpy(float), lags + horizon)
    train, test = windows[start : start + size], windows[start + size :][:3000]
    return train[:, :lags], test[:, :lags], train[:, -1], test[:, -1]


def tasks(data):
    """Yield each task's name and splits."""
    for name, digits, size in [
        ("mnist", None, 2000),
        ("mnist", None, 12_000),
        ("mnist", (7, 9), 1024),
        ("fashion_mnist", None, 2000),
        ("isolet", None, 780),
        ("news_pcmac", None, 1000),
    ]:
        if data.path(f"{name}.npz"):
            X, y = labeled(data, name, digits)
            splits = [split(X, y, size, seed) for seed in SEEDS[: 1 if size > 5000 else 2]]
            yield f"{name} 7 v 9" if digits else name, splits
    if data.path("eeg_bonn.npz"):
        yield "eeg_bonn", [eeg_windows(data, seed) for seed in SEEDS]
    if path := data.path("santafe_laser.csv"):
        yield "santafe_laser", [lagged(path, 20, 1, 1000 * seed, 2000) for seed in SEEDS]
    if path := data.path("sunspots_monthly.csv"):
        yield "sunspots", [lagged(path, 132, 6, 0, 1800 + 100 * seed) for seed in SEEDS]
    if data.folder is None:
        yield from ((name, [split(X, y, 1000, 0)]) for name, X, y in stand_ins())


def tuned_approximation(approximation, X, y, seed):
    """Choose the preparation and the width by leave-one-out on some rows, then fit all of them."""
    ridge = RidgeCV if y.dtype.kind == "f" else RidgeClassifierCV
    some, tried = slice(TUNING_ROWS), []
    for prepare in (FunctionTransformer(), StandardScaler(), FunctionTransformer(roots)):
        spread = prepare.fit_transform(X[some]).var(axis=0).sum()
        for gamma in np.array([1 / 16, 1 / 4, 1, 4]) / spread:
            features = approximation(gamma=gamma, n_components=WIDTH, random_state=seed)
            model = make_pipeline(prepare, features, ridge(alphas=RIDGES))
            tried.append(model.fit(X[some], y[some]))
    return max(tried, key=lambda model: model[-1].best_score_).fit(X, y)


def fits(X, y, seed):
    is_series = y.dtype.kind == "f"
    network = (RandomFeatureRegressor if is_series else RandomFeatureClassifier)(WIDTH)
    mlp = MLPClassifier(random_state=seed)
    if is_series:
        scaled = make_pipeline(StandardScaler(), MLPRegressor(random_state=seed))
        mlp = TransformedTargetRegressor(scaled, transformer=StandardScaler())
    return {
        "rmtlearn": partial(network.set_params(random_state=seed).fit, X, y),
        "RBFSampler": partial(tuned_approximation, RBFSampler, X, y, seed),
        "Nystroem": partial(tuned_approximation, Nystroem, X, y, seed),
        "MLP": partial(mlp.fit, X, y),
    }


def percent(error, y):
    return 100 * error / (y.var() if y.dtype.kind == "f" else 1)


def error(model, X_test, y_test):
    predicted = model.predict(X_test)
    return np.mean((predicted - y_test) ** 2 if y_test.dtype.kind == "f" else predicted != y_test)


def trial(X, X_test, y, y_test, seed):
    runs = compare(fits(X, y, seed))
    ours = runs.pop("rmtlearn")
    return {
        "predicted": percent(ours.result.predicted_error_, y),
        "rmtlearn": percent(error(ours.result, X_test, y_test), y),
        **{name: percent(error(run.result, X_test, y_test), y) for name, run in runs.items()},
        "seconds": ours.seconds,
        **{f"{name} time": run.seconds / ours.seconds for name, run in runs.items()},
    }


def accuracy(data):
    rows = []
    for name, splits in tasks(data):
        trials = pd.DataFrame([trial(*parts, seed) for seed, parts in enumerate(splits)])
        rows.append({"data": name, "rows": f"{len(splits[0][0]):,}", **trials.mean()})
    frame = pd.DataFrame(rows).iloc[:, 2:]
    means = {
        column: geometric_mean(values) if column.endswith(("time", "seconds")) else values.mean()
        for column, values in frame.items()
    }
    return Table(
        "Random features: accuracy and speed",
        "Test error in %; for the two series, the squared error as a percentage of the training "
        "variance. Means of two splits (one at 12,000 rows), with 1,000 features. “Predicted” is "
        "rmtlearn's own estimate. RBFSampler and Nystroem choose among raw values, standardized "
        "ones and the unit rows of their square roots, 4 widths and 19 ridges, by leave-one-out on "
        "1,000 rows; MLP has its defaults. Each peer's time is a multiple of rmtlearn's CPU "
        "seconds, and its mean is geometric.",
        [*rows, {"data": "mean", **means}, {"data": "median", **frame.median()}] if rows else [],
    )


def widths(data):
    X, y = labeled(data, "mnist") if data.path("mnist.npz") else next(stand_ins())[1:]
    rows = []
    for size, tried in [(1000, (250, 1000, 4000)), (12_000, (1000, 2000))]:
        if size >= len(y):
            continue
        X_train, X_test, y_train, y_test = split(X, y, size, 0)
        curve = RandomFeatureClassifier(random_state=0).fit(X_train, y_train).learning_curve(tried)
        for width, expected in zip(tried, curve.error, strict=True):
            run = measure(
                partial(RandomFeatureClassifier(width, random_state=0).fit, X_train, y_train)
            )
            rows.append(
                {
                    "rows": f"{size:,}",
                    "neurons": f"{width:,}",
                    "learning curve": 100 * expected,
                    "test error": 100 * error(run.result, X_test, y_test),
                    "seconds": run.seconds,
                }
            )
    return Table(
        "Random features: other widths",
        "Error in % on handwritten digits. The learning curve comes from one fit with 1,000 "
        "neurons; the test error from a new fit at each width. With 12,000 rows the curve "
        "describes a sample of 2,000, so it is too high.",
        rows,
    )


def honesty(data):
    genes = ["alon_colon", "golub_leukemia", "khan_srbct", "singh_prostate"]
    rows = []
    for name, X, y in data.labeled(*genes, "mnist", "fashion_mnist", "isolet", "news_pcmac"):
        trials, size = [], min(len(y) * 2 // 3, 130)
        for seed in range(10):
            X_train, X_test, y_train, y_test = split(X[:1500], y[:1500], size, seed)
            fit = RandomFeatureClassifier(random_state=seed).fit
            shuffled = fit(X_train, np.random.default_rng([seed, 1]).permutation(y_train)).p_value_
            model = fit(X_train, y_train)
            rate, (low, high) = error(model, X_test, y_test), model.predicted_error_interval_
            trials.append(
                [rate, model.predicted_error_ - rate, low <= rate <= high, shuffled <= 0.05]
            )
        columns = ["error", "bias", "covered", "shuffled, p ≤ 0.05"]
        rows.append(
            {"data": name, "rows": size, **100 * pd.DataFrame(trials, columns=columns).mean()}
        )
    return Table(
        "Random features: their own error, with few rows",
        "All in %, over 10 splits. The bias is the predicted error less the test error. “Covered” "
        "is how often the 95% interval holds the test error. With shuffled labels, a valid test "
        "has p ≤ 0.05 in 5%.",
        [*rows, {"data": "mean", **pd.DataFrame(rows).iloc[:, 2:].mean()}],
    )


def growth(data):
    rows, rng = [], np.random.default_rng(0)
    for n, p in [(1000, 784), (10_000, 784), (1000, 7840), (200_000, 784)]:
        X = rng.standard_normal((n, p), dtype=np.float32)
        X[:, :10] *= 5
        y = X[:, :10].argmax(axis=1)
        fits = {
            "RandomFeatureClassifier": partial(RandomFeatureClassifier(random_state=0).fit, X, y)
        }
        if n < 200_000:
            regressor = RandomFeatureRegressor(random_state=0)
            fits["RandomFeatureRegressor"] = partial(regressor.fit, X, np.abs(X[:, 0]))
            fits["RandomFeatures"] = partial(RandomFeatures(random_state=0).fit_transform, X)
        for name, run in compare(fits).items():
            sizes = {"estimator": name, "rows": f"{n:,}", "columns": f"{p:,}"}
            rows.append({**sizes, "seconds": run.seconds, "MB": run.megabytes})
    return Table(
        "Random features: growth",
        "CPU time of a tuned fit with 1,000 neurons on Gaussian rows (for `RandomFeatures`, of "
        "`fit_transform`), and peak memory beside the data.",
        sorted(rows, key=lambda row: row["estimator"]),
    )


TABLES = [accuracy, widths, honesty, growth]
