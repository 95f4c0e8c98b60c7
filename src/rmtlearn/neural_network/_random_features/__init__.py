"""One hidden layer of random neurons, with a ridge readout."""

from rmtlearn.neural_network._random_features._estimators import (
    RandomFeatureClassifier,
    RandomFeatureRegressor,
)
from rmtlearn.neural_network._random_features._transformer import RandomFeatures

__all__ = ["RandomFeatureClassifier", "RandomFeatureRegressor", "RandomFeatures"]
