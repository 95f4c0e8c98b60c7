"""LinearClassifier and RobustRidge beside scikit-learn's cross-validated linear models."""

from functools import partial

import numpy as np
from sklearn.linear_model import HuberRegressor, LogisticRegressionCV, RidgeClassifierCV, RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split

from benchmarks.harness import Table, compare, geometric_mean, measure
from rmtlearn._core.prepare.rows import unit_rows
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.linear_model import LinearClassifier, RobustRidge

GENES = ("alon_colon", "golub_leukemia", "khan_srbct", "singh_prostate")
LARGE = ("news_basehock", "news_pcmac", "mnist", "fashion_mnist", "isolet")
# The customary preparation of each set, given to all methods alike.
PREPARE = {
    "alon_colon": np.log10,
    "golub_leukemia": lambda X: np.log10(X.clip(100, 16_000)),
    "singh_prostate": lambda X: np.log10(X.clip(10, 16_000)),
    "news_basehock": lambda X: unit_rows(np.log1p(X)),
    "news_pcmac": lambda X: unit_rows(np.log1p(X)),
    "mnist": lambda X: X / 255,
    "fashion_mnist": lambda X: X / 255,
}
PAIRS = {"mnist": (4, 9), "fashion_mnist": (0, 6)}


def prepared(data, *names):
    for name, X, y in data.labeled(*names):
        X = PREPARE.get(name, np.asarray)(X)
        if name in PAIRS:
            kept = np.isin(y, PAIRS[name])
            yield "{} {} vs {}".format(name, *PAIRS[name]), X[kept], y[kept]
        yield name, X, y


def split(X, y, n, seed, most_tested=3000):
    size = min(len(y) - n, most_tested)
    return train_test_split(X, y, train_size=n, test_size=size, stratify=y, random_state=seed)


