"""Estimators: linear_model."""
