"""Eigenpairs, the noise edge, neighbors, Nyström features and solvers."""
