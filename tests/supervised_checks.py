"""The supervised estimators as one family, and scikit-learn's checks with the expected failures."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn.ensemble import AutoClassifier, AutoRegressor
from rmtlearn.linear_model import LinearClassifier, RobustRidge
from rmtlearn.neural_network import RandomFeatureClassifier, RandomFeatureRegressor
from rmtlearn.semi_supervised import SemiSupervisedClassifier
from rmtlearn.svm import LSSVMClassifier, LSSVMRegressor

_LAYER = {"activation": "relu", "scale": 1.0, "power": 0.5}
CLASSIFIERS = [
    AutoClassifier(random_state=0),
    LSSVMClassifier(random_state=0),
    LinearClassifier(random_state=0),
    RandomFeatureClassifier(150, **_LAYER, random_state=0),
    SemiSupervisedClassifier(random_state=0),
]
REGRESSORS = [
    AutoRegressor(random_state=0),
    LSSVMRegressor(random_state=0),
    RobustRidge(random_state=0),
    RandomFeatureRegressor(150, **_LAYER, random_state=0),
]
every_classifier, every_regressor, every_model = (
    pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)
    for models in (CLASSIFIERS, REGRESSORS, CLASSIFIERS + REGRESSORS)
)

_REPEATS = "a repeated row is still seen when it is left out, and a weighted one is not"


def supervised_checks(estimators, **other_failures):
    failures = {
        "check_sample_weight_equivalence_on_dense_data": _REPEATS,
        "check_sample_weight_equivalence_on_sparse_data": _REPEATS,
        **other_failures,
    }
    return parametrize_with_checks(estimators, expected_failed_checks=lambda _: failures)


def target_for(model, signal):
    return (signal > 0).astype(int) if is_classifier(model) else signal


def real_error(model, X, signal):
    return np.mean(np.square(model.predict(X) - target_for(model, signal)))
