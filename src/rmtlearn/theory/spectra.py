"""Theory: spectra."""
