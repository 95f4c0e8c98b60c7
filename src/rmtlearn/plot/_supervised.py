"""Pictures: supervised."""
