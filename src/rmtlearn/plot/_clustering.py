"""Pictures: clustering."""
