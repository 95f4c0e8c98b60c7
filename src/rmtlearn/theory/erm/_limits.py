"""Closed forms for two Gaussian classes N(±μ, C), which depend only on p/n and on μᵀC⁻¹μ."""

import numpy as np
from scipy import optimize, stats

from rmtlearn._core.data.validation import check_fraction, check_non_negative, check_positive


def least_squares_error(ratio: float, snr: float) -> float:
    """Test error of unpenalized least squares, Φ(−snr·√((1 − ratio)/(snr + ratio))).

    No other convex loss does better without a ridge. That is a fact about Gaussian classes: on
    real data the square loss is often a point or two behind.

    Parameters
    ----------
    ratio : float
        Features over samples, below 1.
    snr : float
        μᵀC⁻¹μ, for classes N(±μ, C). The Bayes error is Φ(−√snr).

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> round(erm.least_squares_error(1 / 6, snr=1), 4)
    0.199
    """
    check_fraction("ratio", ratio)
    check_non_negative("snr", snr)
    return float(stats.norm.sf(snr * np.sqrt((1 - ratio) / (snr + ratio))))


def mean_difference_error(ratio: float, snr: float) -> float:
    """Test error of the difference of the class means, Φ(−snr/√(snr + ratio)), when C = I.

    Every loss tends to this rule as its ridge grows.

    Parameters
    ----------
    ratio : float
        Features over samples.
    snr : float
        ‖μ‖², for classes N(±μ, I).

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> round(erm.mean_difference_error(1 / 6, snr=1), 4)
    0.1773
    """
    check_positive("ratio", ratio)
    check_non_negative("snr", snr)
    return float(stats.norm.sf(snr / np.sqrt(snr + ratio)))


def separability_threshold(snr: float) -> float:
    """The ratio of features to samples above which a hyperplane separates the training set.

    Past it, unpenalized logistic regression has no solution. It is the least value over t ≥ 0 of
    (1 + t²)·E max(ξ − a, 0)², with a = t·√(snr/(1 + t²)) and ξ ~ N(0, 1).

    Parameters
    ----------
    snr : float
        μᵀC⁻¹μ, for classes N(±μ, C).

    Returns
    -------
    float
        One half without signal, and less with it.

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> [round(erm.separability_threshold(snr), 3) for snr in (0, 1, 4)]
    [0.5, 0.27, 0.048]
    """
    check_non_negative("snr", snr)

    def ratio_at(alignment: float) -> float:  # alignment = t/√(1 + t²)
        margin = alignment * np.sqrt(snr)
        shortfall = (1 + margin**2) * stats.norm.sf(margin) - margin * stats.norm.pdf(margin)
        return shortfall / (1 - alignment**2)

    return float(optimize.minimize_scalar(ratio_at, bounds=(0, 1), options={"xatol": 1e-9}).fun)
