"""OutlierDetector beside the local outlier factor, isolation forests and Ledoit–Wolf distances."""

from functools import partial

import numpy as np
from scipy.linalg import toeplitz
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

from benchmarks.harness import Table, compare
from rmtlearn.covariance import OutlierDetector
from rmtlearn.datasets import make_elliptical

LEVEL = 0.05
# For each set: rows fitted, the classes that make up the ordinary rows of one task, and tasks.
TASKS = {
    "mnist": (400, 1, 10),
    "fashion_mnist": (400, 1, 10),
    "isolet": (200, 5, 5),
    "banking77_minilm": (200, 7, 5),
    "wide/coil20": (150, 4, 5),
    "wide/fish": (70, 2, 3),
    "wide/orl": (60, 10, 4),
    "wide/tox_171": (50, 2, 2),
}


def ours(X, trim=0.0):
    """Each detector returns its scores of X, and a function that flags new rows."""
    model = OutlierDetector(LEVEL, trim=trim).fit(X)
    return model.dist_, lambda new: model.predict(new) == -1


def local_outlier_factor(X):
    model = LocalOutlierFactor(novelty=True, contamination=LEVEL).fit(X)
    return -model.negative_outlier_factor_, lambda new: model.predict(new) == -1


def isolation_forest(X):
    model = IsolationForest(contamination=LEVEL, random_state=0).fit(X)
    return -model.score_samples(X), lambda new: model.predict(new) == -1


def ledoit_wolf_distance(X):
    model = LedoitWolf(store_precision=False).fit(X)
    whitening = np.linalg.inv(np.linalg.cholesky(model.covariance_)).T
    distances = np.sum(((X - model.location_) @ whitening) ** 2, axis=1)
    cut = np.quantile(distances, 1 - LEVEL)
    return distances, lambda new: np.sum(((new - model.location_) @ whitening) ** 2, axis=1) > cut


def one_task(detector, ordinary, others, n_samples):
    n_outliers = round(LEVEL * n_samples)
    scores, _ = detector(np.vstack([ordinary[: n_samples - n_outliers], others[:n_outliers]]))
    auc = roc_auc_score(np.arange(n_samples) >= n_samples - n_outliers, scores)
    _, flags = detector(ordinary[:n_samples])
    return auc, flags(ordinary[n_samples : n_samples + 500]).mean(), flags(others[50:250]).mean()


def detection(data):
    table = Table(
        "Finding outliers",
        "Some classes are ordinary and the others are outliers; each line averages several such "
        "tasks. Cells are the AUC within rows of which 5% are outliers, then the percent of new "
        "ordinary rows flagged (5 was asked for) and of new outliers flagged, after a fit on clean "
        "rows. Time is that of OutlierDetector over LocalOutlierFactor's.",
    )
    detectors = {
        "OutlierDetector": ours,
        "with trim=0.05": partial(ours, trim=0.05),
        "LocalOutlierFactor": local_outlier_factor,
        "IsolationForest": isolation_forest,
    }
    settings = {name.split("/")[-1]: task for name, task in TASKS.items()}
    for name, X, y in data.labeled(*TASKS):
        n_samples, n_classes, n_tasks = settings.get(name, (120, 1, 3))
        methods = detectors | ({"LedoitWolf": ledoit_wolf_distance} if X.shape[1] < 2000 else {})
        tasks = []
        for task in range(n_tasks):
            rng, inside = np.random.default_rng(task), y // n_classes == task
            rows = [X[rng.permutation(np.flatnonzero(part))[:900]] for part in (inside, ~inside)]
            tasks.append(
                compare({k: partial(one_task, m, *rows, n_samples) for k, m in methods.items()})
            )
        row = {"data": name, "rows": n_samples}
        seconds = {key: sum(runs[key].seconds for runs in tasks) for key in methods}
        for key in methods:
            auc, alarms, power = np.mean([runs[key].result for runs in tasks], axis=0)
            row[key] = f"{auc:.3f}, {100 * alarms:.1f}, {100 * power:.0f}"
        table.rows.append(
            row | {"time": seconds["OutlierDetector"] / seconds["LocalOutlierFactor"]}
        )
    return table


def false_alarms(data):
    table = Table(
        "False alarms",
        "The percent of new ordinary rows flagged at the 5% and 1% levels, over ten fits to 200 "
        "columns with correlations 0.7^|i−j|. The peers are at 5%.",
    )
    truth = toeplitz(0.7 ** np.arange(200))
    for tail_dof, n_samples in [(None, 100), (None, 200), (None, 400), (3, 100), (3, 400)]:
        rates = []
        for seed in range(10):
            X = make_elliptical(n_samples + 500, truth, tail_dof=tail_dof, random_state=seed)[0]
            train, test = np.split(X, [n_samples])
            p_values = OutlierDetector().fit(train).p_values(test)
            peers = [peer(train)[1](test) for peer in (local_outlier_factor, ledoit_wolf_distance)]
            rates.append(100 * np.mean([p_values <= 0.05, p_values <= 0.01, *peers], axis=1))
        names = ["at 5%", "at 1%", "LocalOutlierFactor", "LedoitWolf"]
        cells = {name: f"{rate:.1f}" for name, rate in zip(names, np.mean(rates, 0), strict=True)}
        table.rows.append(
            {"rows": f"{n_samples}, {'Student' if tail_dof else 'Gaussian'}", **cells}
        )
    return table


TABLES = [detection, false_alarms]
