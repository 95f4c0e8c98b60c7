"""What a fit says: its summary, cautions and progress."""
