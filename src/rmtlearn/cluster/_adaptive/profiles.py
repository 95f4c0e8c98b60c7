"""What sets each cluster apart, in the user's own features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.partitions import one_hot
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster._adaptive.coordinates import column_means

_MAX_MARKERS = 5


@dataclass(frozen=True)
class Profile:
    """A cluster's spread relative to that of all rows, and the features that mark it.

    `effects` are its mean less that of the other rows, in standard deviations of the feature.
    """

    spread: float
    features: Array
    effects: Array


def profiles(rows: Matrix, labels: Array) -> list[Profile]:
    """Describe each cluster, leaving out differences that one of p features would show by luck."""
    n, p = rows.shape
    rows = rows if sparse.issparse(rows) else rows - column_means(rows)
    members = one_hot(labels, labels.max() + 1)
    sizes = members.sum(axis=0)[:, None]
    means, squares = members.T @ rows / sizes, members.T @ (rows * rows) / sizes
    overall = (sizes * means).sum(axis=0) / n
    variances = np.maximum((sizes * squares).sum(axis=0) / n - overall**2, 1e-300)
    spreads = np.sqrt(np.maximum(squares - means**2, 0).sum(axis=1) / variances.sum())

    others = np.maximum(n - sizes, 1)
    effects = (means - overall) * n / others / np.sqrt(variances)
    luck = np.sqrt(2 * np.log(10 * p) * (1 / sizes + 1 / others))
    effects[np.abs(effects) < luck] = 0
    found = []
    for spread, effect in zip(spreads, effects, strict=True):
        marked = np.flatnonzero(effect)
        best = marked[np.argsort(-np.abs(effect[marked]), kind="stable")[:_MAX_MARKERS]]
        found.append(Profile(float(spread), best, effect[best]))
    return found
