"""Kernel spectral clustering as the textbooks and the lectures state it."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import dense
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import (
    as_generator,
    check_count,
    check_matrix,
    check_positive,
    pick_choice,
)
from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.linalg.partitions import number_by_size
from rmtlearn._core.models.laplacians import degrees_of, without_trivial_vector
from rmtlearn._core.prepare.rows import distinct_rows
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.cluster._checks import check_enough_rows
from rmtlearn.cluster._cut import UNSTABLE, cut_points
from rmtlearn.cluster._kernel_matrix import KERNEL_TYPES, kernel_matrix
from rmtlearn.cluster._units import caution_if_two_scales

_MATRICES = {
    "centered": "the centered kernel matrix",
    "unnormalized": "the unnormalized Laplacian",
    "symmetric": "the symmetric Laplacian",
    "random_walk": "the random-walk Laplacian",
}
# The kernel, the matrix made of it, and the eigensolver's work space.
_SQUARE_ARRAYS = 4


class KernelSpectralClustering(ClusterMixin, BaseEstimator):
    """k-means on the leading eigenvectors of a kernel matrix, with nothing tuned.

    This is the method that `rmtlearn.theory.clustering` describes (Couillet, 2016; Liao, 2019).
    Use it to study kernels, and `AdaptiveSpectralClustering` to cluster data.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    kernel : str, tuple or callable
        "rbf" is exp(−gamma·‖x − z‖²/p), and "precomputed" takes X as the kernel matrix. The name
        of an activation σ, such as "relu", "abs" or ("leaky_relu", 0.1), is the expected kernel of
        the random features σ(wᵀx/√p). A function f, or its three numbers (f, f′, f″), is used as
        `kernel_type` says.
    kernel_type : {"distance", "inner_product", "activation"}
        Whether f is applied to ‖x − z‖²/p or to xᵀz/p, or is an activation. Three numbers hold at
        the mean distance, or at an inner product of 0.
    gamma : float
        The sharpness of "rbf".
    laplacian : {"centered", "unnormalized", "symmetric", "random_walk"}
        The matrix whose eigenvectors are clustered: PKP with P = I − 11ᵀ/n, D − K,
        I − D^(−½)KD^(−½) or I − D⁻¹K. D holds the row sums of K. The trivial vector is left out.
    n_components : int or "auto"
        The number of eigenvectors; "auto" is one fewer than the clusters.
    rescale : bool
        Whether to center the rows first and scale them to a mean variance of 1, so that the units
        do not matter.
    random_state : int, Generator or RandomState, optional
        The seed of k-means.
    verbose : bool
        Whether to print progress.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Each row's cluster; 0 is the largest.
    embedding_ : array of shape (n_samples, n_components)
        The eigenvectors.
    eigenvalues_ : array of shape (n_components,)
        Their eigenvalues: the largest of the centered kernel, or the smallest of a Laplacian.
    stability_ : float
        The share of rows on which other starts of k-means agree. It is not an accuracy.

    Notes
    -----
    The fit takes O(n²p + n³) time and O(n²) memory.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.cluster import KernelSpectralClustering
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> X, y = make_gaussian_mixture([100, 100], np.zeros((2, 400)), [1, 2], random_state=0)
    >>> labels = KernelSpectralClustering(2, "abs", random_state=0).fit_predict(X)
    >>> bool((labels == y).all())
    True
    """

    _cautions: tuple[str, ...]

    def __init__(
        self,
        n_clusters: int = 2,
        kernel: Any = "rbf",
        *,
        kernel_type: Literal["distance", "inner_product", "activation"] = "distance",
        gamma: float = 0.5,
        laplacian: Literal["centered", "unnormalized", "symmetric", "random_walk"] = "centered",
        n_components: int | Literal["auto"] = "auto",
        rescale: bool = True,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.kernel_type = kernel_type
        self.gamma = gamma
        self.laplacian = laplacian
        self.n_components = n_components
        self.rescale = rescale
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Cluster the rows of X; `y` is ignored."""
        self._check_settings()
        X = check_matrix(self, X, fitting=True, min_rows=2, sparse=True)
        n = X.shape[0]
        advice = "AdaptiveSpectralClustering works on a sample."
        require_memory(_SQUARE_ARRAYS * 8 * n**2, f"A kernel matrix of {n:,} rows", advice)
        check_enough_rows(self.n_clusters, n, len(distinct_rows(X)[0]))
        progress("Finding the kernel's eigenvectors")
        count = max(self.n_clusters - 1, 1) if self.n_components == "auto" else self.n_components
        self.eigenvalues_, self.embedding_ = _embed(self._kernel(X), self._laplacian, count)
        cut = cut_points(self.embedding_, self.n_clusters, as_generator(self.random_state))
        self.labels_, self.stability_ = number_by_size(cut.labels), cut.stability
        if self.stability_ < UNSTABLE:
            caution("Other starts give quite different clusters; try another kernel or number.")
        if not self._is_precomputed:
            caution_if_two_scales(X.astype(float, copy=False), self.labels_)
        return self

    def summary(self) -> Summary:
        """Say what was found, and how far to trust it."""
        check_is_fitted(self)
        sizes = np.bincount(self.labels_)
        return Summary(
            f"{count_of(len(sizes), 'cluster')} in {len(self.labels_):,} rows, of sizes "
            f"{', '.join(map(str, sizes))}.",
            details=[
                f"They come from {count_of(len(self.eigenvalues_), 'eigenvector')} of "
                f"{_MATRICES[self._laplacian]}. Other starts of k-means put {self.stability_:.0%} "
                "of the rows in the same clusters.",
                "This method splits pure noise too. AdaptiveSpectralClustering does not.",
            ],
            cautions=self._cautions,
            facts={
                "n_samples": len(self.labels_),
                "n_features": self.n_features_in_,
                "n_clusters": len(sizes),
                "cluster_sizes": sizes,
                "eigenvalues": self.eigenvalues_,
                "stability": self.stability_,
            },
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _check_settings(self) -> None:
        check_count("n_clusters", self.n_clusters)
        check_count("n_components", self.n_components, auto=True)
        self._kernel_type = pick_choice("kernel_type", self.kernel_type, KERNEL_TYPES)
        self._laplacian = pick_choice("laplacian", self.laplacian, _MATRICES)
        check_positive("gamma", self.gamma)

    def _kernel(self, X: Matrix) -> Array:
        if not self._is_precomputed:
            rows = X.astype(np.float64) if sparse.issparse(X) else dense(X)
            return kernel_matrix(rows, self.kernel, self._kernel_type, self.gamma, self.rescale)
        kernel = dense(X)
        if kernel.shape[0] != kernel.shape[1] or not np.allclose(kernel, kernel.T):
            raise ValueError("A precomputed kernel must be a square, symmetric matrix.")
        return kernel


def _embed(kernel: Array, laplacian: str, count: int) -> tuple[Array, Array]:
    """The informative eigenpairs of the chosen matrix."""
    count = min(count, len(kernel) - 1)
    if laplacian == "centered":
        return top_eigenpairs(center_kernel(kernel), count)
    if laplacian == "unnormalized":
        degrees = degrees_of(kernel)
        # The last term sends the constant vector to the far end of the spectrum.
        lowered = kernel - np.diag(degrees) - 2 * np.abs(kernel).sum(axis=1).max() / len(kernel)
        values, vectors = top_eigenpairs(lowered, count)
        return -values, vectors
    normalized, degrees = without_trivial_vector(kernel)
    values, vectors = top_eigenpairs(normalized, count)
    if laplacian == "random_walk":
        vectors = vectors / np.sqrt(degrees / degrees.mean())[:, None]
    return 1 - values, vectors
