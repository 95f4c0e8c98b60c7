"""How clearly one coordinate falls into groups."""

import numpy as np

from rmtlearn._core.typing import Array

_N_CUTS = 41
# The share of a Gaussian's variance that is left inside its best two and three parts, once 2% of
# it is clipped at each end.
_GAUSSIAN_SHARES = (0.340, 0.167)


def split_scores(columns: Array) -> Array:
    """For each column, the log of how much better it splits in two or three than a Gaussian does.

    A Gaussian scores 0, with a standard error of 1/√n. Clipping the ends and keeping every part
    above 5% of the rows stops a few outliers from passing for a group.
    """
    n = len(columns)
    smallest = max(3, n // 20)
    if n < 2 * smallest:
        return np.zeros(columns.shape[1])
    values = np.sort(np.asarray(columns.T, dtype=np.float64), axis=1)
    values = np.clip(values, values[:, [n // 50]], values[:, [n - 1 - n // 50]])
    values -= values.mean(axis=1, keepdims=True)
    total = np.einsum("ij,ij->i", values, values)

    cuts = np.unique(np.linspace(smallest, n - smallest, _N_CUTS).astype(int))
    sums = values.cumsum(axis=1)[:, cuts - 1]
    below, above = sums**2 / cuts, sums**2 / (n - cuts)
    low, high = np.nonzero(cuts - cuts[:, None] >= smallest)
    middle = (sums[:, high] - sums[:, low]) ** 2 / (cuts[high] - cuts[low])
    in_two = (below + above).max(axis=1)
    in_three = (below[:, low] + middle + above[:, high]).max(axis=1, initial=0)

    left_over = 1 - np.array([in_two, in_three]).T / np.maximum(total, 1e-300)[:, None]
    scores = np.log(_GAUSSIAN_SHARES / np.maximum(left_over, 1e-12)).max(axis=1)
    return np.where(total > 0, scores, 0)
