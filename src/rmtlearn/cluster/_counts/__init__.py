"""Clustering of counts: separated groups of cells, and their marker genes."""
