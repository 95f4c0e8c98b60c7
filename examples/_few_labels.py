"""Draws of MNIST digits with one label in sixteen, for the figures on Laplacian learning."""

import numpy as np


def draw_digits(X, truth, digits, n_each, rng):
    """Return rows of mean variance 1, class after class; their labels or −1; and their classes."""
    pools = [np.flatnonzero(truth == digit) for digit in digits]
    n_each = min(n_each, *map(len, pools))
    rows = X[np.concatenate([rng.choice(pool, n_each, replace=False) for pool in pools])]
    rows -= rows.mean(axis=0)
    classes = np.repeat(np.arange(len(digits)), n_each)
    is_labeled = np.tile(np.arange(n_each) < n_each // 16, len(digits))
    return rows / rows.std(), np.where(is_labeled, classes, -1), classes
