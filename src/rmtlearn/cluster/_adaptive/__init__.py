"""Spectral clustering that chooses its own coordinates, graph and number of clusters.

`estimator` reads top down. It draws on `coordinates` and `channels` (where classes can differ),
`routes` (which of those to cluster), `graph` and `cuts` (how), `search` and `evidence` (how many),
and `null_test` and `overlap` (whether at all).
"""
