"""Kernel machines that choose their own kernel, width and ridge."""

from rmtlearn.svm._estimators import LSSVMClassifier, LSSVMRegressor

__all__ = ["LSSVMClassifier", "LSSVMRegressor"]
