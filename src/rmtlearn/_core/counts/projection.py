"""The fitted map from a cell's counts to its scores."""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.counts.matrix import NO_BATCH, Counts, batch_sums
from rmtlearn._core.counts.whitening import batch_factors, depths_of, ratio, rescaled
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array, Matrix

# The mean of fewer cells takes a good part of each one's own signal with it.
_FEWEST_TO_CENTER = 20


@dataclass(frozen=True)
class CountProjection:
    """scores = (counts · factors[batch] / depth − shares[batch]) · loadings + shifts[batch].

    `pooled` gives a new batch its factors. A cell with no count in any gene of positive weight has
    scores of 0.
    """

    batches: Array
    pooled: Array
    factors: Array
    shares: Array
    gene_weights: Array
    loadings: Array
    shifts: Array

    def __call__(self, block: Matrix, codes: Array) -> Array:
        depths, scores = self.centered(block, codes)
        return scores + self.shifts[codes] * (depths > 0)[:, None]

    def centered(self, block: Matrix, codes: Array) -> tuple[Array, Array]:
        """Each cell's depth, and its scores about the mean of its batch."""
        block = rescaled(block, codes, self.factors)
        depths = depths_of(block, codes, self.shares, self.gene_weights)
        expected = depths[:, None] * (self.shares @ self.loadings)[codes]
        return depths, ratio(block @ self.loadings - expected, depths[:, None])

    def for_batches_of(self, counts: Counts) -> "CountProjection":
        """The projection whose batches are those of `counts`. A new one is centered on itself."""
        if (counts.batches[0] == NO_BATCH) != (self.batches[0] == NO_BATCH):
            given = "without" if self.batches[0] == NO_BATCH else "with"
            raise ValueError(f"The model was fitted {given} batch, so call it {given} batch too.")
        places = np.searchsorted(self.batches, counts.batches) % len(self.batches)
        factors, shares, shifts = self.factors[places], self.shares[places], self.shifts[places]
        if (new := self.batches[places] != counts.batches).any():
            (totals,) = counts.sum(lambda block, codes: (batch_sums(codes, len(new)) @ block,))
            totals = totals.toarray()[new]
            factors[new] = batch_factors(totals, self.pooled)
            totals *= factors[new]
            shares[new], shifts[new] = ratio(totals, totals.sum(axis=1, keepdims=True)), 0
            if np.bincount(counts.codes)[new].min() < _FEWEST_TO_CENTER:
                caution(
                    "A batch that the fit did not see is centered on its own cells, and one has "
                    f"under {_FEWEST_TO_CENTER}. Pass each new batch whole."
                )
        return replace(self, batches=counts.batches, factors=factors, shares=shares, shifts=shifts)
