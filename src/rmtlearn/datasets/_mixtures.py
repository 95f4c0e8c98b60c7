"""Generators: mixtures."""
