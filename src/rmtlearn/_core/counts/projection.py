"""The fitted map from a cell's counts to its scores."""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.counts.matrix import NO_BATCH, Counts, batch_sums
from rmtlearn._core.counts.mixing import balanced_sample, matched_to, share_of_strangers
from rmtlearn._core.counts.whitening import depths_of, ratio, rescaled
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array, Matrix

# The shift of fewer cells takes a good part of each one's own signal with it.
_FEWEST_TO_MATCH = 20


@dataclass(frozen=True)
class CountProjection:
    """scores = (counts · factors[batch] / depth − shares[batch]) · loadings + shifts[batch].

    `reference` has the scores of some fitted cells, to which a new batch is matched. A cell with no
    count in any gene of positive weight has scores of 0.
    """

    batches: Array
    factors: Array
    shares: Array
    gene_weights: Array
    loadings: Array
    shifts: Array
    reference: Array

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
        """The projection whose batches are those of `counts`."""
        if (counts.batches[0] == NO_BATCH) != (self.batches[0] == NO_BATCH):
            given = "without" if self.batches[0] == NO_BATCH else "with"
            raise ValueError(f"The model was fitted {given} batch, so call it {given} batch too.")
        places = np.searchsorted(self.batches, counts.batches) % len(self.batches)
        factors, shares, shifts = self.factors[places], self.shares[places], self.shifts[places]
        new = self.batches[places] != counts.batches
        if new.any():
            # Centering a new batch on itself would be wrong unless it had the fitted mix of kinds.
            (totals,) = counts.sum(lambda block, codes: (batch_sums(codes, len(new)) @ block,))
            totals = totals.toarray()[new]
            factors[new], shares[new] = 1, ratio(totals, totals.sum(axis=1, keepdims=True))
            origin = np.mean(self.shares @ self.loadings - self.shifts, axis=0)
            shifts[new] = shares[new] @ self.loadings - origin
        found = replace(self, batches=counts.batches, factors=factors, shares=shares, shifts=shifts)
        return found._matched(counts, new) if new.any() and self.reference.size else found

    def _matched(self, counts: Counts, new: Array) -> "CountProjection":
        """A copy in which the `new` batches are shifted onto the reference."""
        sample = counts.take(np.sort(balanced_sample(counts.codes)))
        scores, shifts = self(sample.X, sample.codes), self.shifts.copy()
        for batch in np.flatnonzero(new):
            shifts[batch] += self._shift_of(scores[sample.codes == batch], self.batches[batch])
        return replace(self, shifts=shifts)

    def _shift_of(self, scores: Array, name: str) -> Array:
        """The shift that takes out a new batch's effect."""
        shift = matched_to(self.reference, scores)
        if len(scores) < _FEWEST_TO_MATCH:
            caution(
                "A batch that the fit did not see is placed by its own cells, and one has under "
                f"{_FEWEST_TO_MATCH}. Pass each new batch whole."
            )
        elif share := share_of_strangers(self.reference, scores + shift):
            caution(
                f"In the new batch {str(name)!r}, {share:.0%} of the cells resemble no fitted "
                "cell, so their results are guesses. Fit again on all the batches together."
            )
        return shift
