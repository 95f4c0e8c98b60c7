"""Scale the residuals of counts until every cell and every gene has noise of variance 1.

The expected count is a cell's depth times a gene's share in its batch. The scales are Sinkhorn's,
as in the biwhitening of Landa, Zhang and Kluger (2022), but of the squared residuals themselves,
so that no law of the noise is assumed. Depths and shares are refitted by weighted least squares as
the scales change; with plain totals, one abundant and erratic gene would make a component.

A batch multiplies each gene by a factor. Subtracting its mean would leave each kind of cell with a
batch effect of its own, so the counts are first multiplied back to the pooled shares.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rmtlearn._core.counts.matrix import Counts, batch_sums, by_batch, with_values
from rmtlearn._core.typing import Array, Matrix

# Genes seen in fewer cells than this, or than a third of them, are too rare to estimate a variance.
_FEWEST_CELLS = 10
# The relative tolerance on the genes' weights; an error of that size barely moves the noise edge.
_SETTLED, _MOST_SWEEPS = 0.05, 8
_ROUNDING = 1e-10
# A gene's factor in a batch is drawn toward 1 by this many counts. A cap keeps the few counts of a
# gene that a batch all but lacks from being blown up.
_PRIOR_COUNTS, _LARGEST_FACTOR = 10, 8


@dataclass(frozen=True)
class Whitened:
    """The matrix √cell_weight · (X · factor − depth · share) · √gene_weight, never formed.

    `factors` and `shares` have a row for each batch. The factors bring each batch to the pooled
    shares, or are 1. Weight 0 sets a cell or a gene aside.
    """

    counts: Counts
    factors: Array
    depths: Array
    shares: Array
    cell_weights: Array
    gene_weights: Array
    is_whole: bool

    @classmethod
    def of(cls, counts: Counts, *, rescale: bool = True) -> "Whitened":
        n_batches = len(counts.batches)
        totals, seen, fractions = counts.sum(partial(_survey, n_batches))
        used = seen >= np.clip(len(counts.codes) // 3, 1, _FEWEST_CELLS)
        factors = _batch_factors(totals) if rescale and n_batches > 1 else np.ones(totals.shape)
        totals *= factors
        precisions = totals.sum(axis=1)
        shares = ratio(totals, precisions[:, None])
        weights = used * ratio(precisions.sum(), totals.sum(axis=0))
        for _ in range(_MOST_SWEEPS):
            _check_enough(weights)
            sums = counts.sum(partial(_sweep, factors, shares, weights, precisions))
            products, precisions, squares, sizes = sums[:4]
            # Fitting the depths and shares takes from each gene's residuals their leverage.
            leverages = ratio(weights * shares**2, (shares**2 @ weights)[:, None])
            freedom = np.maximum(sizes - 1, 0) @ (1 - leverages)
            shares = ratio(products, precisions[:, None])
            left = squares - np.sum(products * shares, axis=0)
            before, weights = weights, ratio(freedom, left) * (used & (left > _ROUNDING * squares))
            if np.allclose(weights, before, rtol=_SETTLED, atol=0):
                break
        _check_enough(weights)
        depths, cell_weights = np.hstack(sums[4])
        unit = shares.sum(axis=1, keepdims=True)  # so that a depth is in counts
        depths, shares = depths * unit[counts.codes, 0], ratio(shares, unit)
        return cls(counts, factors, depths, shares, cell_weights, weights, not fractions)

    @property
    def n(self) -> int:
        """The degrees of freedom that the shares leave the cells."""
        codes = self.counts.codes[self.cell_weights > 0]
        return len(codes) - len(np.unique(codes))

    @property
    def p(self) -> int:
        """The degrees of freedom that the depths leave the genes."""
        return int(np.count_nonzero(self.gene_weights)) - 1

    @property
    def between_batches(self) -> float:
        """The sum of squares that the batches' own shares removed, beyond what chance gives."""
        precisions = np.bincount(self.counts.codes, self.cell_weights * self.depths**2)
        shares = self.shares / self.factors
        pooled = np.average(shares, axis=0, weights=precisions)
        fitted = shares @ (self.gene_weights * pooled) / (pooled**2 @ self.gene_weights)
        squares = precisions @ (shares - np.outer(fitted, pooled)) ** 2 @ self.gene_weights
        return max(float(squares) - (len(precisions) - 1) * self.p, 0.0)

    def gram_times(self, vectors: Array) -> Array:
        """ZᵀZ · vectors for the whitened matrix Z, in one pass."""
        roots = np.sqrt(self.gene_weights)[:, None]
        scaled = roots * vectors
        summarize = partial(
            _gram_times, self.factors, np.ascontiguousarray(scaled, "f4"), self.shares @ scaled
        )
        product, by_batches = self.counts.sum(summarize, self.depths, self.cell_weights)
        return roots * (product - self.shares.T @ by_batches)


