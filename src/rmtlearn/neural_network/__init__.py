"""Random neural networks, which train in one solve."""

from rmtlearn.neural_network._echo_state.backtest import BacktestScores
from rmtlearn.neural_network._echo_state.forecaster import EchoStateForecaster
from rmtlearn.neural_network._echo_state.regressor import EchoStateRegressor
from rmtlearn.neural_network._random_features.estimators import (
    RandomFeatureClassifier,
    RandomFeatureRegressor,
)
from rmtlearn.neural_network._random_features.transformer import RandomFeatures

__all__ = [
    "BacktestScores",
    "EchoStateForecaster",
    "EchoStateRegressor",
    "RandomFeatureClassifier",
    "RandomFeatureRegressor",
    "RandomFeatures",
]
