"""Random neural networks, which train in one solve."""

from rmtlearn.neural_network._echo_state._backtest import BacktestScores
from rmtlearn.neural_network._echo_state._forecaster import EchoStateForecaster
from rmtlearn.neural_network._echo_state._regressor import EchoStateRegressor
from rmtlearn.neural_network._random_features._estimators import (
    RandomFeatureClassifier,
    RandomFeatureRegressor,
)
from rmtlearn.neural_network._random_features._transformer import RandomFeatures

__all__ = [
    "BacktestScores",
    "EchoStateForecaster",
    "EchoStateRegressor",
    "RandomFeatureClassifier",
    "RandomFeatureRegressor",
    "RandomFeatures",
]
