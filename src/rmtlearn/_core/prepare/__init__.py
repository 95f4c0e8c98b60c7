"""Fitted maps from a user's rows to numbers: fill, encode, scale, root, column weights."""
