"""One fit for any table: a blend of kernel machines, sparse linear models and boosted trees."""

from rmtlearn.ensemble._estimators import AutoClassifier, AutoRegressor

__all__ = ["AutoClassifier", "AutoRegressor"]
