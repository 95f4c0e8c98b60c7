"""Pictures: covariance."""
