"""What sets each cluster apart, in the user's own features."""

import numpy as np
from scipy import sparse

from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.coordinates import centered, column_means

_MAX_MARKERS = 5


def profile(rows: Matrix, labels: Array) -> tuple[Array, Array]:
    """Return each cluster's spread, as a share of that of all rows, and its feature effects.

    An effect is the cluster's mean less that of the other rows, in standard deviations.
    """
    n = rows.shape[0]
    rows = rows if sparse.issparse(rows) else centered(rows, column_means(rows))
    members = one_hot(labels, labels.max() + 1, rows.dtype.type)
    sizes = members.sum(axis=0, dtype=float)[:, None]
    means, squares = members.T @ rows / sizes, members.T @ (rows * rows) / sizes
    overall = (sizes * means).sum(axis=0) / n
    variances = np.maximum((sizes * squares).sum(axis=0) / n - overall**2, 1e-300)
    spreads = np.sqrt(np.maximum(squares - means**2, 0).sum(axis=1) / variances.sum())
    return spreads, (means - overall) * n / np.maximum(n - sizes, 1) / np.sqrt(variances)


def markers(effects: Array, signals: tuple[str, ...]) -> Array:
    """Each cluster's strongest features; none if the clusters do not differ in their means."""
    count = _MAX_MARKERS if {"mean", "distance"} & set(signals) else 0
    return np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
