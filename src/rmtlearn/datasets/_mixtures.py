"""Mixtures of Gaussian classes, and of their images under random networks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rmtlearn._core.data.validation import as_generator, check_count
from rmtlearn._core.models.mixture import Covariances, Mixture
from rmtlearn._core.typing import Array, Seed


def make_gaussian_mixture(
    sizes: ArrayLike,
    means: ArrayLike,
    covariances: Covariances = None,
    *,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Draw classes N(μₐ, Cₐ), one after the other.

    Parameters
    ----------
    sizes : array of int, of shape (n_classes,)
        The number of rows of each class.
    means : array of shape (n_classes, n_features)
        The mean of each class.
    covariances : sequence, optional
        For each class, one variance, a variance for each feature, or a matrix. By default, the
        identity.
    random_state : int, Generator or RandomState, optional
        The seed.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    y : array of int, of shape (n_samples,)

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> X, y = make_gaussian_mixture([50, 150], np.zeros((2, 300)), [1, 1.4], random_state=0)
    >>> X.shape, round(float(X[y == 1].var()), 1)
    ((200, 300), 1.4)
    """
    return Mixture.of(sizes, means, covariances).sample(as_generator(random_state))


def make_concentrated_mixture(
    sizes: Sequence[int],
    n_features: int = 784,
    *,
    n_latent: int = 128,
    n_hidden: int = 256,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Draw each class from its own random generator network, as a GAN would.

    A row is tanh(W₂·ReLU(W₁z)) for a Gaussian z. It is far from Gaussian, but as a Lipschitz image
    of a Gaussian it is concentrated, so its spectra are those of a Gaussian with the same mean and
    covariance (Seddik, Tamaazousti and Couillet, 2019).

    Parameters
    ----------
    sizes : sequence of int
        The number of rows of each class.
    n_features, n_latent, n_hidden : int
        The widths of the output, of z and of the hidden layer.
    random_state : int, Generator or RandomState, optional
        The seed. The networks are drawn first, so they do not depend on the class sizes.

    Returns
    -------
    X : array of shape (n_samples, n_features)
    y : array of int, of shape (n_samples,)

    Examples
    --------
    >>> from rmtlearn.datasets import make_concentrated_mixture
    >>> X, y = make_concentrated_mixture([64, 64, 64], random_state=0)
    >>> X.shape
    (192, 784)
    """
    for name, count in [("n_features", n_features), ("n_latent", n_latent), ("n_hidden", n_hidden)]:
        check_count(name, count)
    rng = as_generator(random_state)
    inner = rng.standard_normal((len(sizes), n_latent, n_hidden)) / np.sqrt(n_latent)
    outer = rng.standard_normal((len(sizes), n_hidden, n_features)) / np.sqrt(n_hidden)
    latent, y = Mixture.of(sizes, np.zeros((len(sizes), n_latent))).sample(rng)
    hidden = [np.maximum(latent[y == group] @ weights, 0) for group, weights in enumerate(inner)]
    return np.tanh(np.vstack(list(map(np.matmul, hidden, outer)))), y
