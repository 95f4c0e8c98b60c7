"""Time series, reservoirs, and the noisy linear network of `theory.echo_state`."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, signal, stats

from rmtlearn._core.data.validation import as_generator, check_choice, check_count, check_fraction
from rmtlearn._core.typing import Array, Seed

# Euler steps in one unit of time, and the units dropped while the series finds its attractor.
_SUBSTEPS, _TRANSIENT = 10, 1000
# NARMA10 overflows for a few per cent of long inputs; below this it has not begun to.
_NARMA_ESCAPE = 2.0


def make_mackey_glass(
    n_samples: int = 2000, *, delay: int = 17, random_state: Seed = None
) -> Array:
    """Sample the Mackey–Glass (1977) equation x' = 0.2 x(t−τ) / (1 + x(t−τ)¹⁰) − 0.1 x.

    Parameters
    ----------
    n_samples : int
        The length, at one sample a unit of time.
    delay : int
        τ. The series is chaotic from 17 on.
    random_state : int, Generator or None
        Draws the starting value. With None it is 1.2, which gives the customary series.

    Returns
    -------
    array of shape (n_samples,)

    Examples
    --------
    >>> from rmtlearn.datasets import make_mackey_glass
    >>> series = make_mackey_glass(500)
    >>> series.shape, bool(0.3 < series.min() < series.max() < 1.4)
    ((500,), True)
    """
    check_count("n_samples", n_samples)
    check_count("delay", delay)
    start = 1.2 if random_state is None else as_generator(random_state).uniform(1.1, 1.3)
    retained, span = 1 - 0.1 / _SUBSTEPS, delay * _SUBSTEPS
    path = np.full(span + 1 + (n_samples + _TRANSIENT) * _SUBSTEPS, start)
    # For one delay ahead the feedback is already known, and the equation is a linear filter.
    for now in range(span, len(path) - 1, span):
        past = path[now - span : min(now, len(path) - 1 - span)]
        feedback = 0.2 * past / (1 + past**10) / _SUBSTEPS
        following, _ = signal.lfilter([1], [1, -retained], feedback, zi=[retained * path[now]])
        path[now + 1 : now + 1 + span] = following
    return path[span + _TRANSIENT * _SUBSTEPS :: _SUBSTEPS][:n_samples].copy()


def make_narma(n_samples: int = 4000, *, random_state: Seed = None) -> tuple[Array, Array]:
    """Draw the NARMA10 task of Atiya and Parlos (2000), which needs both memory and products.

    The input u is uniform on (0, 0.5), and
    yₜ = 0.3 yₜ₋₁ + 0.05 yₜ₋₁ (yₜ₋₁ + … + yₜ₋₁₀) + 1.5 uₜ uₜ₋₉ + 0.1, from ten zeros.
    On the rare inputs for which this would overflow, y starts again from zero.

    Parameters
    ----------
    n_samples : int
        The number of steps.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    X : array of shape (n_samples, 1)
    y : array of shape (n_samples,)

    Examples
    --------
    >>> from rmtlearn.datasets import make_narma
    >>> X, y = make_narma(300, random_state=0)
    >>> X.shape, y.shape
    ((300, 1), (300,))
    """
    check_count("n_samples", n_samples)
    u, y = as_generator(random_state).uniform(0, 0.5, n_samples), np.zeros(n_samples)
    for t in range(10, n_samples):
        value = y[t - 1] * (0.3 + 0.05 * y[t - 10 : t].sum()) + 1.5 * u[t] * u[t - 9] + 0.1
        y[t] = value if value < _NARMA_ESCAPE else 0
    return u[:, None], y


def make_delay_task(
    n_samples: int = 1000, *, delay: int = 1, random_state: Seed = None
) -> tuple[Array, Array]:
    """Draw white Gaussian noise, and as the target the same noise `delay` steps before.

    Parameters
    ----------
    n_samples : int
        The number of steps.
    delay : int
        How far back the target lies.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    X : array of shape (n_samples, 1)
    y : array of shape (n_samples,)

    Examples
    --------
    >>> from rmtlearn.datasets import make_delay_task
    >>> X, y = make_delay_task(100, delay=3, random_state=0)
    >>> bool(y[10] == X[7, 0])
    True
    """
    check_count("n_samples", n_samples)
    check_count("delay", delay, minimum=0)
    noise = as_generator(random_state).standard_normal(n_samples + delay)
    return noise[delay:, None], noise[:n_samples].copy()


def make_reservoir(
    n_units: int = 200,
    radius: ArrayLike = 0.9,
    *,
    shares: ArrayLike | None = None,
    kind: str = "haar",
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Draw the weights of a linear echo-state network.

    Parameters
    ----------
    n_units : int
        The size of the network.
    radius : float or array
        The spectral radius, between 0 and 1. Several give a multi-memory network: a block each.
    shares : array, optional
        The share of the units in each block; equal by default.
    kind : {"haar", "gaussian", "wigner"}
        Each block is uniform orthogonal, has independent entries, or is symmetric.
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    weights : array of shape (n_units, n_units)
    input_weights : array of shape (n_units,)
        Uniform on the unit sphere.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_reservoir
    >>> weights, _ = make_reservoir(4, [0.9, 0.5], shares=[0.25, 0.75], random_state=0)
    >>> np.linalg.svdvals(weights).round(2)
    array([0.9, 0.5, 0.5, 0.5])
    """
    check_count("n_units", n_units)
    check_choice("kind", kind, ["haar", "gaussian", "wigner"])
    radii = np.atleast_1d(radius)
    parts = np.ones(len(radii)) if shares is None else np.atleast_1d(shares)
    if parts.shape != radii.shape or not (parts > 0).all():
        raise ValueError("shares must hold one positive number for each radius.")
    for value in radii:
        check_fraction("radius", value)
    rng = as_generator(random_state)
    sizes = np.diff(np.round(n_units * np.cumsum(parts) / parts.sum()).astype(int), prepend=0)
    blocks = [
        r * _unit_block(size, kind, rng) for r, size in zip(radii, sizes, strict=True) if size
    ]
    direction = rng.standard_normal(n_units)
    return linalg.block_diag(*blocks), direction / np.linalg.norm(direction)


