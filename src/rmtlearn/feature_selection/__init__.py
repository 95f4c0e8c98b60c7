"""Which features differ with a target, with false discoveries controlled."""

from rmtlearn.feature_selection._feature_test import FeatureTest

__all__ = ["FeatureTest"]
