"""Theory: graphs."""
