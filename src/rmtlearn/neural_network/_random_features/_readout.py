"""The ridge readout of a hidden layer, tuned by the error on rows left out."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from rmtlearn._core.blocks import gather, map_rows, reduce_rows, sample_rows, take_rows
from rmtlearn._core.memory import require_memory
from rmtlearn._core.moments import Moments
from rmtlearn._core.ridge import RidgePath
from rmtlearn._core.streamed_ridge import StreamedRidge, joint_moments
from rmtlearn._core.targets import sample_groups
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.neural_network._random_features._layer import Layer

# In units of the trace of the features' scatter: from interpolation to little but the mean.
_RIDGES = np.logspace(-10, 0.5, 22)
# The features of this many rows are held at once. With more, only their moments are.
_HELD_ROWS = 5000
# Enough to know an error rate to about a point.
_ASSESSED_ROWS = 4000
# Tall data are assessed on stretches of consecutive rows, so that serial dependence shows.
_STRETCH = 20
# Leaving out one of this many runs takes little from the training rows, but all close neighbours.
_RUNS = 30
_FOLDS = 5


@dataclass(frozen=True)
class Readout:
    """The fit at the best of `alphas`, with the loss of each.

    `scores` are the left-out predictions of `rows`, and `rivals` those at every ridge that they
    helped to choose. If no groups were given, `run_scores` leave out runs of consecutive rows.
    """

    alpha: float
    coef: Array
    intercept: Array
    alphas: Array
    losses: Array
    rows: Array
    scores: Array
    rivals: Sequence[Array] = ()
    run_scores: Array | None = None


def runs_of(n_rows: int) -> Array:
    """Number each row by its run of consecutive rows."""
    return np.arange(n_rows) * min(_RUNS, n_rows) // n_rows


def is_streamed(n_rows: int, width: int) -> bool:
    """Whether the rows are summed by blocks. That needs clearly more of them than features."""
    return n_rows > max(_HELD_ROWS, 2 * width)


def fit_readout(
    layer: Layer,
    X: Matrix,
    targets: Array,
    groups: Array | None,
    alpha: float | str,
    rng: np.random.Generator,
) -> Readout:
    """Fit the readout, at the ridge `alpha` or, for "auto", at the best."""
    n, width = len(targets), layer.width
    held = width * (width if is_streamed(n, width) else n)
    require_memory(8 * 6 * held, f"A readout of {width:,} neurons", "Use fewer components.")
    ridges = partial(_ridges, alpha)
    if not is_streamed(n, width):
        return _fit_held(gather(map_rows(layer, X, width=width)), targets, groups, ridges)
    if groups is None:
        return _fit_streamed(layer, X, targets, ridges, rng)
    return _fit_folds(layer, X, targets, groups, ridges, rng)


def _ridges(alpha: float | str, trace: float) -> Array:
    # The features have norms near 1, so a smaller trace than this is rounding error.
    return max(trace, 1e-8) * _RIDGES if alpha == "auto" else np.array([float(alpha)])


def _features(layer: Layer, X: Matrix, rows: Array) -> Array:
    return map_rows(layer, take_rows(X, rows), width=layer.width)


def _fit_held(
    features: Array, targets: Array, groups: Array | None, ridges: Callable[[float], Array]
) -> Readout:
    """Exact leave-one-out, or leave-group-out, for every ridge from one eigendecomposition."""
    path = RidgePath.of_features(features)
    alphas = ridges(path.trace)
    residuals = path.loo_residuals(targets, alphas, groups)
    losses = np.square(residuals).mean(axis=(1, 2))
    best, mean = losses.argmin(), features.mean(axis=0)
    coef = (features - mean).T @ path.dual_coef(targets, alphas[best])
    solution = coef, targets.mean(axis=0) - mean @ coef
    rows, scores = np.arange(len(targets)), list(targets - residuals)
    by_runs = None
    if groups is None:
        by_runs = targets - path.loo_residuals(targets, alphas[best], runs_of(len(targets)))
    return Readout(alphas[best], *solution, alphas, losses, rows, scores[best], scores, by_runs)


def _fit_streamed(
    layer: Layer,
    X: Matrix,
    targets: Array,
    ridges: Callable[[float], Array],
    rng: np.random.Generator,
) -> Readout:
    """Generalised cross-validation chooses the ridge; some rows are then left out exactly."""
    n, k = targets.shape
    ridge = StreamedRidge.of(joint_moments(layer, X, targets, width=layer.width), k)
    alphas = ridges(ridge.trace)
    losses = ridge.generalised_errors(alphas) / k
    alpha = alphas[losses.argmin()]
    rows, stretches = sample_groups(n, np.arange(n) // _STRETCH, _ASSESSED_ROWS, rng)
    missed = partial(ridge.loo_residuals, _features(layer, X, rows), targets[rows], alpha)
    scores, by_runs = targets[rows] - missed(), targets[rows] - missed(stretches)
    return Readout(alpha, *ridge.solve(alpha), alphas, losses, rows, scores, (), by_runs)


def _fit_folds(
    layer: Layer,
    X: Matrix,
    targets: Array,
    groups: Array,
    ridges: Callable[[float], Array],
    rng: np.random.Generator,
) -> Readout:
    """Cross-validate over folds of whole groups, from each fold's moments: one pass in all."""
    (n, k), folds = targets.shape, groups % _FOLDS
    parts = reduce_rows(partial(_by_fold, layer), _merge, X, targets, folds, width=layer.width)
    whole = StreamedRidge.of(reduce(operator.add, parts.values()), k)
    alphas, rows = ridges(whole.trace), sample_rows(n, _ASSESSED_ROWS, rng)
    features, scores = _features(layer, X, rows), np.empty((len(alphas), len(rows), k))
    for fold in parts:
        rest = StreamedRidge.of(reduce(operator.add, (parts[f] for f in parts if f != fold)), k)
        inside = folds[rows] == fold
        unseen = features[inside]
        scores[:, inside] = [unseen @ coef + offset for coef, offset in map(rest.solve, alphas)]
    losses = np.square(scores - targets[rows]).mean(axis=(1, 2))
    best = losses.argmin()
    return Readout(alphas[best], *whole.solve(alphas[best]), alphas, losses, rows, scores[best])


def _by_fold(layer: Layer, block: Matrix, targets: Array, folds: Array) -> dict[int, Moments]:
    joint = np.hstack([layer(block), targets])
    return {fold: Moments.of(joint[folds == fold]) for fold in np.unique(folds)}


def _merge(first: dict[int, Moments], second: dict[int, Moments]) -> dict[int, Moments]:
    return first | second | {fold: first[fold] + second[fold] for fold in first.keys() & second}
