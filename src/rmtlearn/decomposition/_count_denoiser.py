"""What a fitted `CountPCA` does to cells: score them, and estimate their expected counts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rmtlearn._core.counts.components import CountFit
from rmtlearn._core.counts.matrix import Counts, with_values
from rmtlearn._core.counts.projection import CountProjection
from rmtlearn._core.counts.whitening import ratio
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.decomposition._denoiser import hash_keys


@dataclass(frozen=True)
class CountDenoiser:
    """Row 0 of `gains` is for new cells, and row 1 for fitted ones, known by their fingerprints."""

    projection: CountProjection
    gains: Array
    fingerprints: Array

    @classmethod
    def of(cls, fit: CountFit, gains: Array) -> "CountDenoiser":
        (prints,) = fit.whitened.counts.sum(lambda block, _: ([_fingerprints(block)],))
        return cls(fit.projection, gains, np.concatenate(prints))

    def scores(self, counts: Counts) -> Matrix:
        return counts.map(self.projection.for_batches_of(counts))

    def denoise(self, counts: Counts) -> Matrix:
        fitting = replace(self, projection=self.projection.for_batches_of(counts))
        # The axes are orthonormal once the genes are weighted, which gives the way back.
        axes = ratio(self.projection.loadings, self.projection.gene_weights[:, None])
        axes /= np.sum(axes * self.projection.loadings, axis=0)
        return counts.map(partial(fitting._expected_counts, axes.T))

    def _expected_counts(self, axes: Array, block: Matrix, codes: Array) -> Array:
        depths, scores = self.projection.centered(block, codes)
        gains = self.gains[np.isin(_fingerprints(block), self.fingerprints).astype(int)]
        expected = (scores * gains) @ axes
        expected += self.projection.shares[codes]
        expected *= depths[:, None] / self.projection.factors[codes]
        return np.maximum(expected, 0, out=expected)


def _fingerprints(block: Matrix) -> Array:
    return with_values(block, block.data.astype(np.uint64)) @ hash_keys(block.shape[1])
