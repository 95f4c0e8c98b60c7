"""The measure of agreement that the theory predicts."""

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.linalg.partitions import matched_accuracy


def overlap_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Accuracy under the best pairing of groups, rescaled so that chance is 0 and exact is 1.

    For K true groups it is (accuracy − 1/K)/(1 − 1/K). Surplus groups can make it negative.

    Parameters
    ----------
    labels_true : array of shape (n_nodes,)
        The known groups, at least two.
    labels_pred : array of shape (n_nodes,)
        The groups found.

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.graph import overlap_score
    >>> overlap_score(["a", "a", "b", "b"], [1, 1, 0, 1])
    0.5
    """
    true, found = np.asarray(labels_true), np.asarray(labels_pred)
    k = len(np.unique(true))
    if true.ndim != 1 or true.shape != found.shape or k < 2:
        raise ValueError("The overlap needs two labelings of one length, and two true groups.")
    return (k * matched_accuracy(true, found) - 1) / (k - 1)
