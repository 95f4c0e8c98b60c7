"""Estimators: decomposition."""
