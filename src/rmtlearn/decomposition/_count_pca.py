"""Principal component analysis of counts."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.counts.components import MAX_COMPONENTS, CountFit, fit_counts
from rmtlearn._core.counts.matrix import Counts
from rmtlearn._core.data.blocks import is_lazy
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import check_count, check_fraction, feature_names
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.decomposition._count_denoiser import CountDenoiser
from rmtlearn.decomposition._shrinkage import spike_gains
from rmtlearn.decomposition._wording import describe_reliability, describe_signal, list_components
from rmtlearn.theory.spectra import spike_limit, spike_strength


class CountPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """PCA of raw counts, such as single cells', that tests how many components are real.

    The noise of a count grows with its mean, and the largest component of raw counts is each
    cell's depth. Here each count is compared with what its cell's depth and its batch predict, and
    the residuals are scaled until every cell and gene is equally noisy. Noise alone then stays
    under the Marchenko–Pastur edge. Nothing is logged, and no genes need to be chosen.

    X may be an array, a DataFrame, a sparse matrix, an AnnData (backed or not), a memory map, an
    array of Zarr or h5py, or a Dask array. It is read in 15 to 30 passes by blocks of rows, and is
    never made dense. Each pass takes time in proportion to the counts that are not 0. Memory is a
    few hundred numbers for each gene, and the scores.

    Parameters
    ----------
    n_components : int or "auto"
        How many components to keep, up to 100. "auto" keeps those that pass the test, which may be
        none.
    significance : float
        A bound on the chance of finding a component when genes are independent given the depth.
    verbose : bool
        Whether to name each step as it starts.

    Attributes
    ----------
    n_components_ : int
        The number of components kept.
    p_value_ : float
        The test of "no component".
    components_ : array of shape (n_components, n_features)
        Orthonormal directions in the scaled residuals; 0 for a gene that was set aside.
    explained_variance_ : array of shape (n_components,)
        The variance along each true direction, without the eigenvalue's bias. A gene's is 1.
    explained_variance_ratio_ : array of shape (n_components,)
        The same, as a share of the total variance of the scaled residuals.
    reliability_ : array of shape (n_components,)
        The squared cosine between each component and the true ones, from 0 (noise) to 1.
    eigenvalues_ : array
        The leading sample eigenvalues, descending. Those within the noise are lower bounds.
    noise_edge_ : float
        The eigenvalue that a component must pass.
    depth_ : array of shape (n_samples,)
        Each fitted cell's total count, estimated with less weight on the genes that vary most.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : array of str
        Their names, if they had any.

    References
    ----------
    Landa, Zhang and Kluger (2022), Biwhitening reveals the rank of a count matrix.

    Examples
    --------
    >>> from rmtlearn.datasets import make_counts
    >>> from rmtlearn.decomposition import CountPCA
    >>> X, kinds, _ = make_counts([100, 100, 100], 500, random_state=0)
    >>> CountPCA().fit_transform(X).shape
    (300, 2)
    >>> CountPCA().fit(X[kinds == 0]).n_components_
    0
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        n_components: int | Literal["auto"] = "auto",
        *,
        significance: float = 0.01,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.significance = significance
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any = None, *, batch: Any = None) -> Self:
        """Find the components of X, which has a row for each cell and a column for each gene.

        `batch` has each cell's batch, whose effect on each gene is removed; for an AnnData it may
        name a column of `obs`. `y` is ignored.
        """
        fewest, most = self._check_settings()
        counts = Counts.checked(self, X, batch, fitting=True)
        fit = fit_counts(counts, self.significance, fewest, most)
        self._check_number(fit, fewest)
        strengths = self._record(fit)
        gains = spike_gains(strengths, fit.whitened.p / fit.whitened.n)
        self._predictor = CountDenoiser.of(fit, np.array([gains.new, gains.fitted]))
        return self

    def transform(self, X: Matrix, *, batch: Any = None) -> Matrix:
        """Return each cell's scores, free of its depth and batch; lazily for a Dask array.

        Their unit is the noise of a cell of median depth. Give `batch` if `fit` had it. A batch
        that `fit` did not see is matched to the fitted cells by its own, so pass them all at once.
        """
        counts = Counts.checked(self, X, batch, fitting=False)
        return self._predictor.scores(counts)

    def fit_transform(self, X: Matrix, y: Any = None, *, batch: Any = None) -> Matrix:
        """Fit, and return the scores of the same cells."""
        return self.fit(X, batch=batch).transform(X, batch=batch)

    def denoise(self, X: Matrix, *, batch: Any = None) -> Matrix:
        """Estimate the mean behind each count, at the cell's own depth and in its own batch.

        The result is dense. A DataFrame stays one, and a Dask array stays lazy. The cells may be
        new, or those of `fit`.
        """
        counts = Counts.checked(self, X, batch, fitting=False)
        if not is_lazy(counts.X):
            needed = 8 * counts.X.shape[0] * counts.X.shape[1]
            require_memory(needed, "The denoised table", "Pass fewer rows, or a Dask array.")
        progress("Removing the noise")
        denoised = self._predictor.denoise(counts)
        return type(X)(denoised, X.index, X.columns) if hasattr(X, "iloc") else denoised

    def summary(self) -> Summary:
        """Say how many components are real, and how far to trust each."""
        check_is_fitted(self)
        shared = ["n_components", "p_value", "noise_edge", "explained_variance", "reliability"]
        facts = {"n_samples": len(self.depth_), "n_features": self.n_features_in_}
        facts |= {name: getattr(self, f"{name}_") for name in shared}
        found, asked = (
            int(np.sum(self.eigenvalues_ > self.noise_edge_)),
            self.n_components != "auto",
        )
        verdict = describe_signal(found, self.p_value_, self.explained_variance_ratio_, asked=asked)
        listing = list_components(
            self.components_,
            feature_names(self),
            eigenvalue=self.eigenvalues_,
            corrected=self.explained_variance_,
            reliability=self.reliability_,
        )
        details = [describe_reliability(self.reliability_), self._preparation]
        return Summary(verdict, details, self._cautions, facts, [listing])

    def _check_settings(self) -> tuple[int, int]:
        """Return the fewest and the most components to keep."""
        check_count("n_components", self.n_components, minimum=0, auto=True)
        check_fraction("significance", self.significance)
        if self.n_components == "auto":
            return 0, MAX_COMPONENTS
        if self.n_components > MAX_COMPONENTS:
            raise ValueError(f"n_components is at most {MAX_COMPONENTS}; got {self.n_components}.")
        return self.n_components, self.n_components

    def _check_number(self, fit: CountFit, asked: int) -> None:
        if asked > len(fit.axes):
            raise ValueError(
                f"n_components={asked} is more than the rank of the residuals, {len(fit.axes)} "
                f"(n_samples={len(fit.scores)}, n_features={self.n_features_in_})."
            )
        if asked > fit.rank:
            caution(
                f"Only {fit.rank} of the {asked} components stand above the noise; do not read "
                'meaning into the others, or use n_components="auto".'
            )
        if self.n_components == "auto" and fit.rank > MAX_COMPONENTS:
            caution(
                f"More than {MAX_COMPONENTS} components are real, and the rest were dropped. To "
                "see finer structure, fit one kind of cell at a time."
            )
        fit.check_batch_differences()

    def _record(self, fit: CountFit) -> Array:
        """Store the result, and return each component's signal over the noise."""
        n, p, count, rank = fit.whitened.n, fit.whitened.p, len(fit.axes), fit.rank
        left = (p - fit.eigenvalues[:rank].sum()) * n / max((n - rank) * (p - rank), 1)
        noise = np.clip(left, np.finfo("f4").eps, 1)
        strengths = spike_strength(fit.eigenvalues[:count] / noise, p / n)
        self.n_components_, self.p_value_, self.components_ = count, fit.p_value, fit.axes
        self.eigenvalues_, self.noise_edge_ = fit.eigenvalues, fit.edge
        self.explained_variance_ = noise * (1 + strengths)
        self.explained_variance_ratio_ = self.explained_variance_ / p
        self.reliability_ = spike_limit(strengths, p / n).alignment
        self.depth_, self._preparation = fit.whitened.depths, fit.describe_preparation()
        return strengths

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
