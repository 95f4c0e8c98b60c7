"""Model files: a fitted estimator as arrays and JSON."""
