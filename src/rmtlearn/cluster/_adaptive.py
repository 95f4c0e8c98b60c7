"""Clustering: adaptive."""
