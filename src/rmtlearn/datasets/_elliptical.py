"""Generators: elliptical."""