def make_linear_network_states(
    weights: ArrayLike,
    input_weights: ArrayLike,
    inputs: ArrayLike,
    *,
    noise_variance: float = 0.0,
    random_state: Seed = None,
) -> Array:
    """Run the network xₜ = W xₜ₋₁ + m uₜ + η εₜ from rest, with standard Gaussian εₜ.

    The noise takes a few times 1 / (1 − radius) steps to become stationary: drop those.

    Parameters
    ----------
    weights : array of shape (n_units, n_units)
        W.
    input_weights : array of shape (n_units,)
        m.
    inputs : array of shape (n_samples,)
        u.
    noise_variance : float
        η².
    random_state : int, Generator or None
        The seed.

    Returns
    -------
    array of shape (n_samples, n_units)

    Examples
    --------
    >>> from rmtlearn.datasets import make_linear_network_states
    >>> make_linear_network_states([[0.5]], [1.0], [1.0, 0.0, 0.0]).ravel()
    array([1.  , 0.5 , 0.25])
    """
    if not noise_variance >= 0:
        raise ValueError(f"noise_variance cannot be negative; got {noise_variance!r}.")
    weights = np.asarray(weights, float)
    states = np.outer(np.asarray(inputs, float), np.asarray(input_weights))
    states += np.sqrt(noise_variance) * as_generator(random_state).standard_normal(states.shape)
    for step in range(1, len(states)):
        states[step] += weights @ states[step - 1]
    return states


def _unit_block(size: int, kind: str, rng: np.random.Generator) -> Array:
    """A random matrix of spectral radius 1."""
    if kind == "haar":
        if size == 1:  # which older SciPy refuses
            return rng.choice([-1.0, 1.0], (1, 1))
        return stats.ortho_group.rvs(size, random_state=rng)
    block = rng.standard_normal((size, size))
    if kind == "wigner":
        block = block + block.T
    return block / np.abs(linalg.eigvals(block)).max()
