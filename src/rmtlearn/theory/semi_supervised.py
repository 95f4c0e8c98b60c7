"""The scores of Laplacian semi-supervised learning on a Gaussian mixture with many features.

Couillet (2016) poses the problem; the law is that of Mai and Couillet (2018).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rmtlearn._core.models.kernel_functions import KernelFunction, expand, gaussian
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.typing import Array

__all__ = ["ScoreLaw", "score_law"]


@dataclass(frozen=True)
class ScoreLaw:
    """The Gaussian law of p times the normalized scores of an unlabeled row.

    It holds up to a shift that is common to the row's scores, so only their differences count.

    Attributes
    ----------
    means : array of shape (n_classes, n_classes)
        `means[b]` is the mean score vector of a row of class b.
    covariances : array of shape (n_classes, n_classes, n_classes)
        `covariances[b]` is its covariance.
    class_accuracies : array of shape (n_classes,)
        The chance that a row of each class scores highest for that class.
    accuracy : float
        Their mean over the unlabeled rows.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.semi_supervised import score_law
    >>> law = score_law([300, 300], 3 * np.eye(2, 784), n_labeled=[48, 16])
    >>> law.class_accuracies.round(2)
    array([0.69, 0.93])
    """

    means: Array
    covariances: Array
    class_accuracies: Array
    accuracy: float


def score_law(
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    n_labeled: ArrayLike,
    kernel: KernelFunction = gaussian,
    degree_exponent: float = 0.0,
) -> ScoreLaw:
    """Predict the normalized scores of `rmtlearn.semi_supervised.laplacian_scores`.

    A tilde centers with the labeled shares. With tₐ = tr C̃ₐ/√p, r = f′/f, h = f″/f − r², α the
    degree exponent, and cₗ the share of the rows that is labeled, a row of class b has

        mean[a] = −2r μ̃ₐᵀμ̃_b + h tₐt_b + 2(f″/f) tr(C̃ₐC̃_b)/p + α√p r tₐ/cₗ,
        cov[a, c] = 2h² tr(C_b²) tₐt_c/p + 4r² (μ̃ₐᵀC_b μ̃_c + δ_ac tr(C_bCₐ)/n_labeled[a]).

    At α = 0 the number of unlabeled rows is absent: they bring nothing.

    Parameters
    ----------
    sizes : array of int, of shape (n_classes,)
        The number of rows of each class, labeled or not.
    means : array of shape (n_classes, n_features)
    covariances : sequence, optional
        For each class, one variance, a variance for each feature, or a matrix. By default, the
        identity.
    n_labeled : array of int, of shape (n_classes,)
        How many rows of each class have their label.
    kernel : callable or (f, f′, f″), default=exp(−t/2)
        The function of ‖x − y‖²/p, or its expansion where those distances concentrate.
    degree_exponent : float, default=0.0
        The law is accurate while this is of order 1/√p.

    Returns
    -------
    ScoreLaw

    Examples
    --------
    The Gaussian kernel has h = 0, so it cannot tell classes apart by their spread. Others can:

    >>> import numpy as np
    >>> from rmtlearn.theory.semi_supervised import score_law
    >>> classes = [288, 288], np.zeros((2, 784)), [1, 1 + 5 / 28]
    >>> round(score_law(*classes, n_labeled=[32, 32]).accuracy, 2)
    0.5
    >>> round(score_law(*classes, n_labeled=[32, 32], kernel=(1, -0.5, 1)).accuracy, 2)
    0.84
    """
    mixture = Mixture.of(sizes, means, covariances)
    labeled, p = _checked_counts(n_labeled, mixture.sizes), mixture.n_features
    value, slope, curvature = expand(kernel, mixture.typical_distance)
    if not value > 0:
        raise ValueError(f"The kernel must be positive at the typical distance; it is {value:g}.")
    decay, bend = slope / value, curvature / value
    excess_bend = bend - decay**2

    centering = np.eye(len(labeled)) - labeled / labeled.sum()
    gaps, trace_gaps = centering @ mixture.means, centering @ mixture.traces / np.sqrt(p)
    products = mixture.trace_products
    bias = degree_exponent * np.sqrt(p) * decay * trace_gaps * mixture.n_samples / labeled.sum()
    score_means = (
        -2 * decay * gaps @ gaps.T
        + excess_bend * np.outer(trace_gaps, trace_gaps)
        + 2 * bend * centering @ products @ centering.T / p
        + bias
    )
    score_covariances = np.array(
        [
            2 * excess_bend**2 * products[b, b] / p * np.outer(trace_gaps, trace_gaps)
            + 4 * decay**2 * mixture.times_covariance(b, gaps) @ gaps.T
            + 4 * decay**2 * np.diag(products[b] / labeled)
            for b in range(len(labeled))
        ]
    )
    laws = enumerate(zip(score_means, score_covariances, strict=True))
    accuracies = np.array([_chance_of_largest(b, *law) for b, law in laws])
    overall = np.average(accuracies, weights=mixture.sizes - labeled)
    return ScoreLaw(score_means, score_covariances, accuracies, float(overall))


def _checked_counts(n_labeled: ArrayLike, sizes: Array) -> Array:
    counts = np.asarray(n_labeled)
    is_valid = counts.shape == sizes.shape and counts.dtype.kind in "iu" and len(sizes) > 1
    if not is_valid or (counts < 1).any() or (counts > sizes).any() or (counts == sizes).all():
        raise ValueError(
            "n_labeled must hold, for each of two classes or more, a count from 1 to its size, "
            f"and leave a row unlabeled; got {counts}."
        )
    return counts


def _chance_of_largest(entry: int, mean: Array, covariance: Array) -> float:
    identity = np.eye(len(mean))
    leads = np.delete(identity[entry] - identity, entry, axis=0)
    # The small term keeps the law proper when a kernel leaves no noise at this order.
    spread = leads @ covariance @ leads.T + 1e-12 * identity[1:, 1:]
    return float(
        stats.multivariate_normal(cov=spread, allow_singular=True, seed=0).cdf(leads @ mean)
    )
