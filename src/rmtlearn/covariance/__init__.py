"""Estimators: covariance."""
