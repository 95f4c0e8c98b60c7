"""Sizes that several methods go by: one constant for each idea."""

# With fewer features, a row's direction says too little of it, and plain distances are used.
FEW_FEATURES = 16
# Enough rows to know an error rate to within a point, or a column's mean and spread.
ENOUGH_ROWS = 5000
# A permutation test decomposes a kernel of at most this many rows.
TESTED_ROWS = 1000
# The length of a table in a summary.
MAX_LISTED = 10
