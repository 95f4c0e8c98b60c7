"""Kernel machines that choose their own kernel, width and ridge."""

from rmtlearn.svm._classifier import LSSVMClassifier
from rmtlearn.svm._regressor import LSSVMRegressor

__all__ = ["LSSVMClassifier", "LSSVMRegressor"]
