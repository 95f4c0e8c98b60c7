"""Theory: echo_state."""
