"""Generators: series."""
