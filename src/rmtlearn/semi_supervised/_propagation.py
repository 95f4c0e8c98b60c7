"""The two graph methods that the theory describes, as they are written there."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.utils import check_array

from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import check_positive
from rmtlearn._core.linalg.eigen import top_eigenpairs
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.models.kernel_functions import KernelFunction, evaluate, gaussian
from rmtlearn._core.ridge.path import center_kernel
from rmtlearn._core.typing import Array
from rmtlearn.semi_supervised._labels import PartialLabels, balanced_sources


def laplacian_scores(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: KernelFunction = gaussian,
    degree_exponent: float = 0.0,
    normalize: bool = True,
) -> Array:
    """Spread labels with a graph Laplacian: label propagation, PageRank and all between.

    With Kᵢⱼ = f(‖xᵢ − xⱼ‖²/p) off the diagonal, degrees D and α = `degree_exponent`, the scores of
    the unlabeled rows are Fᵤ = (I − Dᵤ^−α Kᵤᵤ Dᵤ^(α−1))⁻¹ Dᵤ^−α Kᵤₗ Dₗ^(α−1) Y (Couillet, 2016).
    With many features the unlabeled rows add nothing to its accuracy; to classify, use
    `SemiSupervisedClassifier`. It takes n³ time and n² memory.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        Scale it so that the features have a mean variance near 1, or choose `kernel` to suit.
    y : array of shape (n_samples,)
        Labels, with −1 for an unlabeled row.
    kernel : callable or (f, f′, f″), default=exp(−t/2)
        The function f; three numbers stand for the parabola that has them at the mean distance.
    degree_exponent : float, default=0.0
        0 is PageRank, 1/2 the normalized Laplacian, and 1 label propagation. With many features,
        one class takes every row unless it is of order 1/√p.
    normalize : bool, default=True
        Multiply the scores of a class by n over its number of labels. Without this, the class with
        most labels takes every row.

    Returns
    -------
    scores : array of shape (n_samples, n_classes)
        One column for each class, in sorted order. A labeled row scores for its own class alone.

    See Also
    --------
    rmtlearn.theory.semi_supervised.score_law : The law of these scores.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> from rmtlearn.semi_supervised import laplacian_scores
    >>> X, truth = make_gaussian_mixture([150, 150], 6 * np.eye(2, 400), random_state=0)
    >>> y = np.full(300, -1)
    >>> y[:30], y[-10:] = 0, 1
    >>> bool(np.mean(laplacian_scores(X, y).argmax(axis=1) == truth) > 0.95)
    True
    >>> raw = laplacian_scores(X, y, normalize=False)
    >>> np.unique(raw[y == -1].argmax(axis=1))
    array([0])
    """
    if not np.isfinite(degree_exponent):
        raise ValueError(f"degree_exponent must be a finite number; got {degree_exponent!r}.")
    weights, scores, unlabeled = _problem(X, y, kernel)
    degrees = weights.sum(axis=1)
    if degrees.min() <= 0:
        raise ValueError(
            f"Row {degrees.argmin()} has no weight to any other row. Rescale X or widen the kernel."
        )
    # In terms of D^(α−1)·F, every exponent has the one symmetric system of label propagation.
    tilt = (degrees / degrees.mean())[:, None] ** (degree_exponent - 1)
    laplacian = np.diag(degrees[unlabeled]) - weights[np.ix_(unlabeled, unlabeled)]
    label_counts = scores.sum(axis=0)
    sources = weights[unlabeled] @ (tilt * scores)
    scores[unlabeled] = np.linalg.solve(laplacian, sources) / tilt[unlabeled]
    return scores * (len(scores) / label_counts) if normalize else scores


def centered_kernel_scores(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: KernelFunction = gaussian,
    damping: float = 0.1,
) -> Array:
    """Spread labels with the centered kernel, which gains from unlabeled rows in high dimension.

    With K̂ the doubly centered kernel of `laplacian_scores` and B the balanced, centered labels,
    Fᵤ = (aI − K̂ᵤᵤ)⁻¹ K̂ᵤₗ B, where a = (1 + damping)·λ_max(K̂ᵤᵤ) (Mai and Couillet, 2021). It suits
    two classes that differ along the leading direction of the data, and fails otherwise. It takes
    n³ time and n² memory.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        Scale it so that the features have a mean variance near 1, or choose `kernel` to suit.
    y : array of shape (n_samples,)
        Labels, with −1 for an unlabeled row.
    kernel : callable or (f, f′, f″), default=exp(−t/2)
        The function f; three numbers stand for the parabola that has them at the mean distance.
    damping : float, default=0.1
        Near 0 the method is spectral clustering; a large value uses the labeled rows alone.

    Returns
    -------
    scores : array of shape (n_samples, n_classes)
        One column for each class, in sorted order. The labeled rows hold B.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> from rmtlearn.semi_supervised import centered_kernel_scores
    >>> X, truth = make_gaussian_mixture([200, 200], 2.5 * np.eye(2, 100), random_state=0)
    >>> y = np.full(400, -1)
    >>> y[:5], y[-5:] = 0, 1
    >>> bool(np.mean(centered_kernel_scores(X, y).argmax(axis=1) == truth) > 0.9)
    True
    """
    check_positive("damping", damping)
    weights, one_hot, unlabeled = _problem(X, y, kernel)
    scores, centered = balanced_sources(one_hot.T).T, center_kernel(weights)
    if unlabeled.any():
        among = centered[np.ix_(unlabeled, unlabeled)]
        largest = top_eigenpairs(among, 1)[0][0]
        # With a handful of unlabeled rows, the largest eigenvalue can be negative.
        system = (largest + damping * (abs(largest) or 1)) * np.eye(len(among)) - among
        scores[unlabeled] = linalg.solve(system, centered[unlabeled] @ scores, assume_a="pos")
    return scores


def _problem(X: ArrayLike, y: ArrayLike, kernel: KernelFunction) -> tuple[Array, Array, Array]:
    """The kernel without its diagonal, the one-hot labels (n, k), and which rows have none."""
    rows = check_array(X, dtype=float, input_name="X")
    one_hot = PartialLabels.of(y, len(rows)).one_hot.T.astype(float)
    require_memory(32 * len(rows) ** 2, "The kernel", "Use SemiSupervisedClassifier.")
    distances = squared_distances(rows - rows.mean(axis=0)) / rows.shape[1]
    weights = evaluate(kernel, distances.sum() / (distances.size - len(rows)), distances)
    np.fill_diagonal(weights, 0)
    if not np.isfinite(weights).all() or not weights.any():
        raise ValueError("The kernel is 0 everywhere, or not finite. Rescale X or change it.")
    return weights, one_hot, one_hot.sum(axis=1) == 0
