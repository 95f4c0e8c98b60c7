"""What the supervised models say of each new row: sets, intervals, and "unlike the fitted ones"."""

import time
import warnings

import numpy as np
import pandas as pd
from mapie.classification import CrossConformalClassifier
from mapie.regression import CrossConformalRegressor
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.harness import Table
from rmtlearn._core.assess.guard import UNLIKE
from rmtlearn._core.data.validation import feature_names
from rmtlearn.ensemble import AutoRegressor
from rmtlearn.linear_model import LinearClassifier, RobustRidge
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor

ARRAYS = ["mnist", "fashion_mnist", "isolet", "news_pcmac", "banking77_minilm"]
GENES = ["alon_colon", "golub_leukemia", "khan_srbct", "singh_prostate"]
BATCHES = (1, 5, 30, 1000)


def frames(data):
    """Yield each table's name, features and target."""
    for path in sorted(data.folder.glob("tables/*.csv.gz")) if data.folder else []:
        frame = pd.read_csv(path, keep_default_na=False, na_values="")
        yield path.name.split(".")[0], frame.drop(columns="target"), frame.target.to_numpy()


def halves(n, seed, most=400):
    order = np.random.default_rng(seed).permutation(n)
    return np.split(order[: most + 1000], [min(n // 2, most)])


def as_numbers(frame):
    """MAPIE takes no frames with text, so both methods get these."""
    return pd.get_dummies(frame.fillna(frame.median(numeric_only=True))).to_numpy(float)


def fixed(model):
    """The chosen kernel, so that the peer's folds differ from our fit only by their rows."""
    return clone(model).set_params(kernel=model.kernel_, gamma=model.gamma_, alpha=model.alpha_)


def interval_row(X, y, new, truth, noisiest=None):
    model = LSSVMRegressor(random_state=0).fit(X, y)
    folds = KFold(10, shuffle=True, random_state=0)
    peer = CrossConformalRegressor(fixed(model), cv=folds).fit_conformalize(X, y)
    found = {"ours": model.predict_interval(new), "MAPIE": peer.predict_interval(new)[1][..., 0].T}
    row = {}
    for name, (lower, upper) in found.items():
        covered = (lower <= truth) & (truth <= upper)
        row |= {
            f"{name}: covers": covered.mean(),
            f"{name}: width": np.mean(upper - lower) / y.std(),
        }
        if noisiest is not None:
            row[f"{name}: noisiest tenth"] = covered[noisiest].mean()
    return row


def simulated_intervals(data):
    laws = {
        "even": lambda X, mean: np.ones(len(X)),
        "exp(0.7 x₂)": lambda X, mean: np.exp(0.7 * X[:, 2]),
        "0.1 + abs(x₀)": lambda X, mean: 0.1 + np.abs(X[:, 0]),
        "grows with the target": lambda X, mean: np.exp(0.3 * mean),
        "1 or 4, by the sign of x₃": lambda X, mean: np.where(X[:, 3] > 0, 4, 1) + 1e-9 * X[:, 4],
    }
    rows = []
    for name, law in laws.items():
        draws = []
        for rng in map(np.random.default_rng, range(5)):
            X = rng.standard_normal((2400, 10))
            mean = 2 * X[:, 0] + np.sin(2 * X[:, 1])
            noise = law(X, mean)
            y = mean + noise * rng.standard_normal(2400)
            noisiest = np.argsort(noise[400:])[-200:]
            draws.append(interval_row(X[:400], y[:400], X[400:], y[400:], noisiest))
        rows.append({"noise": name, **pd.DataFrame(draws).mean()})
    return Table(
        "Intervals for each row: simulated",
        "90% intervals of `LSSVMRegressor` from 400 rows of 10 columns, and MAPIE's CV+ with 10 "
        "folds on the same kernel. Widths are in standard deviations of the target; 5 draws.",
        rows,
    )


def real_intervals(data):
    rows = []
    for name, frame, y in frames(data):
        if y.dtype.kind in "if" and len(set(y)) > 20 and len(y) >= 240 and frame.shape[1] < 200:
            X = as_numbers(frame)
            splits = (halves(len(y), seed) for seed in range(3))
            draws = [interval_row(X[a], y[a], X[b], y[b]) for a, b in splits]
            rows.append({"data": name, **pd.DataFrame(draws).mean()})
    return Table(
        "Intervals for each row: real tables",
        "As above, from half of a table and at most 400 rows; 3 splits.",
        rows,
    )


def set_row(X, y, new, truth):
    model = LSSVMClassifier(random_state=0).fit(X, y)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    peer = CrossConformalClassifier(fixed(model), cv=folds).fit_conformalize(X, y)
    found = {"ours": model.predict_set(new), "MAPIE": peer.predict_set(new)[1][..., 0]}
    row = {}
    for name, sets in found.items():
        covers = sets[np.arange(len(truth)), truth].mean()
        row |= {f"{name}: covers": covers, f"{name}: size": sets.sum(axis=1).mean()}
    return row | {"MAPIE: empty": np.mean(~found["MAPIE"].any(axis=1))}


def sets(data):
    wanted = ("credit_german", "titanic", "orange_juice", "liver_stage", "alzheimer_csf")
    tasks = [(name, as_numbers(X), y) for name, X, y in frames(data) if name in wanted]
    rows = []
    for name, X, y in [*tasks, *data.labeled("fashion_mnist", "mnist", "isolet")]:
        y = np.unique(y, return_inverse=True)[1]
        draws = [set_row(X[a], y[a], X[b], y[b]) for a, b in (halves(len(y), s) for s in range(3))]
        rows.append({"data": name, **pd.DataFrame(draws).mean()})
    return Table(
        "Sets of classes for each row",
        "90% sets of `LSSVMClassifier` from at most 400 rows, and MAPIE's cross-conformal ones "
        "with 10 folds on the same kernel; 3 splits. Ours are never empty.",
        rows,
    )


def objects(model, X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict(X)
    return any(str(warning.message).startswith(UNLIKE) for warning in caught)


def guard_row(matrix, seed):
    rng, (fitted, held) = np.random.default_rng(seed), halves(len(matrix), seed)
    X, new, y = matrix[fitted], matrix[held], np.arange(len(fitted)) % 2
    model = LinearClassifier("square", alpha=1, scaling=1).fit(X, y)  # the guard sees no labels
    row = {f"false, {n:,} rows": objects(model, rng.permutation(new)[:n]) for n in BATCHES}
    if len(new) < 30:
        return row
    new, spreads = new[:30], np.nanstd(X, axis=0)
    column = rng.choice(np.flatnonzero((spreads > 0) & (np.nanstd(new, axis=0) > 0)))
    factors = np.where(np.arange(X.shape[1]) == column, 1000, 1)
    row["caught, a column × 1,000"] = objects(model, new * factors)
    row["caught, a column ÷ 1,000"] = objects(model, new / factors)
    row["caught, moved 2 sd"] = objects(model, new + 2 * spreads)
    if X.min() >= 0 and X.max() > 100:
        row["caught, unlogged"] = objects(model.fit(np.log2(1 + X), y), new)
    return row


def guard(data):
    def arrays(*names):
        return [X[:, :2000] for _, X, _ in data.labeled(*names)]

    numbers = (frame.select_dtypes("number") for _, frame, _ in frames(data))
    families = {
        "images, speech, text": arrays(*ARRAYS),
        "genes": arrays(*GENES),
        "small wide sets": arrays(*data.names_in("wide")),
        "tables' numbers": [frame.to_numpy(float)[:, :2000] for frame in numbers],
    }
    found = {
        name: pd.DataFrame([guard_row(X, seed) for X in members for seed in range(3)])
        for name, members in families.items()
        if members
    }
    found["all"] = pd.concat(found.values())
    rows = [{"data": name, **100 * one.astype(float).mean()} for name, one in found.items()]
    return Table(
        "Rows unlike the fitted ones",
        "Percent of batches that raise the warning: held-out rows as they are (a batch is cut to "
        "those there are), and 30 of them after a change. The fit has half of a set, and at most "
        "400 rows and 2,000 columns; 3 splits. Unlogged values are tried where some exceed 100.",
        rows,
    )


def least_seconds(work, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def guard_time(data):
    rows, rng = [], np.random.default_rng(0)
    for n, p in [(400, 50), (400, 784), (70, 7000)]:
        X = rng.standard_normal((n + 1000, p))
        linear = RobustRidge(1.0, delta=np.inf, scaling=0)
        for model in (AutoRegressor(random_state=0), LSSVMRegressor("rbf"), linear):
            model.fit(X[:n], X[:n, 0] + np.sin(2 * X[:n, 1]))
            row = {"estimator": type(model).__name__, "fitted on": f"{n} × {p:,}"}
            for size in (1, 30, 1000):
                row[f"{size:,} rows"] = share_added(model, X[n : n + size])
            rows.append(row)
    return Table(
        "Rows unlike the fitted ones: time",
        "The percent that examining a batch adds to the rest of `predict`, on Gaussian rows. A "
        "linear prediction is one pass over the cells, so any check is large beside it.",
        rows,
    )


def share_added(model, X):
    envelope = model._predictor.envelope
    check = least_seconds(lambda: envelope.findings(X, lambda: feature_names(model), X))
    return 100 * check / (least_seconds(lambda: model.predict(X)) - check)


TABLES = [simulated_intervals, real_intervals, sets, guard, guard_time]