def classification_tasks(data):
    """Yield the name, the data, the number of training rows, and the number of splits."""
    for name, X, y in prepared(data, *GENES, *LARGE):
        if name in GENES:
            yield name, X, y, 2 * len(y) // 3, 20
        elif name.startswith("news") or " vs " in name:
            yield name, X, y, 784 if " vs " in name else 600, 3
        elif name != "fashion_mnist":
            yield name, X, y, min(1000, len(y) // 2), 1


def classification(data):
    table = Table(
        "Linear classification",
        "Test error in percent, and log-loss, over stratified splits. The peers are "
        "`LogisticRegressionCV(scoring='neg_log_loss', max_iter=1000)` and `RidgeClassifierCV` on "
        "17 ridges, which gives no probabilities. Time and memory come from the first 3 splits.",
    )
    ours, ridge = LinearClassifier(random_state=0), RidgeClassifierCV(np.logspace(-3, 5, 17))
    logistic = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    models = {"ours": ours, "logistic": logistic, "ridge": ridge}
    for name, X, y, n, n_splits in classification_tasks(data):
        figures, timed = [], []
        for seed in range(n_splits):
            train, test, known, truth = split(X, y, n, seed)
            # The peers do not change with a rotation, and are faster in the training rows' span.
            span = np.linalg.qr(train.T)[0] if seed >= 3 else None
            inputs = dict.fromkeys(
                models, (train, test) if seed < 3 else (train @ span, test @ span)
            )
            inputs["ours"] = train, test
            runs = compare({key: partial(models[key].fit, inputs[key][0], known) for key in models})
            timed.append([*(run.seconds for run in runs.values()), runs["ours"].megabytes])
            errors = [100 * np.mean(models[key].predict(inputs[key][1]) != truth) for key in models]
            losses = [
                log_loss(truth, models[key].predict_proba(inputs[key][1]))
                for key in list(models)[:2]
            ]
            figures.append([100 * ours.predicted_error_, *errors, *losses])
        columns = ["predicted", *models, "our log-loss", "logistic log-loss"]
        seconds, logistic_seconds, ridge_seconds, megabytes = np.median(timed[:3], axis=0)
        table.rows.append(
            {
                "data": name,
                "rows": n,
                **dict(zip(columns, np.mean(figures, axis=0), strict=True)),
                "seconds": seconds,
                "MB": megabytes,
                "logistic time ÷ ours": logistic_seconds / seconds,
                "ridge time ÷ ours": ridge_seconds / seconds,
            }
        )
    ratios = [key for key in table.rows[0] if "÷" in key]
    speed = {key: geometric_mean(row[key] for row in table.rows) for key in ratios}
    table.rows.append(column_means(table, *columns) | speed)
    return table


def honest_row(X, y, n, n_splits):
    figures = []
    for seed in range(n_splits):
        train, test, known, truth = split(X, y, n, seed, most_tested=800)
        model = LinearClassifier(random_state=seed).fit(train, known)
        real, predicted = 1 - model.score(test, truth), model.predicted_error_
        low, high = model.predicted_error_interval_
        # The test rows measure the error with a noise of their own.
        noise = np.sqrt(real * (1 - real) / len(truth))
        shuffled = np.random.default_rng(seed).permutation(known)
        alarm = model.fit(train, shuffled).p_value_ <= 0.05
        covers = [low - margin <= real <= high + margin for margin in (0, noise)]
        figures.append([real, predicted - real, *covers, alarm])
    columns = ["test error", "bias", "covers", "covers within 1 s.e.", "shuffled: p ≤ 0.05"]
    return {"rows": n, **dict(zip(columns, 100 * np.mean(figures, axis=0), strict=True))}


def honesty(data):
    table = Table(
        "The predicted error of LinearClassifier",
        "All in percent, over 20 splits (6 past 20 classes). *Bias* is the predicted error less "
        "the test error. *Covers* is how often the 95% interval holds the test error; the next "
        "column allows for the standard error of a small test set.",
    )
    wide = [name for name in data.names_in("wide") if name != "wide/symbols"]
    for name, X, y in prepared(data, *GENES, *LARGE, "banking77_minilm", "eeg_bonn", *wide):
        n_classes = len(np.unique(y))
        n = min(2 * len(y) // 3, max(60, 4 * n_classes))
        for size in [20, n] if " vs " in name else [n]:
            table.rows.append(
                {"data": name, **honest_row(X, y, size, 20 if n_classes <= 20 else 6)}
            )
    table.rows.append(column_means(table, *list(table.rows[0])[2:]))
    return table


def regression_tasks(data):
    """Yield the name and a list of (X, y, the 400 training targets)."""
    if arrays := data.arrays("returns"):
        returns = 100 * arrays["X"].astype(float)
        stocks = [(np.delete(returns, 40 * s, axis=1), returns[:, 40 * s]) for s in range(10)]
    else:
        rows = np.random.default_rng(0).standard_normal((1000, 301))
        stocks = [(rows[:, 1:], rows[:, 0] + rows[:, 1:].sum(axis=1) / 10)]
    name = "returns" if arrays else "Gaussian"
    yield name, [(X, y, y[:400]) for X, y in stocks]
    yield f"{name}, corrupted", [(X, y, corrupted(y[:400], s)) for s, (X, y) in enumerate(stocks)]
    if path := data.path("santafe_laser.csv"):
        windows = np.lib.stride_tricks.sliding_window_view(np.loadtxt(path, skiprows=1) / 50, 101)
        parts = [windows[1000 * s : 1000 * s + 1400] for s in range(5)]
        yield "santafe_laser", [(part[:, :-1], part[:, -1], part[:400, -1]) for part in parts]


def corrupted(y, seed):
    rng = np.random.default_rng(seed)
    return y + (rng.random(len(y)) < 0.1) * 10 * y.std() * rng.standard_normal(len(y))


def regression(data):
    table = Table(
        "Robust regression",
        "Mean absolute test error after training on the first 400 rows: one stock from 470 others, "
        "or a laser's intensity from 100 lags. *Corrupted* adds noise of 10 standard deviations to "
        "a tenth of the training targets. The grid tries 5 ridges for `HuberRegressor` on 3 folds.",
    )
    ridges = {"alpha": np.logspace(0, 4, 5)}
    models = {
        "ours": RobustRidge(random_state=0),
        "RidgeCV": RidgeCV(np.logspace(-2, 6, 17)),
        "HuberRegressor": HuberRegressor(),
        "grid": GridSearchCV(HuberRegressor(), ridges, cv=3, scoring="neg_mean_absolute_error"),
    }
    for name, cases in regression_tasks(data):
        figures = []
        for X, y, known in cases:
            runs = compare({key: partial(one.fit, X[:400], known) for key, one in models.items()})
            errors = [np.abs(one.predict(X[400:]) - y[400:]).mean() for one in models.values()]
            seconds = runs["ours"].seconds
            figures.append([*errors, seconds, runs["grid"].seconds / seconds])
        columns = [*models, "seconds", "grid time ÷ ours"]
        table.rows.append({"data": name, **dict(zip(columns, np.mean(figures, 0), strict=True))})
    return table


def growth(data):
    table = Table(
        "Growth of the linear models",
        "Ten Gaussian classes, or a linear target with heavy-tailed noise. Memory is the peak "
        "beside the data.",
    )
    for n, p in [(1000, 784), (10_000, 784), (1000, 7840), (50_000, 784)]:
        X, y = make_gaussian_mixture([n // 10] * 10, 3 * np.eye(10, p), random_state=0)
        values = X[:, :100].sum(axis=1) / 5 + np.random.default_rng(0).standard_t(2, n)
        row = {"rows": n, "columns": p}
        for model, target in [(LinearClassifier, y), (RobustRidge, values)]:
            run, name = measure(partial(model(random_state=0).fit, X, target)), model.__name__
            row |= {f"{name}, seconds": run.seconds, f"{name}, MB": run.megabytes}
        table.rows.append(row)
    return table


def column_means(table, *columns):
    return {"data": "mean"} | {key: np.mean([row[key] for row in table.rows]) for key in columns}


TABLES = [classification, honesty, regression, growth]
