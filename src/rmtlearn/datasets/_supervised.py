"""Models for the theory of regression."""

import numpy as np

from rmtlearn._core.data.validation import as_generator, check_count, check_fraction, check_positive
from rmtlearn._core.typing import Array, Seed


def make_contaminated_regression(
    n_samples: int = 600,
    n_features: int = 180,
    *,
    outlier_share: float = 0.1,
    outlier_scale: float = 5.0,
    random_state: Seed = None,
) -> tuple[Array, Array, Array]:
    """Draw y = xᵀβ + ε with x ~ N(0, I), where ε is N(0, 1) but now and then much larger.

    Parameters
    ----------
    n_samples, n_features : int
        The shape of X.
    outlier_share : float
        The chance that a row's noise is of the larger kind.
    outlier_scale : float
        The standard deviation of that noise.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    y : array of shape (n_samples,)
    coef : array of shape (n_features,)
        β, which is N(0, I).

    Examples
    --------
    >>> from rmtlearn.datasets import make_contaminated_regression
    >>> X, y, coef = make_contaminated_regression(200_000, 3, random_state=0)
    >>> round(float((y - X @ coef).var()), 1)  # 0.9 × 1 + 0.1 × 25
    3.4
    """
    check_count("n_samples", n_samples)
    check_count("n_features", n_features)
    check_fraction("outlier_share", outlier_share)
    check_positive("outlier_scale", outlier_scale)
    rng = as_generator(random_state)
    X, coef = rng.standard_normal((n_samples, n_features)), rng.standard_normal(n_features)
    scales = np.where(rng.random(n_samples) < outlier_share, outlier_scale, 1.0)
    return X, X @ coef + scales * rng.standard_normal(n_samples), coef
