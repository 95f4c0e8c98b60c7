"""Small fits of every estimator that can be saved, and what each says of new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from rmtlearn import cluster, covariance, decomposition, linear_model, neural_network, svm
from rmtlearn.datasets import make_counts, make_mackey_glass
from rmtlearn.ensemble import AutoClassifier, AutoRegressor
from rmtlearn.feature_selection import FeatureTest
from rmtlearn.semi_supervised import SemiSupervisedClassifier

N_NEW = 6
METHODS = [
    "predict",
    "predict_proba",
    "predict_interval",
    "predict_set",
    "decision_function",
    "transform",
    "denoise",
    "mahalanobis",
    "score_samples",
    "p_values",
]


@dataclass(frozen=True)
class Case:
    """The last rows of X are new. `extras` are further arguments with a value for each row."""

    estimator: BaseEstimator
    X: Any
    y: Any = None
    extras: Mapping[str, Any] = field(default_factory=dict)

    def fit(self):
        model, old = clone(self.estimator), slice(-N_NEW)
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
        extras = {name: values[old] for name, values in self.extras.items()}
        return model.fit(self.X[old], None if self.y is None else self.y[old], **extras)

    def new_rows(self):
        return self.X[-N_NEW:], {name: values[-N_NEW:] for name, values in self.extras.items()}


def results(model, X, extras):
    """Whatever the model can say of the rows, by method."""
    if hasattr(model, "backtest"):
        return {"backtest": np.array(model.backtest(X, 0.9, **extras))}
    if hasattr(model, "value_at_risk"):
        return {"value_at_risk": np.array([model.value_at_risk(weights) for weights in X])}
    found = {name: getattr(model, name)(X, **extras) for name in METHODS if hasattr(model, name)}
    return {name: x.toarray() if sparse.issparse(x) else np.asarray(x) for name, x in found.items()}


def cases():
    rng = np.random.default_rng(0)
    kind = rng.permutation(np.arange(66) % 2)
    X = rng.standard_normal((66, 18)) + 2 * kind[:, None]
    labels, values = np.array(["no", "yes"])[kind], X[:, 0] + np.abs(X[:, 1]) * rng.random(66)
    frame = pd.DataFrame(X[:, :3], columns=["a", "b", "é"]).assign(
        a=lambda frame: frame.a.mask(frame.index % 9 == 0),
        town=rng.choice(["Oslo", "Łódź", "Sfax"], 66),
    )
    counts = sparse.csr_array(rng.poisson(0.2 + np.equal.outer(kind, np.arange(40) % 2)))
    spreads = (rng.standard_normal((66, 40)) * (1 + 2 * kind[:, None])).astype(np.float32)
    derived = np.column_stack([X, X[:, 0] - X[:, 1]])
    chaos, promotion = make_mackey_glass(900)[::4], 1.0 * (rng.random(66) < 0.3)
    walks = X[:, :2].cumsum(axis=0) + 9 * promotion[:, None]
    cells, _, batch = make_counts([40, 40], 60, n_markers=15, n_batches=2, random_state=0)
    small = {"n_units": 20, "n_reservoirs": 1, "n_lags": 6}
    return {
        "svm_frame": Case(svm.LSSVMClassifier(), frame, labels),
        "svm_sparse": Case(svm.LSSVMClassifier(), counts, kind),
        "svm_spreads": Case(svm.LSSVMClassifier(), spreads, kind == 1),
        "svm_values": Case(svm.LSSVMRegressor(n_landmarks=20), X, values),
        "auto_classes": Case(AutoClassifier(), frame, labels),
        "auto_values": Case(AutoRegressor(), X[:, :4], np.exp(values)),
        "linear": Case(linear_model.LinearClassifier(), frame, labels),
        "robust_ridge": Case(linear_model.RobustRidge(), X, values),
        "semi_supervised": Case(SemiSupervisedClassifier(), X, np.where(values > 1, kind, -1)),
        "random_classes": Case(neural_network.RandomFeatureClassifier(20), X, labels),
        "random_values": Case(neural_network.RandomFeatureRegressor(20), frame, values),
        "random_features": Case(neural_network.RandomFeatures(20), X),
        "sequence": Case(neural_network.EchoStateRegressor(**small), chaos[:-2, None], chaos[2:]),
        "forecast": Case(neural_network.EchoStateForecaster(2, **small), chaos),
        "forecast_inputs": Case(
            neural_network.EchoStateForecaster(**small), walks, extras={"exogenous": promotion}
        ),
        "clusters": Case(cluster.AdaptiveSpectralClustering(), X),
        "clusters_sparse": Case(cluster.AdaptiveSpectralClustering(2), counts),
        "clusters_spreads": Case(cluster.AdaptiveSpectralClustering(2), spreads),
        "features": Case(FeatureTest(), np.where(np.arange(18) < 9, X, spreads[:, :18]), labels),
        "pca": Case(decomposition.SpikedPCA(), derived),
        "count_pca": Case(decomposition.CountPCA(), cells, extras={"batch": batch}),
        "count_clusters": Case(cluster.CountClustering(), cells),
        "shrinkage": Case(covariance.NonlinearShrinkage(), X),
        "robust_covariance": Case(covariance.RobustCovariance(), X),
        "risk": Case(covariance.RiskForecaster(5), X - 1),
        "outliers": Case(covariance.OutlierDetector(), X),
    }
