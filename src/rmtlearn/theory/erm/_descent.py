"""Errors along gradient descent on the square loss, and the best time to stop."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from rmtlearn._core.data.validation import check_non_negative, check_positive
from rmtlearn._core.typing import Array

# Midpoints in the angle a of x = 1 + ratio + 2√ratio·cos a, which smooths the bulk's two edges.
_ANGLES = (np.arange(2000) + 0.5) * np.pi / 2000
# From before any learning to long after convergence, unless the ratio is within 1% of 1.
_LOG_TIMES = np.linspace(-4, 6, 101)


@dataclass(frozen=True)
class DescentErrors:
    """What `descent_errors` predicts.

    Attributes
    ----------
    test_error, train_error : array
        The error rates at each time.

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> erm.descent_errors([0.1, 1], ratio=0.5, snr=4).train_error.round(3)
    array([0.137, 0.007])
    """

    test_error: Array
    train_error: Array


def descent_errors(
    times: ArrayLike,
    *,
    ratio: float,
    snr: float,
    initial_variance: float = 0.1,
    weight_decay: float = 0.0,
) -> DescentErrors:
    """Predict the errors of the flow dw/dt = Xᵀ(y − Xw)/n − weight_decay·w on classes N(±μ, I).

    Parameters
    ----------
    times : array
        The step size times the number of steps.
    ratio : float
        Features over samples.
    snr : float
        ‖μ‖².
    initial_variance : float
        The expected squared norm of the Gaussian start w(0).
    weight_decay : float
        The ridge over the number of samples.

    Returns
    -------
    DescentErrors

    Examples
    --------
    Training to the end nearly doubles the test error:

    >>> from rmtlearn.theory import erm
    >>> erm.descent_errors([0.1, 1, 100], ratio=0.5, snr=4).test_error.round(3)
    array([0.176, 0.048, 0.091])
    """
    check_positive("ratio", ratio)
    check_positive("snr", snr)
    check_non_negative("initial_variance", initial_variance)
    check_non_negative("weight_decay", weight_decay)
    times = np.asarray(times, dtype=float)[..., None]
    if not (times >= 0).all() or np.isinf(times).any():
        raise ValueError("times must be finite and not negative.")
    eigenvalues, start_mass, signal_mass = _spectral_measures(ratio, snr)
    rates = eigenvalues + weight_decay
    forgotten = initial_variance * np.exp(-2 * times * rates) * start_mass
    learned = times * special.exprel(-times * rates)
    gain = 1 + ratio / snr
    margin = learned @ signal_mass
    squares = gain * learned**2 * signal_mass + forgotten
    train_variance = squares @ eigenvalues - (gain * margin) ** 2
    return DescentErrors(
        _error(margin, squares.sum(axis=-1)), _error(gain * margin, train_variance)
    )


def best_stopping_time(
    ratio: float, snr: float, *, initial_variance: float = 0.1, weight_decay: float = 0.0
) -> float:
    """The time at which the test error of `descent_errors` is least.

    Parameters
    ----------
    ratio, snr, initial_variance, weight_decay : float
        As in `descent_errors`.

    Returns
    -------
    float
        Infinite if stopping early gains nothing. From w(0) = 0 the first step is the difference
        of the class means, which later steps do not improve, so the time is close to 0.

    Examples
    --------
    >>> from rmtlearn.theory import erm
    >>> round(erm.best_stopping_time(0.5, snr=4), 2)
    0.97
    """

    def error_at(log_time: Array) -> Array:
        model = {"initial_variance": initial_variance, "weight_decay": weight_decay}
        return descent_errors(10.0**log_time, ratio=ratio, snr=snr, **model).test_error

    errors = error_at(_LOG_TIMES)
    if errors[-1] <= errors.min() * (1 + 1e-9):
        return np.inf
    best = int(errors.argmin())
    bounds = _LOG_TIMES[max(best - 1, 0)], _LOG_TIMES[best + 1]
    return float(10 ** optimize.minimize_scalar(error_at, bounds=bounds).x)


def _spectral_measures(ratio: float, snr: float) -> tuple[Array, Array, Array]:
    """The eigenvalues of XᵀX/n (bulk, zero, spike), with the mass of w(0) and of μ on each."""
    bulk = 1 + ratio + 2 * np.sqrt(ratio) * np.cos(_ANGLES)
    arch = 2 * ratio * np.sin(_ANGLES) ** 2 / len(_ANGLES)
    spike = (1 + snr) * (1 + ratio / snr)
    return (
        np.append(bulk, [0, spike]),
        np.append(arch / (ratio * bulk), [max(1 - 1 / ratio, 0), 0]),
        np.append(arch / (spike - bulk), [0, max(snr - ratio / snr, 0)]),
    )


def _error(mean: Array, variance: Array) -> Array:
    # Once every training margin is 1, rounding can take their variance below 0.
    return special.ndtr(-mean / np.sqrt(np.maximum(variance, np.finfo(float).tiny)))
