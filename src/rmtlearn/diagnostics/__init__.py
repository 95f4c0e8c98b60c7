"""Estimators: diagnostics."""
