"""Theory: _laws."""
