"""Generators: spectra."""
