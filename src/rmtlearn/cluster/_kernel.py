"""Clustering: kernel."""
