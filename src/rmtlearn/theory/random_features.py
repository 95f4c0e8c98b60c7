"""Theory: random_features."""
