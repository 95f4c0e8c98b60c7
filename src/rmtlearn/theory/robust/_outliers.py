"""The weights that outliers get (Morales-Jimenez, Couillet and McKay, 2015)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.data.validation import check_count, check_fraction
from rmtlearn._core.linalg.solvers import fixed_point
from rmtlearn._core.typing import Array
from rmtlearn.theory.robust._weights import WeightFunction

_NAME = "The weight of the outliers"


class ContaminatedWeights(NamedTuple):
    """The weights that an M-estimator gives Gaussian rows and the outliers among them.

    Attributes
    ----------
    inlier : float
        The weight of every Gaussian row.
    outlier : float or array
        That of the outliers: one number if they are random, and one each if they are given.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory import robust
    >>> inlier, outlier = robust.contaminated_weights(np.eye(2), np.eye(2), ratio=0.2, share=0.1)
    >>> round(inlier, 3), round(outlier, 3)
    (1.0, 1.0)
    """

    inlier: float
    outlier: float | Array


def outlier_weights(
    covariance: ArrayLike,
    outliers: ArrayLike,
    *,
    n_samples: int,
    weight: WeightFunction | None = None,
) -> ContaminatedWeights:
    """Return the weights of given rows among Gaussian ones.

    A lone outlier a is damped only if aᴴC⁻¹a/p exceeds 1. Identical outliers vouch for each other,
    and enough of them are *amplified*.

    Parameters
    ----------
    covariance : array of shape (n_features, n_features)
        The covariance C of the Gaussian rows.
    outliers : array of shape (n_outliers, n_features)
        The other rows.
    n_samples : int
        The number of rows, outliers included.
    weight : WeightFunction, optional
        By default, `WeightFunction()`.

    Returns
    -------
    ContaminatedWeights

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory import robust
    >>> for copies in (1, 10):
    ...     rows = np.full((copies, 100), 2.0)
    ...     print(robust.outlier_weights(np.eye(100), rows, n_samples=500).outlier[0].round(1))
    0.3
    6.1
    """
    weight, outliers = weight or WeightFunction(), np.atleast_2d(np.asarray(outliers))
    n_outliers, n_features = outliers.shape
    check_count("n_samples", n_samples, minimum=n_outliers + 1)
    ratio, inlier_share = n_features / n_samples, 1 - n_outliers / n_samples
    # Whitened, the outliers matter only through their inner products.
    gram = outliers.conj() @ linalg.solve(covariance, outliers.T, assume_a="pos") / n_samples

    def update(distances: Array) -> Array:
        weights = weight.left_out(distances, ratio)
        bulk = inlier_share * _in_resolvent(weight, distances[0], ratio)
        roots = np.sqrt(weights[1:])
        slack = np.diag(linalg.inv(np.eye(n_outliers) + gram * np.outer(roots, roots) / bulk)).real
        unit = (n_features - np.sum(1 - slack)) / (bulk * n_features)
        return np.append(unit, (1 / slack - 1) / (ratio * weights[1:]))

    weights = weight.left_out(fixed_point(update, np.ones(n_outliers + 1), name=_NAME), ratio)
    return ContaminatedWeights(float(weights[0]), weights[1:])


def contaminated_weights(
    covariance: ArrayLike,
    outlier_covariance: ArrayLike,
    *,
    ratio: float,
    share: float,
    weight: WeightFunction | None = None,
) -> ContaminatedWeights:
    """Return the weights of rows N(0, C), and of a share of rows N(0, D) among them.

    Rare outliers are damped if tr(D·C⁻¹)/p exceeds 1, and gain weight otherwise.

    Parameters
    ----------
    covariance, outlier_covariance : arrays of shape (n_features, n_features)
        C and D.
    ratio : float
        Features over samples, below 1.
    share : float
        The share of the rows that are outliers.
    weight : WeightFunction, optional
        By default, `WeightFunction()`.

    Returns
    -------
    ContaminatedWeights

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory import robust
    >>> weights = robust.contaminated_weights(np.eye(50), 9 * np.eye(50), ratio=0.2, share=0.05)
    >>> round(weights.outlier / weights.inlier, 2)
    0.12
    """
    weight = weight or WeightFunction()
    check_fraction("share", share)
    relative = linalg.eigvalsh(outlier_covariance, covariance)

    def update(distances: Array) -> Array:
        inliers, outliers = _in_resolvent(weight, distances, ratio) * [1 - share, share]
        inverse = 1 / (inliers + outliers * relative)
        return np.array([inverse.mean(), np.mean(relative * inverse)])

    weights = weight.left_out(fixed_point(update, np.ones(2), name=_NAME), ratio)
    return ContaminatedWeights(*weights.tolist())


def _in_resolvent(weight: WeightFunction, distance: Array, ratio: float) -> Array:
    """What a class's covariance is multiplied by in the deterministic equivalent of Ĉ⁻¹."""
    weights = weight.left_out(distance, ratio)
    return weights / (1 + ratio * distance * weights)
