"""What the theory and the estimators share."""
