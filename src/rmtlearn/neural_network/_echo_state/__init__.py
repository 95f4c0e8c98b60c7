"""Echo-state networks: regression on sequences, and forecasting."""

from rmtlearn.neural_network._echo_state._backtest import BacktestScores
from rmtlearn.neural_network._echo_state._forecaster import EchoStateForecaster
from rmtlearn.neural_network._echo_state._regressor import EchoStateRegressor

__all__ = ["BacktestScores", "EchoStateForecaster", "EchoStateRegressor"]
