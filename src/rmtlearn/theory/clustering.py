"""Theory: clustering."""
