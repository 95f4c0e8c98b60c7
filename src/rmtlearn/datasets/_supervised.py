"""Generators: supervised."""
