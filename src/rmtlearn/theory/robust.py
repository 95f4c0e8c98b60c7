"""Theory: robust."""
