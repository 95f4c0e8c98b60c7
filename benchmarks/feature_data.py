"""Real gene tables with planted effects, for the benchmarks and the tests."""

import numpy as np
from scipy import special, stats

GENE_TABLES = [
    "singh_prostate",
    "golub_leukemia",
    "alon_colon",
    "khan_srbct",
    "wide/tox_171",
    "wide/su",
]


def normal_scores(X, n_columns=3000):
    """Some of the columns, each made normal through its ranks."""
    X = X[:, np.random.default_rng(0).permutation(X.shape[1])[:n_columns]]
    return special.ndtri(stats.rankdata(X, axis=0) / (len(X) + 1))


def planted(table, rng, n_rows=60, shift=0.8, batch_share=0.0):
    """Random rows with random labels, and 5% of the columns shifted in one class.

    A batch holds four fifths of one class and a fifth of the other, and moves `batch_share` of the
    columns, each by a standard normal amount. Returns X, y, the shifted columns and the batch.
    """
    X, y = table[rng.permutation(len(table))[:n_rows]], np.arange(n_rows) % 2
    real = (rng.permutation(X.shape[1]) < X.shape[1] // 20) & (shift != 0)
    batch = np.where(np.arange(n_rows) < 2 * round(0.4 * n_rows), y, 1 - y)
    moves = rng.standard_normal(X.shape[1]) * (rng.random(X.shape[1]) < batch_share)
    return X + shift * np.outer(y, real) + np.outer(batch, moves), y, real, batch


def false_share_and_power(found, real):
    return (found & ~real).sum() / max(found.sum(), 1), (found & real).sum() / max(real.sum(), 1)
