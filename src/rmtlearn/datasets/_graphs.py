"""Generators: graphs."""