def _batch_factors(totals: Array) -> Array:
    """What multiplies each gene's total in each batch to give it its pooled share."""
    expected = np.outer(totals.sum(axis=1), ratio(totals.sum(axis=0), totals.sum()))
    return np.minimum((expected + _PRIOR_COUNTS) / (totals + _PRIOR_COUNTS), _LARGEST_FACTOR)


def rescaled(block: Matrix, codes: Array, factors: Array, dtype: str = "f8") -> Matrix:
    """The block times the factors of each row's batch."""
    if (factors == 1).all():
        return with_values(block, block.data.astype(dtype, copy=False))
    places = np.repeat(codes * factors.shape[1], np.diff(block.indptr)) + block.indices
    return with_values(
        block, np.multiply(block.data, factors.astype(dtype).take(places), dtype=dtype)
    )


def depths_of(block: Matrix, codes: Array, shares: Array, gene_weights: Array) -> Array:
    """Each cell's weighted least-squares multiple of its batch's shares."""
    depths = np.empty(len(codes))
    for batch, rows, part in by_batch(block, codes):
        weighted = gene_weights * shares[batch]
        depths[rows] = ratio(part @ weighted, weighted @ shares[batch])
    return depths


def ratio(top: Array | float, bottom: Array | float) -> Array:
    """Top / bottom, or 0 where `bottom` is not positive."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


def _check_enough(gene_weights: Array) -> None:
    if np.count_nonzero(gene_weights) < 2:
        raise ValueError(
            "Fewer than two genes are seen in enough cells and vary within a batch, so there is "
            "nothing to decompose. Check that rows are cells, and that a batch has many of them."
        )


def _survey(n_batches: int, block: Matrix, codes: Array) -> tuple[Array, Array, int]:
    """Each gene's total in each batch, the cells that have it, and the number of fractions."""
    totals = np.zeros((n_batches, block.shape[1]))
    for batch, _, part in by_batch(block, codes):
        totals[batch] = np.ones(part.shape[0]) @ part
    seen = np.ones(len(codes)) @ with_values(block, block.data > 0)
    is_float = block.dtype.kind == "f"
    return totals, seen, int(np.count_nonzero(block.data != np.rint(block.data))) if is_float else 0


def _sweep(
    factors: Array, shares: Array, weights: Array, precisions: Array, block: Matrix, codes: Array
) -> tuple[Array, Array, Array, Array, list[Array]]:
    """Fit each cell's depth and weight, and sum what it takes to refit the genes'."""
    block = rescaled(block, codes, factors)
    squared, p = with_values(block, block.data**2), int(np.count_nonzero(weights)) - 1
    depths = depths_of(block, codes, shares, weights)
    left = np.maximum(squared @ weights - depths**2 * (shares**2 @ weights)[codes], 0)
    cell_weights = (depths > 0) * ratio(p, left + p * ratio(depths**2, precisions[codes]))
    products = np.zeros(shares.shape)
    for batch, rows, part in by_batch(block, codes):
        products[batch] = (cell_weights * depths)[rows] @ part
    return (
        products,
        np.bincount(codes, cell_weights * depths**2, len(shares)),
        cell_weights @ squared,
        np.bincount(codes, depths > 0, len(shares)),
        [np.array([depths, cell_weights])],
    )


def _gram_times(
    factors: Array,
    vectors: Array,
    expected: Array,
    block: Matrix,
    codes: Array,
    depths: Array,
    weights: Array,
) -> tuple[Array, Array]:
    block = rescaled(block, codes, factors, "f4")
    scores = weights[:, None] * (block @ vectors - depths[:, None] * expected[codes])
    product = block.T @ scores.astype("f4")
    return product.astype(float), batch_sums(codes, len(expected), depths) @ scores
