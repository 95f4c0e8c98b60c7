"""What sets each cluster apart, in the user's own features."""

import numpy as np
from scipy import sparse

from rmtlearn._core.partitions import one_hot
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.coordinates import column_means

_MAX_MARKERS = 5


def profile(rows: Matrix, labels: Array) -> tuple[Array, Array]:
    """Return each cluster's spread, as a share of that of all rows, and its feature effects.

    An effect is the cluster's mean less that of the other rows, in standard deviations.
    """
    n = rows.shape[0]
    rows = rows if sparse.issparse(rows) else rows - column_means(rows)
    members = one_hot(labels, labels.max() + 1)
    sizes = members.sum(axis=0)[:, None]
    means, squares = members.T @ rows / sizes, members.T @ (rows * rows) / sizes
    overall = (sizes * means).sum(axis=0) / n
    variances = np.maximum((sizes * squares).sum(axis=0) / n - overall**2, 1e-300)
    spreads = np.sqrt(np.maximum(squares - means**2, 0).sum(axis=1) / variances.sum())
    return spreads, (means - overall) * n / np.maximum(n - sizes, 1) / np.sqrt(variances)


def markers(effects: Array, labels: Array) -> list[Array]:
    """Each cluster's strongest features, less any that one of p features would match by luck."""
    sizes = np.bincount(labels)[:, None]
    errors = np.sqrt(1 / sizes + 1 / np.maximum(len(labels) - sizes, 1))
    # The largest of p Gaussian errors passes this about one time in thirty.
    is_clear = np.abs(effects) > errors * np.sqrt(2 * np.log(10 * effects.shape[1]))
    strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :_MAX_MARKERS]
    return [best[clear[best]] for best, clear in zip(strongest, is_clear, strict=True)]
