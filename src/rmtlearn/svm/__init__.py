"""Estimators: svm."""
