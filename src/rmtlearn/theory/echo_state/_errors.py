"""Training and test errors, and the ridge regression behind them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import linalg

from rmtlearn._core.data.validation import check_count
from rmtlearn._core.typing import Array
from rmtlearn.theory.echo_state._noisy_network import NoisyNetwork, impulse_response, stable


@dataclass(frozen=True)
class NetworkErrors:
    """Mean squared errors, each with the shape of the noise variance that was given.

    Attributes
    ----------
    train_error, test_error : float or array
        On the training steps, and on later ones with fresh noise.
    lag_coefficients : array of shape (..., n_lags)
        What the network does on average: the weight of the input 0, 1, … steps back.

    Examples
    --------
    >>> from rmtlearn.theory.echo_state import NetworkErrors
    >>> NetworkErrors(0.1, 0.4, [1.0]).test_error
    0.4
    """

    train_error: Array
    test_error: Array
    lag_coefficients: Array


def network_errors(
    weights: ArrayLike,
    input_weights: ArrayLike,
    *,
    inputs: ArrayLike,
    targets: ArrayLike,
    n_train: int,
    n_test: int,
    noise_variance: ArrayLike,
) -> NetworkErrors:
    """Predict the training and the test error of any network, with more or fewer units than steps.

    Parameters
    ----------
    weights : array of shape (n_units, n_units)
        W.
    input_weights : array of shape (n_units,)
        m.
    inputs, targets : arrays of shape (n_steps,)
        The last `n_test` steps test, the `n_train` before them train, and the rest warm up.
    n_train, n_test : int
        `n_train` must differ from the number of units: there the test error is infinite.
    noise_variance : float or array
        η². Many values cost little more than one.

    Returns
    -------
    NetworkErrors

    Examples
    --------
    >>> from rmtlearn.datasets import make_delay_task, make_reservoir
    >>> from rmtlearn.theory.echo_state import network_errors
    >>> X, y = make_delay_task(300, delay=3, random_state=0)
    >>> task = dict(inputs=X[:, 0], targets=y, n_train=100, n_test=100, noise_variance=1e-3)
    >>> for kind in ("haar", "wigner"):
    ...     reservoir = make_reservoir(40, 0.8, kind=kind, random_state=0)
    ...     print(kind, bool(network_errors(*reservoir, **task).test_error < 0.1))
    haar True
    wigner False
    """
    weights = stable(weights)
    response = impulse_response(weights, input_weights, np.size(inputs), until_faded=True)
    train, test = _split(inputs, targets, response.shape[1], n_train, n_test)
    noise, tall = _positive(noise_variance), _ratio(len(weights), n_train) < 1
    network = NoisyNetwork.solve(weights, n_train)
    states = train.lags @ response.T
    gains = np.linalg.solve(network.units, states.T) / n_train
    residuals = _shrunk(train.targets, states @ gains, noise, network.steps)
    readouts = residuals @ gains.T / noise[..., None]
    coefficients = readouts @ response
    variance = _quadratic(residuals, network.step_noise) / n_train
    variance += noise * _quadratic(readouts, network.unit_noise)
    error = tall * (residuals @ train.targets) / n_train
    return NetworkErrors(error, test.error(coefficients) + variance, coefficients)


def closed_form_errors(
    memory: ArrayLike,
    n_units: int,
    *,
    inputs: ArrayLike,
    targets: ArrayLike,
    n_train: int,
    n_test: int,
    noise_variance: ArrayLike,
) -> NetworkErrors:
    """Predict the errors of a network from its memory alone.

    With fewer units than steps this holds whenever tr(Wᵠ)/p → 0 for every q ≥ 1: for orthogonal,
    Gaussian and multi-memory networks, and not for symmetric ones. With more units, W must be a
    multiple of an orthogonal matrix.

    Parameters
    ----------
    memory : array of shape (n_lags, n_lags) or (n_lags,)
        The memory matrix, or the curve if that matrix is diagonal, up to where it has faded.
    n_units : int
        p.
    inputs, targets, n_train, n_test, noise_variance
        As in `network_errors`.

    Returns
    -------
    NetworkErrors

    Examples
    --------
    With much noise nothing is learned, and least squares gives the errors 1 − p/n and 1/(1 − p/n):

    >>> import numpy as np
    >>> from rmtlearn.theory.echo_state import closed_form_errors, haar_memory_curve
    >>> task = dict(inputs=np.ones(200), targets=np.ones(200), n_train=100, n_test=100)
    >>> errors = closed_form_errors(haar_memory_curve(0.9, 50), 50, noise_variance=1e9, **task)
    >>> print(f"{errors.train_error:.2f} {errors.test_error:.2f}")
    0.50 2.00
    """
    check_count("n_units", n_units)
    matrix = _as_matrix(memory)
    train, test = _split(inputs, targets, len(matrix), n_train, n_test)
    ratio = _ratio(n_units, n_train)
    residuals, coefficients = _ridge(matrix, train, _positive(noise_variance) * max(ratio, 1))
    unexplained = residuals @ train.targets / n_train
    variance = unexplained / abs(1 - ratio) - (ratio < 1) * np.mean(residuals**2, axis=-1)
    error = max(1 - ratio, 0) * unexplained
    return NetworkErrors(error, test.error(coefficients) + variance, coefficients)


def equivalent_ridge(
    memory: ArrayLike, *, inputs: ArrayLike, targets: ArrayLike, noise_variance: ArrayLike
) -> Array:
    """Return the coefficients of the ridge regression on lags that a linear network amounts to.

    They minimize the mean squared error plus η² βᵀD⁻¹β. A readout of the noise-free states with the
    penalty η² ωᵀSω predicts exactly the same. Noise in the units only adds variance to that.

    Parameters
    ----------
    memory : array of shape (n_lags, n_lags) or (n_lags,)
        The memory matrix D, or its diagonal.
    inputs : array of shape (n_steps,)
        Zero before the start.
    targets : array of shape (n_train,)
        Those of the last steps.
    noise_variance : float or array
        η².

    Returns
    -------
    array of shape (..., n_lags)

    Examples
    --------
    >>> from rmtlearn.datasets import make_delay_task
    >>> from rmtlearn.theory.echo_state import equivalent_ridge, haar_memory_curve
    >>> X, y = make_delay_task(100, delay=2, random_state=0)
    >>> curve = haar_memory_curve(0.9, 4)
    >>> abs(equivalent_ridge(curve, inputs=X[:, 0], targets=y[4:], noise_variance=1e-6)).round(3)
    array([0., 0., 1., 0.])
    """
    matrix = _as_matrix(memory)
    steps = _Steps.last(inputs, np.asarray(targets, float), len(matrix))
    return _ridge(matrix, steps, _positive(noise_variance))[1]


def outlier_error(lag_coefficients: ArrayLike, *, rate: float, variance: float) -> Array:
    """Return the test error that outliers add: rate × variance × |β|².

    Noise in the units shrinks β, so with outliers the best noise variance is above zero.

    Parameters
    ----------
    lag_coefficients : array of shape (..., n_lags)
        β, from `NetworkErrors`.
    rate : float
        The probability that a test input is disturbed.
    variance : float
        The variance of the disturbance.

    Returns
    -------
    float or array

    Examples
    --------
    >>> from rmtlearn.theory.echo_state import outlier_error
    >>> float(outlier_error([3.0, 4.0], rate=0.1, variance=2.0))
    5.0
    """
    if not (0 <= rate <= 1 and variance >= 0):
        raise ValueError("rate must lie between 0 and 1, and variance cannot be negative.")
    return rate * variance * np.sum(np.square(lag_coefficients), axis=-1)


@dataclass(frozen=True)
class _Steps:
    """Targets, and for each the input 0, 1, … steps before it."""

    lags: Array
    targets: Array

    @classmethod
    def last(cls, inputs: ArrayLike, targets: Array, n_lags: int) -> "_Steps":
        if not (np.ndim(inputs) == targets.ndim == 1 and 0 < len(targets) <= np.size(inputs)):
            raise ValueError("inputs and targets must be vectors, with an input for each target.")
        windows = sliding_window_view(np.r_[np.zeros(n_lags - 1), inputs], n_lags)
        return cls(windows[-len(targets) :, ::-1].copy(), targets)

    def error(self, coefficients: Array) -> Array:
        return np.mean((coefficients @ self.lags.T - self.targets) ** 2, axis=-1)


def _split(
    inputs: ArrayLike, targets: ArrayLike, n_lags: int, n_train: int, n_test: int
) -> tuple[_Steps, _Steps]:
    check_count("n_train", n_train)
    check_count("n_test", n_test)
    if not np.size(inputs) == np.size(targets) >= n_train + n_test:
        raise ValueError("inputs and targets need the same length, of at least n_train + n_test.")
    steps = _Steps.last(inputs, np.asarray(targets, float)[-n_train - n_test :], n_lags)
    train = _Steps(steps.lags[:n_train], steps.targets[:n_train])
    return train, _Steps(steps.lags[n_train:], steps.targets[n_train:])


def _ridge(memory: Array, steps: _Steps, ridge: Array) -> tuple[Array, Array]:
    """The residuals and the coefficients of a regression whose prior covariance is `memory`."""
    gains = memory @ steps.lags.T / len(steps.targets)
    residuals = _shrunk(steps.targets, steps.lags @ gains, ridge)
    return residuals, residuals @ gains.T / ridge[..., None]


def _shrunk(targets: Array, kernel: Array, ridge: Array, base: Array | None = None) -> Array:
    """(base + kernel / ridge)⁻¹ targets for each ridge; `base` is the identity by default."""
    values, vectors = linalg.eigh(kernel, base)
    return (targets @ vectors / (1 + np.maximum(values, 0) / ridge[..., None])) @ vectors.T


def _quadratic(vectors: Array, matrix: Array) -> Array:
    return np.sum(vectors @ matrix * vectors, axis=-1)


def _as_matrix(memory: ArrayLike) -> Array:
    values = np.asarray(memory, float)
    return np.diag(values) if values.ndim == 1 else values


def _positive(noise_variance: ArrayLike) -> Array:
    noise = np.asarray(noise_variance, float)
    if not (noise > 0).all():
        raise ValueError(f"noise_variance must be positive; got {noise_variance!r}.")
    return noise


def _ratio(n_units: int, n_train: int) -> float:
    if n_units == n_train:
        raise ValueError("With as many units as training steps, the test error is infinite.")
    return n_units / n_train
