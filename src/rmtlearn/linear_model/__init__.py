"""Linear models that tune themselves by approximate leave-one-out."""

from rmtlearn.linear_model._classifier import LinearClassifier
from rmtlearn.linear_model._robust import RobustRidge

__all__ = ["LinearClassifier", "RobustRidge"]
