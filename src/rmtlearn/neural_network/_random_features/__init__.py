"""Estimators: random_features."""
