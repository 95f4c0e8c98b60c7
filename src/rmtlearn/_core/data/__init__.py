"""Checked input, read by blocks: arrays, sparse matrices, memory maps and Dask."""
