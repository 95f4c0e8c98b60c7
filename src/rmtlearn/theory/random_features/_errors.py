"""Training and test error of a network of finite width."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.typing import Array
from rmtlearn.theory.random_features._kernels import checked_kernel
from rmtlearn.theory.random_features._spectrum import effective_ridge


@dataclass(frozen=True)
class NetworkErrors:
    """What `network_errors` predicts. Squared errors are means over the rows and the outputs.

    Every attribute has one entry for each `alpha`, or no such axis if `alpha` is a number.

    Attributes
    ----------
    train_error, test_error : array
        The mean squared errors, averaged over the random weights.
    test_bias : array
        The test error of the mean prediction. The rest is the variance due to the weights.
    kernel_train_error, kernel_test_error : array
        The classical answers, which put the expected kernel in the place of SSᵀ as if the
        network were infinitely wide.
    prediction_mean, prediction_variance : array
        For each test target, the law of its prediction over the random weights.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.random_features import network_errors
    >>> errors = network_errors(np.eye(6), [1, -1, 1, -1], [1, -1], n_components=2, alpha=1e-9)
    >>> float(errors.train_error.round(3)), float(errors.kernel_train_error.round(3))
    (0.5, 0.0)
    """

    train_error: Array
    test_error: Array
    test_bias: Array
    kernel_train_error: Array
    kernel_test_error: Array
    prediction_mean: Array
    prediction_variance: Array


def network_errors(
    kernel: ArrayLike,
    y_train: ArrayLike,
    y_test: ArrayLike,
    *,
    n_components: int,
    alpha: ArrayLike,
) -> NetworkErrors:
    """Predict the errors of N random neurons with a ridge readout and no intercept.

    Let κ be the effective ridge, R = (K + κI)⁻¹ and V = yᵀRKRy/(N − tr (KR)²). The training error
    is κ²·(yᵀR²y + V·tr KR²)/n. The prediction at x has mean kₓᵀRy, and variance
    V·(K(x, x) − kₓᵀ(R + κR²)kₓ).

    Parameters
    ----------
    kernel : array of shape (n + m, n + m)
        The expected kernel of the n training rows, followed by the m test rows.
    y_train : array of shape (n,) or (n, n_outputs)
        The training targets.
    y_test : array of shape (m,) or (m, n_outputs)
        The test targets.
    n_components : int
        The number of neurons, N.
    alpha : float or array
        The ridge, or several.

    Returns
    -------
    NetworkErrors

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory.random_features import expected_kernel, network_errors
    >>> X = np.random.default_rng(0).standard_normal((400, 20)) / 20**0.5
    >>> y = np.sign(X[:, 0])
    >>> errors = network_errors(expected_kernel(X), y[:200], y[200:], n_components=200, alpha=1e-3)
    >>> bool(errors.test_error > 1.5 * errors.kernel_test_error)
    True
    """
    matrix, train, test = checked_kernel(kernel), np.asarray(y_train), np.asarray(y_test)
    n = len(train)
    if len(matrix) != n + len(test) or train.shape[1:] != test.shape[1:]:
        raise ValueError(
            f"kernel has {len(matrix)} rows, which must be those of y_train {train.shape} followed "
            f"by those of y_test {test.shape}."
        )
    values, vectors = np.linalg.eigh(matrix[:n, :n])
    values = np.maximum(values, 0)
    targets, cross = vectors.T @ train.reshape(n, -1), matrix[n:, :n] @ vectors

    def errors_at(ridge: float, width: float) -> tuple[float, float, float, Array, Array]:
        inverse = 1 / (values + ridge)
        dual = inverse[:, None] * targets
        noise = values @ dual**2 / (width - np.sum((values * inverse) ** 2))
        residual = np.sum(dual**2, axis=0) + noise * (values @ inverse**2)
        novelty = np.maximum(np.diag(matrix)[n:] - cross**2 @ (inverse + ridge * inverse**2), 0)
        mean, variance = (cross @ dual).reshape(test.shape), np.outer(novelty, noise)
        bias = np.mean((test - mean) ** 2)
        train_error = ridge**2 * residual.mean() / n
        return train_error, bias + variance.mean(), bias, mean, variance.reshape(test.shape)

    rows = []
    for ridge in np.atleast_1d(alpha):
        effective = effective_ridge(values, n_components=n_components, alpha=ridge)
        finite = errors_at(effective, n_components)
        rows.append((*finite[:3], *errors_at(ridge, np.inf)[:2], *finite[3:]))
    columns = (np.array(column) for column in zip(*rows, strict=True))
    return NetworkErrors(*(column if np.ndim(alpha) else column[0] for column in columns))
