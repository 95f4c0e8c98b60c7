"""Theory: erm."""
