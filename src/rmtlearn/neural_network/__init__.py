"""Random neural networks, which train in one solve."""

from rmtlearn.neural_network._echo_state import *  # noqa: F403
from rmtlearn.neural_network._random_features import *  # noqa: F403
