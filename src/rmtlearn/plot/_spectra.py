"""Pictures: spectra."""
