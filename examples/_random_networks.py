"""The data and the simulation that the figures on random networks share."""

import numpy as np

from rmtlearn.neural_network import RandomFeatures


def two_digits(example, first, second, n):
    """Up to n training and n test images, centered, of mean squared norm 1, with y = ∓1."""
    X, y = example.mnist()
    rows = example.rng.permutation(np.flatnonzero(np.isin(y, [first, second])))
    X = X[rows] - X[rows].mean(axis=0)
    X /= np.sqrt(np.mean(np.sum(X**2, axis=1)))
    size = 2 * min(n, len(rows) // 2)
    return X[:size], np.where(y[rows[:size]] == first, -1.0, 1.0)


def simulated_errors(X, y, activation, width, alphas, rng, draws=5):
    """The training and the test error at each ridge, for a network fitted to the first half."""
    n, errors = len(y) // 2, []
    layer = RandomFeatures(width, activation=activation, power=None, bias=0, random_state=rng)
    for _ in range(draws):
        features = layer.fit_transform(X)
        values, axes = np.linalg.eigh(features[:n].T @ features[:n])
        coefs = axes @ ((y[:n] @ features[:n] @ axes)[:, None] / (values[:, None] + alphas))
        errors.append(np.square(features @ coefs - y[:, None]).reshape(2, n, -1).mean(axis=1))
    return np.mean(errors, axis=0)
