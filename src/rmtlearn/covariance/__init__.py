"""Covariance matrices that can be inverted when p ≈ n, portfolio risk, and outliers."""

from rmtlearn.covariance._nonlinear_shrinkage import NonlinearShrinkage
from rmtlearn.covariance._outlier_detector import OutlierDetector
from rmtlearn.covariance._risk.forecaster import RiskForecaster
from rmtlearn.covariance._robust_covariance import RobustCovariance

__all__ = ["NonlinearShrinkage", "OutlierDetector", "RiskForecaster", "RobustCovariance"]
