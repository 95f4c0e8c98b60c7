"""Pictures: forecast."""
