"""Counts of genes in cells of several kinds."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rmtlearn._core.data.blocks import row_slices
from rmtlearn._core.data.validation import (
    as_generator,
    check_count,
    check_non_negative,
    check_positive,
)
from rmtlearn._core.typing import Array, Seed

# The standard deviations of the logs, about as in droplet sequencing.
_GENE_SPREAD, _DEPTH_SPREAD, _BATCH_SPREAD = 1.2, 0.5, 0.3


def make_counts(
    sizes: Sequence[int],
    n_features: int = 1000,
    *,
    depth: float = 1000,
    n_markers: int = 25,
    fold_change: float = 4,
    dispersion: float = 0.1,
    n_batches: int = 1,
    random_state: Seed = None,
) -> tuple[sparse.csr_array, Array, Array]:
    """Draw negative-binomial counts for kinds of cell, one kind after the other.

    The cells' depths, the genes' shares and each batch's effect on each gene are log-normal.

    Parameters
    ----------
    sizes : sequence of int
        The number of cells of each kind. One kind is pure noise.
    n_features : int
        The number of genes.
    depth : float
        The total count of a median cell.
    n_markers : int
        How many genes each kind raises: the first kind the first `n_markers`, and so on.
    fold_change : float
        The factor by which it raises them.
    dispersion : float
        A count of mean μ has variance μ + dispersion · μ². 0 is Poisson.
    n_batches : int
        Each cell is put in one of this many batches at random.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : sparse array of int, of shape (n_samples, n_features)
    y : array of int, of shape (n_samples,)
        Each cell's kind.
    batch : array of int, of shape (n_samples,)

    Examples
    --------
    >>> from rmtlearn.datasets import make_counts
    >>> X, y, _ = make_counts([200, 200], 300, random_state=0)
    >>> X.shape, bool(X[y == 0][:, :25].sum() > 3 * X[y == 1][:, :25].sum())
    ((400, 300), True)
    """
    for size in sizes:
        check_count("each size", size)
    check_count("n_markers", n_markers, minimum=0)
    check_count("n_features", n_features, minimum=max(n_markers * len(sizes), 1))
    check_count("n_batches", n_batches)
    check_positive("depth", depth)
    check_positive("fold_change", fold_change)
    check_non_negative("dispersion", dispersion)
    rng, y = as_generator(random_state), np.repeat(np.arange(len(sizes)), sizes)
    profiles = np.tile(rng.lognormal(0, _GENE_SPREAD, n_features), (len(sizes), 1))
    for kind, profile in enumerate(profiles):
        profile[kind * n_markers : (kind + 1) * n_markers] *= fold_change
    effects = rng.lognormal(0, _BATCH_SPREAD, (n_batches, n_features))
    batch = rng.integers(n_batches, size=len(y))
    depths = depth * rng.lognormal(0, _DEPTH_SPREAD, (len(y), 1))

    def draw(rows: slice) -> sparse.csr_array:
        means = profiles[y[rows]] * effects[batch[rows]]
        means *= depths[rows] / means.sum(axis=1, keepdims=True)
        if dispersion:
            means *= rng.gamma(1 / dispersion, dispersion, means.shape)
        return sparse.csr_array(rng.poisson(means).astype(np.int32))

    return sparse.vstack(list(map(draw, row_slices(len(y), n_features))), format="csr"), y, batch
