"""Theory: semi_supervised."""
