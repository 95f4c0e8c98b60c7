"""Pictures: random_features."""
