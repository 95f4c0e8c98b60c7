"""Self-tuning machine learning for data with about as many features as samples.

The estimators live in one package a task, named as in scikit-learn: `rmtlearn.cluster`,
`rmtlearn.covariance`, `rmtlearn.svm` and so on. This module loads no numerical library.
"""

from rmtlearn._core.reporting.messages import TrustWarning
from rmtlearn._core.reporting.summary import Summary

__version__ = "0.2.0"
__all__ = ["Summary", "TrustWarning"]
