"""The spectrum of the degree-corrected block model, and what it tells of the classes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from rmtlearn._core.typing import Array
from rmtlearn.theory.graphs._noise import GraphNoise


def spectral_density(x: ArrayLike, propensities: ArrayLike, *, degree_exponent: float) -> Array:
    """The density of the eigenvalues of S, outliers aside.

    Parameters
    ----------
    x : array
        Where to evaluate it.
    propensities : array
        A sample of the law of q.
    degree_exponent : float
        α, from 0 to 1.

    Returns
    -------
    array of the shape of `x`

    Examples
    --------
    >>> from rmtlearn.theory import graphs
    >>> graphs.spectral_density([0.0, 3.0], [0.6], degree_exponent=0.5).round(3)
    array([0.398, 0.   ])
    """
    x = np.asarray(x, dtype=float)
    noise = GraphNoise.of(propensities, degree_exponent)
    return noise.density(x.ravel()).reshape(x.shape)


def spectrum_edge(propensities: ArrayLike, *, degree_exponent: float) -> float:
    """The end of the noise spectrum of S, which is symmetric about 0.

    Parameters
    ----------
    propensities : array
        A sample of the law of q.
    degree_exponent : float
        α, from 0 to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory import graphs
    >>> round(graphs.spectrum_edge([0.4, 0.9], degree_exponent=1), 2)
    3.54
    """
    return GraphNoise.of(propensities, degree_exponent).edge.eigenvalue


def detection_threshold(propensities: ArrayLike, *, degree_exponent: float) -> float:
    """The least modulus that an eigenvalue of (diag(c) − ccᵀ)·M needs to show in S.

    c holds the classes' shares of the nodes. For K equal classes and M = Δ·I, that eigenvalue is
    Δ/K.

    Parameters
    ----------
    propensities : array
        A sample of the law of q.
    degree_exponent : float
        α, from 0 to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory import graphs
    >>> round(graphs.detection_threshold([0.1, 0.1, 0.1, 0.5], degree_exponent=0.5), 2)
    5.06
    """
    return GraphNoise.of(propensities, degree_exponent).edge.strength


def optimal_degree_exponent(propensities: ArrayLike) -> float:
    """The α, from 0 to 1, with the lowest detection threshold.

    Parameters
    ----------
    propensities : array
        A sample of the law of q. From a graph, take min(d/√Σd, 0.99).

    Returns
    -------
    float

    Examples
    --------
    >>> from rmtlearn.theory import graphs
    >>> round(graphs.optimal_degree_exponent([0.1, 0.1, 0.1, 0.5]), 2)
    0.07
    """

    def threshold(exponent: float) -> float:
        return detection_threshold(propensities, degree_exponent=exponent)

    inner = optimize.minimize_scalar(threshold, bounds=(0, 1), options={"xatol": 1e-3}).x
    return float(min([0.0, inner, 1.0], key=threshold))


def outliers(
    shares: ArrayLike, contrast: ArrayLike, *, propensities: ArrayLike, degree_exponent: float
) -> Array:
    """The eigenvalues of S that the classes push out of the noise, descending.

    Negative ones come from classes that avoid themselves. They are somewhat too far out unless
    M/√n is small.

    Parameters
    ----------
    shares : array of shape (n_classes,)
        The sizes of the classes, or their shares.
    contrast : array of shape (n_classes, n_classes)
        The symmetric matrix M.
    propensities : array
        A sample of the law of q.
    degree_exponent : float
        α, from 0 to 1.

    Returns
    -------
    array of at most n_classes − 1 numbers

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory import graphs
    >>> contrast = 16 * np.eye(3) - 4
    >>> graphs.outliers([3, 3, 4], contrast, propensities=[0.4, 0.9], degree_exponent=1).round(2)
    array([6.17, 5.3 ])
    """
    noise = GraphNoise.of(propensities, degree_exponent)
    strengths = _strengths(_shares(shares), contrast)
    visible = strengths[np.abs(strengths) > noise.edge.strength]
    return np.array([np.sign(value) * noise.outlier(abs(value)).eigenvalue for value in visible])


def correct_rate(
    shares: ArrayLike, contrast: ArrayLike, *, propensities: ArrayLike, degree_exponent: float
) -> float:
    """The best share of nodes of two classes that the outlier's eigenvector can label correctly.

    It assumes that the vector's entries are Gaussian, which is a conjecture. Below the detection
    threshold it is the share of the larger class.

    Parameters
    ----------
    shares : array of shape (2,)
        The sizes of the classes, or their shares.
    contrast : array of shape (2, 2)
        The symmetric matrix M.
    propensities : array
        A sample of the law of q.
    degree_exponent : float
        α, from 0 to 1.

    Returns
    -------
    float

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.theory import graphs
    >>> q = np.linspace(0.2, 0.8, 500)
    >>> round(graphs.correct_rate([6, 4], 5 * np.eye(2), propensities=q, degree_exponent=0), 2)
    0.86
    """
    shares, noise = _shares(shares), GraphNoise.of(propensities, degree_exponent)
    if len(shares) != 2:
        raise ValueError(f"correct_rate is for two classes; got {len(shares)}.")
    strength = np.abs(_strengths(shares, contrast)).max()
    if strength <= noise.edge.strength:
        return float(shares.max())
    gap = (shares.prod() * noise.entry_variances(noise.outlier(strength))) ** -0.5
    lean = np.log(shares[0] / shares[1]) / gap
    return float(shares @ special.ndtr([gap / 2 + lean, gap / 2 - lean]) @ noise.weights)


def sparse_threshold(degrees: ArrayLike) -> float:
    """The least |λ| at which equal classes show in a sparse graph: 1/√(Σd²/Σd − 1).

    The affinity is 1 − λ between classes and 1 − λ + Kλ within each of the K. Past this, the Bethe
    Hessian has a negative eigenvalue for each class (Dall'Amico, Couillet and Tremblay 2019).

    Parameters
    ----------
    degrees : array
        The nodes' degrees.

    Returns
    -------
    float
        Infinite if no node has two edges.

    Examples
    --------
    >>> from rmtlearn.theory import graphs
    >>> graphs.sparse_threshold([5] * 100)
    0.5
    """
    degrees = np.asarray(degrees, dtype=float).ravel()
    if not (np.isfinite(degrees) & (degrees >= 0)).all():
        raise ValueError("degrees must be finite and not negative.")
    onward = degrees @ (degrees - 1)
    return float(np.sqrt(degrees.sum() / onward)) if onward > 0 else np.inf


def _shares(sizes: ArrayLike) -> Array:
    sizes = np.asarray(sizes, dtype=float)
    if sizes.ndim != 1 or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError("shares must be a list of positive numbers, one a class.")
    return sizes / sizes.sum()


def _strengths(shares: Array, contrast: ArrayLike) -> Array:
    """The eigenvalues of (diag(c) − ccᵀ)·M, descending."""
    contrast = np.asarray(contrast, dtype=float)
    if contrast.shape != 2 * shares.shape or not np.allclose(contrast, contrast.T):
        raise ValueError(f"contrast must be a symmetric {len(shares)} × {len(shares)} matrix.")
    root = (np.eye(len(shares)) - shares[:, None]) * np.sqrt(shares)
    return np.linalg.eigvalsh(root.T @ contrast @ root)[::-1]
