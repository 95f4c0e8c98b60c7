"""The least-squares SVM beside scikit-learn's kernel machines: accuracy and speed."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import toeplitz
from sklearn.calibration import CalibratedClassifierCV
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC, SVR

from benchmarks import kernel_peers
from benchmarks.harness import Table, compare, geometric_mean, measure
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor

IMAGES_AND_SPEECH = ["mnist", "fashion_mnist", "isolet"]
GENES = ["alon_colon", "golub_leukemia", "khan_srbct", "singh_prostate"]
SYNTHETIC = "Gaussian, equal means"
GRID = "the grids are 3 × 3, with 3 folds"


def ours(X, y, groups=None, **settings):
    return LSSVMClassifier(random_state=0, **settings).fit(X, y, groups)


def gammas(X):
    return np.array([1 / 10, 1 / 3, 1]) / X.var(axis=0).sum()


def grid_svc(X, y):
    return GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": gammas(X)}, cv=3).fit(X, y)


def grid_kernel_ridge(X, Y):
    grid = {"alpha": [0.001, 0.03, 1], "gamma": gammas(X)}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=3, scoring="neg_mean_squared_error")
    return search.fit(X, Y)


def split(X, y, size=1000, seed=0):
    """Stratified training rows, then at most 2,000 test rows."""
    X, X_test, y, y_test = train_test_split(X, y, train_size=size, stratify=y, random_state=seed)
    return X, y, X_test[:2000], y_test[:2000]


def error(model, X, y):
    predicted = model.predict(X)
    return 100 * np.mean((predicted.argmax(axis=1) if predicted.ndim == 2 else predicted) != y)


def averaged(rows):
    return pd.DataFrame(rows).mean().to_dict()


def eeg_windows(arrays, n_classes):
    """Windows of 100 samples from half the recordings, from the other half, and the groups."""
    recordings = np.flatnonzero(arrays["y"] < n_classes)
    labels = arrays["y"][recordings]
    halves = train_test_split(recordings, train_size=0.5, stratify=labels, random_state=0)
    steps = [2 * n_classes, 5]
    parts = []
    for half, step in zip(halves, steps, strict=True):
        parts += [arrays["X"][half, :4000].reshape(-1, 100)[::step].astype(float)]
        parts += [arrays["y"][half].repeat(40)[::step]]
    return *parts, halves[0].repeat(40)[:: steps[0]]


def accuracy_tasks(data):
    for name, X, y in data.labeled(*IMAGES_AND_SPEECH, "news_pcmac", *GENES):
        sizes = [2 / 3] * 10 if name in GENES else [1000]
        yield name, [split(X, y, size, seed) for seed, size in enumerate(sizes)]
    if eeg := data.arrays("eeg_bonn"):
        yield "eeg_bonn, 5 classes", [eeg_windows(eeg, 5)]
        yield "eeg_bonn, A against B", [eeg_windows(eeg, 2)]
    yield synthetic_task()


def synthetic_task():
    covariances = [1, toeplitz(0.4 ** np.arange(256))]
    X, y = make_gaussian_mixture([1256, 1256], np.zeros((2, 256)), covariances, random_state=0)
    return SYNTHETIC, [split(X, y, 512)]


def accuracy_row(X, y, X_test, y_test, groups=None):
    model, peers = ours(X, y, groups), kernel_peers.tuned_predictions(X, y, X_test, groups)
    return {
        **{name: 100 * np.mean(labels != y_test) for name, labels in peers.items()},
        "LS-SVM": error(model, X_test, y_test),
        "predicted": 100 * model.predicted_error_,
    }


def accuracy_rows(tasks):
    return [
        {"data": name, **averaged([accuracy_row(*s) for s in splits])} for name, splits in tasks
    ]


def accuracy(data):
    rows = accuracy_rows(task for task in accuracy_tasks(data) if task[0] != SYNTHETIC)
    frame = pd.DataFrame(rows).drop(columns="data")
    return Table(
        "Kernel classifier: accuracy on real data",
        f"Test error in %. {kernel_peers.METHOD}; the best peer is the one that validates better. "
        "1,000 training rows, or two thirds of a gene set, averaged over 10 splits. EEG windows "
        "are split, and grouped, by recording. One split has a standard error of 0.4 to 1 point.",
        [*rows, {"data": "mean", **frame.mean()}, {"data": "median", **frame.median()}],
    )


def covariance_only(data):
    return Table(
        "Kernel classifier: simulated classes that differ only in covariance",
        "Test error in %, from 512 rows of 256 columns, with the same peers. The `even` kernel was "
        "made for this case.",
        accuracy_rows([synthetic_task()]),
    )


def speed(data):
    rows = []
    for name, *arrays in data.labeled(*IMAGES_AND_SPEECH):
        X, y, _, _ = split(*arrays)
        fits = {"LS-SVM": ours, "SVC()": SVC().fit, "grid SVC": grid_svc}
        runs = compare({method: partial(fit, X, y) for method, fit in fits.items()}, repeats=3)
        own = runs.pop("LS-SVM")
        ratios = {
            f"{method}'s time over ours": run.seconds / own.seconds for method, run in runs.items()
        }
        memory = {"our MB": own.megabytes, "grid SVC's MB": runs["grid SVC"].megabytes}
        rows.append({"data": name, "our seconds": own.seconds, **ratios, **memory})
    rows.append(
        {"data": "geometric mean", **{k: geometric_mean(r[k] for r in rows) for k in ratios}}
    )
    return Table(
        "Kernel classifier: speed",
        f"CPU time of one fit on 1,000 rows, the median of 3 turns; {GRID}.",
        rows,
    )


def probabilities(data):
    rows = []
    for name, *arrays in data.labeled(*IMAGES_AND_SPEECH):
        X, y, X_test, y_test = split(*arrays)
        own = ours(X, y).predict_proba(X_test)
        peer = CalibratedClassifierCV(SVC(), ensemble=False).fit(X, y).predict_proba(X_test)
        rows.append(
            {
                "data": name,
                "calibrated SVC": log_loss(y_test, peer),
                "LS-SVM": log_loss(y_test, own),
                "its mean confidence": own.max(axis=1).mean(),
                "its accuracy": np.mean(own.argmax(axis=1) == y_test),
            }
        )
    return Table("Kernel classifier: probabilities", "Test log-loss, from 1,000 rows.", rows)


def unbalanced(data):
    rows = []
    for name, X, y in data.labeled("mnist") if data.path("mnist.npz") else []:
        draws = []
        for seed in range(5):
            fours, nines = (
                np.random.default_rng(seed).permutation(np.flatnonzero(y == d)) for d in (4, 9)
            )
            train, test = np.r_[fours[:380], nines[:20]], np.r_[fours[-500:], nines[-500:]]
            models = {
                "SVC()": SVC().fit(X[train], y[train]),
                "balanced SVC": SVC(class_weight="balanced").fit(X[train], y[train]),
                "balanced LS-SVM": ours(X[train], y[train], balanced=True),
            }
            errors = {method: error(model, X[test], y[test]) for method, model in models.items()}
            draws.append({**errors, "predicted": 100 * models["balanced LS-SVM"].predicted_error_})
        rows.append({"data": name, **averaged(draws)})
    return Table(
        "Kernel classifier: a rare class",
        "Error in % on a balanced test set, from 380 fours and 20 nines; the mean of 5 draws.",
        rows,
    )


def few_shot_row(X, y, X_test, y_test):
    models = {
        "nearest centroid": NearestCentroid().fit(X, y),
        "logistic, C = 1": LogisticRegression().fit(X, y),
        "logistic, C = 100": LogisticRegression(C=100, max_iter=500).fit(X, y),
        "LS-SVM": ours(X, y),
    }
    errors = {name: error(model, X_test, y_test) for name, model in models.items()}
    return {**errors, "predicted": 100 * models["LS-SVM"].predicted_error_}


def few_shot(data):
    rows = []
    for name, X, y in data.labeled("banking77_minilm"):
        for each in (2, 3, 5, 10):
            draws = [few_shot_row(*split(X, y, each * (y.max() + 1), seed)) for seed in range(4)]
            rows.append({"data": name, "labels a class": each, **averaged(draws)})
    return Table("Kernel classifier: few labels", "Test error in %; the mean of 4 draws.", rows)


def regression(data):
    rows = []
    for name, lags in {
        "santafe_laser": 30,
        "sunspots_monthly": 100,
        "melbourne_min_temp": 100,
    }.items():
        if not (path := data.path(f"{name}.csv")):
            continue
        windows = sliding_window_view(pd.read_csv(path).iloc[:, -1].to_numpy(float), lags + 1)
        X, y, X_test, y_test = (
            windows[at : at + 1000, part] for at in (0, 1000) for part in (slice(-1), -1)
        )
        fits = {
            "SVR()": SVR().fit,
            "grid kernel ridge": grid_kernel_ridge,
            "LS-SVM": LSSVMRegressor(random_state=0).fit,
        }
        runs = compare({method: partial(fit, X, y) for method, fit in fits.items()})
        model = runs["LS-SVM"].result
        low, high = model.predict_interval(X_test)
        rows.append(
            {
                "data": name,
                **{
                    method: 1 - r2_score(y_test, run.result.predict(X_test))
                    for method, run in runs.items()
                },
                "predicted": model.predicted_error_ / y_test.var(),
                "90% interval covers": np.mean((low <= y_test) & (y_test <= high)),
                "grid's time over ours": runs["grid kernel ridge"].seconds / runs["LS-SVM"].seconds,
            }
        )
    return Table(
        "Kernel regressor",
        "Mean squared error over the variance, for the next value of a series: 1,000 windows "
        "train, and the next 1,000 test.",
        rows,
    )


def many_rows(data):
    rows = []
    for name, X, y in data.labeled("mnist") if data.path("mnist.npz") else []:
        order = np.random.default_rng(0).permutation(len(y))
        test = X[order[-2000:]], y[order[-2000:]]
        for n in (5000, 13_000):
            for method, fit in {"SVC()": SVC().fit, "LS-SVM": ours}.items():
                run = measure(partial(fit, X[order[:n]], y[order[:n]]))
                scored = measure(partial(error, run.result, *test))
                rows.append(
                    {
                        "data": name,
                        "rows": f"{n:,}",
                        "method": method,
                        "error": scored.result,
                        "predicted": 100 * getattr(run.result, "predicted_error_", np.nan),
                        "seconds to fit": run.seconds,
                        "seconds to predict": scored.seconds,
                        "MB": run.megabytes,
                    }
                )
    return Table(
        "Kernel classifier: many rows",
        "Error in % on 2,000 test rows. The larger fit uses 2,000 landmarks.",
        rows,
    )


def growth(data):
    rows = []
    for n, p in [(500, 784), (5000, 784), (500, 7840), (50_000, 784)]:
        X, y = make_gaussian_mixture([n // 10] * 10, 4 * np.eye(10, p), random_state=0)
        fits = {"LSSVMClassifier": partial(ours, X, y)}
        if n < 50_000:
            fits["LSSVMRegressor"] = partial(
                LSSVMRegressor(random_state=0).fit, X, X[:, :50].sum(axis=1)
            )
        for name, run in compare(fits).items():
            sizes = {"estimator": name, "rows": f"{n:,}", "columns": f"{p:,}"}
            rows.append({**sizes, "seconds": run.seconds, "MB": run.megabytes})
    return Table(
        "Kernel machines: growth",
        "CPU time of a tuned fit on Gaussian classes, and peak memory beside the data.",
        sorted(rows, key=lambda row: row["estimator"]),
    )


TABLES = [
    accuracy,
    covariance_only,
    speed,
    probabilities,
    unbalanced,
    few_shot,
    regression,
    many_rows,
    growth,
]
