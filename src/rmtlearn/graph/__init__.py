"""Estimators: graph."""
