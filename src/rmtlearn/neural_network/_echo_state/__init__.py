"""Estimators: echo_state."""
