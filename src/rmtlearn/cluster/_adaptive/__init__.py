"""Spectral clustering that chooses its own coordinates, graph and number of clusters.

`estimator` reads top down. It draws on `coordinates` and `channels` (where classes can differ),
`routes` (which of those to cluster), `graph` and `cuts` (how), and `null_test` (whether at all).
"""
