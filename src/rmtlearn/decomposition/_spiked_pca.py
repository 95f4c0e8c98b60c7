"""Principal component analysis under the spiked model."""

from functools import partial
from typing import Any

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess.guard import Envelope, caution_unlike
from rmtlearn._core.data.blocks import is_lazy
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import (
    check_choice,
    check_count,
    check_fraction,
    check_matrix,
    check_positive,
    feature_names,
)
from rmtlearn._core.linalg.scaled_table import ScaledTable
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Matrix
from rmtlearn.decomposition._denoiser import Denoiser
from rmtlearn.decomposition._derived import DerivedColumns
from rmtlearn.decomposition._noise import NoiseFit, fit_any_noise, fit_white_noise
from rmtlearn.decomposition._serial import allowing_for_dependence
from rmtlearn.decomposition._shrinkage import debias, denoising_error
from rmtlearn.decomposition._trust import check_fit
from rmtlearn.decomposition._wording import (
    describe_denoising,
    describe_noise,
    describe_reliability,
    describe_signal,
    list_components,
)


class SpikedPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """PCA that tests how many components are real, corrects their variances, and removes noise.

    With about as many columns as rows, pure noise has large principal components, and real ones
    come out too large and askew. The spiked model says by how much. The noise may differ in size
    from column to column and from row to row. In a table with more rows than columns, those that
    others determine, such as a total, are set aside from the fit and rebuilt by `denoise`.

    With m the shorter side of X, `fit` takes O(n·p·m) time, and memory for a few m × m matrices
    and the components. Sparse input, memory maps and Dask arrays are read by blocks along their
    longer side, in five to ten passes.

    Parameters
    ----------
    n_components : int or "auto"
        How many components to keep. "auto" keeps those that pass the test, which may be none. A
        number also limits `denoise` to those components.
    noise : {"auto", "white"}
        "white" takes every cell to be equally noisy. That is three times faster, but counts a
        noisier column as a component, and finds many in most real data.
    noise_variance : float or "auto"
        The variance of the noise in every cell, if it is known; the noise is then taken as white.
    significance : float
        The chance of finding a component in independent noise. Any real correlation counts as
        structure, whether or not it is of interest. Noise that is correlated from one row to the
        next is noticed, and raises the edge.
    verbose : bool
        Whether to name each step as it starts.

    Attributes
    ----------
    n_components_ : int
        The number of components kept.
    n_components_max_ : int
        The number that pass the test if all that is left must be white noise. It exceeds
        `n_components_` when weaker structure fades into the noise.
    p_value_ : float
        The test of "no component".
    components_ : array of shape (n_components, n_features)
        Orthonormal directions in the scaled data, (X − `mean_`) / `scale_`.
    explained_variance_ : array of shape (n_components,)
        The variance along each true direction, noise included: the eigenvalue without its bias.
    explained_variance_ratio_ : array of shape (n_components,)
        The same, as a share of the total variance of the scaled data.
    reliability_ : array of shape (n_components,)
        The squared cosine between each component and the true ones, from 0 (noise) to 1. It
        assumes that the rows are independent draws from one population.
    eigenvalues_ : array
        The sample eigenvalues of the scaled data that are not 0, descending.
    denoised_eigenvalues_ : array
        What `denoise` leaves of each of them.
    noise_law_ : distribution or None
        The Marchenko–Pastur law that the eigenvalues within the noise would follow if it were
        white; None if there are no such eigenvalues.
    noise_edge_ : float
        The eigenvalue that a component must pass.
    noise_model_ : {"white", "heteroscedastic", "correlated", "none"}
        What is left after the components: noise of one variance; noise scaled by row and column;
        noise mixed with weaker structure; or nothing.
    noise_variance_ : float
        The variance of the noise in the scaled data, which is what `denoise` removes.
    predicted_denoising_error_ : float
        The mean squared error of a denoised cell of the fitted rows, against the unseen signal.
        It holds under the white model, and is NaN under the others.
    mean_, scale_ : array of shape (n_features,)
        Each column's center, and the relative size of its noise.
    row_scale_ : array of shape (n_samples,)
        The relative size of each fitted row's noise. Noisy rows count for less in the fit.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : array of str
        Their names, if they had any.

    References
    ----------
    Baik, Ben Arous and Péché (2005), Phase transition of the largest eigenvalue for nonnull complex
    sample covariance matrices. Gavish and Donoho (2017), Optimal shrinkage of singular values.

    Examples
    --------
    >>> from rmtlearn.datasets import make_spiked
    >>> from rmtlearn.decomposition import SpikedPCA
    >>> X, signal, _ = make_spiked(200, 400, strengths=[12, 6, 3], random_state=0)
    >>> pca = SpikedPCA().fit(X)
    >>> pca.n_components_, pca.reliability_.round(1)
    (3, array([0.8, 0.7, 0.5]))
    >>> print(((X - signal) ** 2).mean().round(2), ((pca.denoise(X) - signal) ** 2).mean().round(2))
    1.0 0.02
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        n_components: int | str = "auto",
        *,
        noise: str = "auto",
        noise_variance: float | str = "auto",
        significance: float = 0.01,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.noise = noise
        self.noise_variance = noise_variance
        self.significance = significance
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any = None) -> "SpikedPCA":
        """Find the components of X, of shape (n_samples, n_features). `y` is ignored."""
        self._check_settings()
        X = check_matrix(self, X, fitting=True, min_rows=3, sparse=True, lazy=True)
        progress("Decomposing the table")
        whole = ScaledTable.centered(X)
        derived = DerivedColumns.of(whole, same_units=self._is_white)
        plain = derived.removed_from(whole)
        fit = allowing_for_dependence(X, self._fit_noise(plain), self.significance)
        count = self._count_components(fit)
        progress("Computing the components")
        self._predictor = Denoiser.of(fit, derived, count, only_those=self.n_components != "auto")
        self._record(fit, count)
        self._envelope = None if is_lazy(X) else Envelope.of_numbers(X)
        self._n_constant, self._derived = X.shape[1] - whole.p, derived.columns
        self._noise_share = self.noise_variance_ * plain.p * plain.n / plain.column_squares.sum()
        check_fit(plain, fit, self._predictor.fingerprints)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Return each row's scores, ((X − `mean_`) / `scale_`) · `components_`ᵀ; lazy for Dask."""
        rows = self._new_rows(X)
        return self._predictor.scores(rows)

    def inverse_transform(self, X: Matrix) -> Matrix:
        """Return the rows that have these scores and no other component; lazy for Dask.

        The scores keep their noise. `denoise` also shrinks them, and comes closer to the signal.
        """
        check_is_fitted(self)
        scores = X if is_lazy(X) else check_array(X, ensure_min_features=0)
        if scores.shape[1] != self.n_components_:
            raise ValueError(f"X has {scores.shape[1]} scores; expected {self.n_components_}.")
        return self._predictor.rows_with(scores)

    def denoise(self, X: Matrix) -> Matrix:
        """Estimate X without its noise. A DataFrame stays one, and a Dask array stays lazy.

        The rows may be new, or those of `fit`. The latter are known by their exact values and get
        other gains, since the components lean towards their noise. If the level of the noise is in
        doubt, less is removed, and a `TrustWarning` says so.
        """
        checked = self._new_rows(X)
        if not is_lazy(checked):
            needed = 8 * checked.shape[0] * checked.shape[1]
            require_memory(needed, "The denoised table", "Pass fewer rows, or a Dask array.")
        if self._predictor.doubt:
            caution(self._predictor.doubt)
        progress("Removing the noise")
        denoised = self._predictor.denoise(checked)
        return type(X)(denoised, X.index, X.columns) if hasattr(X, "iloc") else denoised

    def summary(self) -> Summary:
        """Say how many components are real, how far to trust each, and what the noise is like."""
        check_is_fitted(self)
        shared = ["n_components", "n_components_max", "p_value", "noise_model", "noise_variance"]
        shared += ["noise_edge", "explained_variance", "reliability", "predicted_denoising_error"]
        facts = {"n_samples": len(self.row_scale_), "n_features": self.n_features_in_}
        facts |= {name: getattr(self, f"{name}_") for name in shared}
        names, found, model = feature_names(self), self._n_significant, self.noise_model_
        verdict = describe_signal(
            found,
            self.p_value_,
            self.explained_variance_ratio_,
            asked=self.n_components != "auto",
            scaled=bool((self.scale_ != 1).any()),
        )
        fading = self.n_components_max_ if self.n_components_max_ > found else 0
        error = self.predicted_denoising_error_
        details = [
            describe_reliability(self.reliability_),
            describe_noise(model, fading, self._n_constant, names[self._derived]),
            *describe_denoising(model, self.noise_variance_, self._noise_share, error),
        ]
        listing = list_components(
            self.components_,
            names,
            eigenvalue=self.eigenvalues_,
            corrected=self.explained_variance_,
            reliability=self.reliability_,
        )
        return Summary(verdict, details, self._cautions, facts, [listing])

    def _check_settings(self) -> None:
        check_count("n_components", self.n_components, minimum=0, auto=True)
        check_choice("noise", self.noise, ("auto", "white"))
        check_positive("noise_variance", self.noise_variance, auto=True)
        check_fraction("significance", self.significance)

    def _new_rows(self, X: Matrix) -> Matrix:
        """Single rows are not judged, since these are often the fitted ones, outliers and all."""
        rows = check_matrix(self, X, fitting=False, sparse=True, lazy=True)
        if self._envelope:
            findings = self._envelope.findings(rows, partial(feature_names, self))
            caution_unlike(findings, "The components and the predicted error")
        return rows

    @property
    def _is_white(self) -> bool:
        return self.noise == "white" or self.noise_variance != "auto"

    def _fit_noise(self, plain: ScaledTable) -> NoiseFit:
        known = None if isinstance(self.noise_variance, str) else float(self.noise_variance)
        if self._is_white:
            return fit_white_noise(plain, self.significance, known)
        return fit_any_noise(plain, self.significance)

    def _count_components(self, fit: NoiseFit) -> int:
        if isinstance(self.n_components, str):
            return fit.test.rank
        if self.n_components > (rank := len(fit.table.eigenvalues)):
            raise ValueError(
                f"n_components={self.n_components} is more than the rank of X, {rank} "
                f"(n_samples={fit.table.n + 1}, n_features={self.n_features_in_})."
            )
        if self.n_components > fit.test.max_rank:
            caution(
                f"Only {fit.test.max_rank} of the {self.n_components} components stand above the "
                'noise; do not read meaning into the others, or use n_components="auto".'
            )
        return self.n_components

    def _record(self, fit: NoiseFit, count: int) -> None:
        table, test = fit.table, fit.test
        self.n_components_, self.n_components_max_ = count, test.max_rank
        self.p_value_, self.noise_edge_ = test.p_value, float(test.edge)
        self.components_ = self._predictor.axes[:count] * table.varying
        self.eigenvalues_ = table.eigenvalues
        self.explained_variance_, self.reliability_ = debias(fit, count)
        self.explained_variance_ratio_ = self.explained_variance_ / table.eigenvalues.sum()
        self.noise_model_, self.noise_variance_ = fit.name, float(fit.floor.variance)
        self.predicted_denoising_error_ = float(denoising_error(fit, count))
        self.mean_, self.scale_ = self._predictor.mean, self._predictor.scale
        self.row_scale_ = 1 / table.row_weights
        self.denoised_eigenvalues_ = self._predictor.shrink(table.eigenvalues)
        self.noise_law_, self._n_significant = fit.law, test.rank

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
