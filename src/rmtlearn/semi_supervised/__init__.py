"""Estimators: semi_supervised."""
