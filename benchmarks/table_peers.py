"""What a careful user would fit to a table. Each peer takes X, y and returns a predict function."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import KFold, ParameterSampler, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

RIDGES = np.logspace(-4, 5, 19)
QUIET = {"n_jobs": 1, "verbose": -1, "random_state": 0}


class OnIndicators(BaseEstimator):
    """A regressor as a classifier: fit the one-hot labels, and answer the largest."""

    def __init__(self, regressor):
        self.regressor = regressor

    def fit(self, X, y):
        indicators = np.eye(y.max() + 1)[y]
        self.fitted_ = clone(self.regressor).fit(
            X, indicators[:, 1] if y.max() == 1 else indicators
        )
        return self

    def predict(self, X):
        scores = self.fitted_.predict(X)
        return (scores > 0.5).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)


def is_classes(y):
    return y.dtype.kind == "i"


def loss(y, predicted):
    """The error rate, or the mean squared error."""
    return np.mean(predicted != y) if is_classes(y) else np.mean((predicted - y) ** 2)


def folds(y, count):
    kind = StratifiedKFold if is_classes(y) else KFold
    return list(kind(count, shuffle=True, random_state=0).split(y, y))


def encoder(X):
    """Medians and indicators for empty cells, one-hot categories, and standardized columns."""
    numbers = SimpleImputer(strategy="median", add_indicator=True)
    if not isinstance(X, pd.DataFrame) or (X.dtypes != "object").all():
        return make_pipeline(numbers, StandardScaler()).fit(X)
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    both = make_column_transformer(
        (categories, make_column_selector(dtype_include="object")), remainder=numbers
    )
    return make_pipeline(both, StandardScaler()).fit(X)


def prepared(fit):
    """Give a peer encoded columns, and a standardized target."""

    def fit_prepared(X, y):
        encode = encoder(X).transform
        center, scale = (0, 1) if is_classes(y) else (y.mean(), y.std())
        predict = fit(encode(X), y if is_classes(y) else (y - center) / scale)
        return lambda rows: center + scale * predict(encode(rows))

    return fit_prepared


def lightgbm(X, y, **settings):
    """Leaves that suit few rows; on wide tables, each tree sees 300 columns."""
    sizes = {"min_child_samples": 5 if len(y) < 200 else 10, "max_bin": 63}
    sizes["colsample_bytree"] = min(0.8, 300 / X.shape[1])
    return (LGBMClassifier if is_classes(y) else LGBMRegressor)(**{**sizes, **settings}, **QUIET)


def candidates(X, y):
    (n, p), classes = X.shape, is_classes(y)
    svm, trees = (SVC, ExtraTreesClassifier) if classes else (SVR, ExtraTreesRegressor)
    yield from (svm(C=C, gamma=gamma / p) for C in (1, 10, 100) for gamma in (0.03, 0.2, 1))
    yield (RidgeClassifierCV if classes else RidgeCV)(RIDGES)
    linear = [ElasticNet(alpha=alpha, max_iter=200, tol=1e-3) for alpha in (0.2, 0.05, 0.01)]
    linear += [PLSRegression(count) for count in (2, 5, 12) if count <= min(p, n // 2)]
    yield from map(OnIndicators, linear) if classes else linear
    yield trees(max_features="sqrt" if classes else min(0.5, 300 / p), random_state=0)
    yield lightgbm(X, y, learning_rate=0.05, num_leaves=8)


@prepared
def best_of_six(X, y):
    """Of an SVM grid, ridge, elastic net, PLS, ExtraTrees and LightGBM, the best on 5 folds."""
    splits = folds(y, 5)

    def cross_validated(model):
        return sum(loss(y[b], model.fit(X[a], y[a]).predict(X[b])) for a, b in splits)

    return min(candidates(X, y), key=cross_validated).fit(X, y).predict


@prepared
def tuned_lightgbm(X, y):
    """Six random settings, each stopped early on 3 folds."""
    space = {
        "num_leaves": [3, 6, 16],
        "min_child_samples": [3, 10, 20],
        "reg_lambda": [0, 3, 10],
        "extra_trees": [False, True],
    }

    def trial(settings):
        losses, rounds = [], []
        for a, b in folds(y, 3):
            model = lightgbm(X, y, n_estimators=300, **settings)
            model.fit(X[a], y[a], eval_set=[(X[b], y[b])], callbacks=[early_stopping(15, False, 0)])
            losses += model.best_score_["valid_0"].values()
            rounds.append(model.best_iteration_)
        return sum(losses), {"n_estimators": int(np.mean(rounds)) + 1, **settings}

    trials = map(trial, ParameterSampler(space, 6, random_state=0))
    return lightgbm(X, y, **min(trials, key=lambda trial: trial[0])[1]).fit(X, y).predict


def catboost(X, y):
    """300 trees on the raw columns, with CatBoost's own categories and learning rate."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    text = [name for name, kind in X.dtypes.items() if kind == "object"]
    empty = dict.fromkeys(text, "")
    model = (CatBoostClassifier if is_classes(y) else CatBoostRegressor)(
        iterations=300,
        border_count=32,
        rsm=min(1, 100 / X.shape[1]),
        cat_features=text,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    ).fit(X.fillna(empty), y)
    return lambda rows: model.predict(rows.fillna(empty)).ravel()


@prepared
def xrfm(X, y):
    """Three ridges, each with up to 3 rounds of column weights, judged on a fifth of the rows."""
    from xrfm import xRFM

    X, y = X.astype(np.float32), y if is_classes(y) else y.astype(np.float32)
    a, b = folds(y, 5)[0]
    kernel = {"kernel": "l2", "exponent": 1.0, "bandwidth": 10.0, "bandwidth_mode": "adaptive"}
    predictors = []
    for ridge in (1e-3, 1e-2, 1e-1):
        settings = {
            "model": {**kernel, "diag": True},
            "fit": {"reg": ridge, "iters": 3, "return_best_params": True, "verbose": False},
        }
        model = xRFM(settings, device="cpu", n_threads=1, random_state=0, verbose=False)
        model.fit(X[a], y[a], X[b], y[b])
        predictors.append(lambda rows, m=model: m.predict(rows.astype(np.float32)).ravel())
    return min(predictors, key=lambda predict: loss(y[b], predict(X[b])))


def other_peers():
    """Those that are installed: CatBoost and xRFM are large."""
    optional = {"CatBoost": catboost, "xRFM": xrfm}
    present = {name: fit for name, fit in optional.items() if find_spec(name.lower())}
    return {"tuned LightGBM": tuned_lightgbm, **present}
