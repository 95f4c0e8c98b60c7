"""The numerics that topics share, each written once. Nothing here is public."""
