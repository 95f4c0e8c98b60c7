"""The principal components of whitened counts, the test of their number, and reasons for doubt."""

from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.counts.matrix import NO_BATCH, NOT_WHOLE, Counts
from rmtlearn._core.counts.mixing import align, balanced_sample
from rmtlearn._core.counts.projection import CountProjection
from rmtlearn._core.counts.whitening import Whitened
from rmtlearn._core.linalg.krylov import leading_eigenpairs
from rmtlearn._core.linalg.noise_edge import (
    largest_eigenvalue_law,
    tracy_widom_cdf,
    tracy_widom_threshold,
)
from rmtlearn._core.reporting.messages import caution, progress
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array

# A large atlas has hundreds of real components, and each costs time and memory in every pass.
MAX_COMPONENTS = 100
_SHOWN_IN_NOISE = 10


@dataclass(frozen=True)
class CountFit:
    """Components of whitened counts. Their eigenvalues are divided by `whitened.n`.

    `scores` are in standard deviations of a median cell's noise. `isolated` and `unmixed` are
    those of `align`.
    """

    whitened: Whitened
    eigenvalues: Array
    edge: float
    p_value: float
    axes: Array
    projection: CountProjection
    scores: Array
    isolated: Array
    unmixed: float

    @classmethod
    def of(cls, whitened: Whitened, significance: float, fewest: int, most: int) -> "CountFit":
        """Keep the components above the noise, but from `fewest` to `most` if X has that many."""
        n, counts = whitened.n, whitened.counts
        center, scale = largest_eigenvalue_law(n, whitened.p)
        edge = float(center + scale * tracy_widom_threshold(significance))
        values, vectors = leading_eigenpairs(
            whitened.gram_times,
            whitened.gene_weights > 0,
            lambda values: int(np.clip(np.sum(values > edge), fewest, most)),
        )
        sizes = whitened.depths * np.sqrt(whitened.cell_weights)
        loadings = vectors * np.sqrt(whitened.gene_weights)[:, None] * np.median(sizes[sizes > 0])
        means = (whitened.shares * (1 - np.log(whitened.factors))) @ loadings  # before rescaling
        projection = CountProjection(
            counts.batches,
            whitened.factors,
            whitened.shares,
            whitened.gene_weights,
            loadings,
            0 * means,
            np.empty((0, len(vectors.T))),
        )
        scores = np.vstack(counts.sum(lambda *block: ([projection(*block)],))[0])
        shifts, isolated, unmixed = projection.shifts, np.zeros(len(means)), 0.0
        if len(means) > 1 and scores.size and values[0] > edge:
            shifts, isolated, unmixed = align(scores, counts.codes, means)
        scores += shifts[counts.codes] * (sizes > 0)[:, None]
        if counts.batches[0] != NO_BATCH:
            projection = replace(projection, reference=scores[balanced_sample(counts.codes)])
        shown = max(len(vectors.T), int(np.sum(values > edge))) + _SHOWN_IN_NOISE
        return cls(
            whitened,
            values[:shown] / n,
            edge / n,
            1 - tracy_widom_cdf(float((values[0] - center) / scale)),
            vectors.T,
            replace(projection, shifts=shifts),
            scores,
            isolated,
            unmixed,
        )

    @property
    def rank(self) -> int:
        """The number of components above the noise."""
        return int(np.sum(self.eigenvalues > self.edge))

    @property
    def batch_share(self) -> float:
        """The share of the whitened variance that lay between batches."""
        between = self.whitened.between_batches
        return between / (between + self.whitened.n * self.whitened.p)

    def describe_preparation(self) -> str:
        """Say what was set aside and what was removed."""
        weights, batches = self.whitened.gene_weights, self.whitened.counts.batches
        text = (
            "The counts were compared with what each cell's depth predicts, and scaled so that "
            "every cell and gene is equally noisy."
        )
        if unused := int(np.sum(weights == 0)):
            text += f" The fit set aside {count_of(unused, 'gene')} seen in too few cells."
        if batches[0] != NO_BATCH:
            text += (
                f" Differences between the {count_of(len(batches), 'batch', 'batches')} held "
                f"{self.batch_share:.1%} of the variance, and were removed. So was any kind of "
                "cell that fills a batch of its own."
            )
        return text

    def check_batch_differences(self, *, found_groups: bool = True) -> None:
        """Warn that groups may have gone with the batches, if twice what is left went."""
        left = 2 * np.sum(self.eigenvalues[: self.rank] - 1) if found_groups else 0
        if self.whitened.between_batches > max(left, self.edge) * self.whitened.n:
            caution(
                "The batches differ from each other, and that was removed. If each batch holds its "
                "own kind of cell, the kinds went with it: compare with a fit without batch."
            )


def fit_counts(counts: Counts, significance: float, fewest: int, most: int) -> CountFit:
    """Whiten and decompose the counts, naming the steps and warning of what is doubtful."""
    progress("Evening out the noise of cells and genes")
    whitened = Whitened.of(counts)
    progress("Finding the components")
    fit = CountFit.of(whitened, significance, fewest, most)
    if fit.isolated.any():
        # Where batches hold different kinds of cell, rescaling takes that for a batch effect.
        progress("Trying another way to mix the batches")
        other = CountFit.of(Whitened.of(counts, rescale=False), significance, fewest, most)
        fit = min(fit, other, key=lambda one: one.unmixed)
    if not whitened.is_whole:
        caution(NOT_WHOLE)
    if empty := int(np.sum(whitened.cell_weights == 0)):
        caution(
            f"{count_of(empty, 'cell has', 'cells have')} no count in any gene that is used, so "
            "the result for them means nothing. Remove them."
        )
    if fit.isolated.any():
        caution(
            f"In batch {str(counts.batches[fit.isolated.argmax()])!r}, {fit.isolated.max():.0%} of "
            "the cells resemble no cell of another batch. They are a kind that lives in one batch "
            "only, or the batch acts on each kind of cell differently; the counts cannot tell "
            "which. Compare with a fit without batch."
        )
    return fit
