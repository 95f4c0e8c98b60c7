"""Pictures: graph."""
