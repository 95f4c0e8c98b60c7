"""The ridge readout of a hidden layer, tuned by the error on rows left out."""

import operator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from rmtlearn._core.assess.calibration import without_mean_shift
from rmtlearn._core.assess.serial import consecutive_runs
from rmtlearn._core.data.blocks import gather, map_rows, reduce_rows, sample_rows, take_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.ridge.streamed import StreamedRidge, joint_moments
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.neural_network._random_features.layer import Layer
from rmtlearn.neural_network._random_features.tuning import Trials, Tuner

# The features of this many rows are held at once. With more, only their moments are.
_HELD_ROWS = 5000
# Enough to know an error rate to about a point.
_ASSESSED_ROWS = 4000
# Tall data are assessed on stretches of consecutive rows, so that serial dependence shows. They are
# short for classes, so that rows sorted by class are still sampled in proportion.
_CLASS_STRETCH, _VALUE_STRETCH = 4, 20
_FOLDS = 5


@dataclass(frozen=True)
class Readout:
    """The fit at the best ridge of `trials`, and its left-out `scores` for `rows`.

    For a regression with no groups, `run_scores` leave out runs of consecutive rows instead.
    """

    coef: Array
    intercept: Array
    trials: Trials
    rows: Array
    scores: Array
    run_scores: Array | None = None


def is_streamed(n_rows: int, width: int) -> bool:
    """Whether the rows are summed by blocks. That needs clearly more of them than features."""
    return n_rows > max(_HELD_ROWS, 2 * width)


def fit_readout(
    layer: Layer,
    X: Matrix,
    targets: Array,
    groups: Array | None,
    tuner: Tuner,
    rng: np.random.Generator,
) -> Readout:
    """Fit the readout by the route that suits the number of rows."""
    n, width = len(targets), layer.width
    held = width * (width if is_streamed(n, width) else n)
    require_memory(8 * 6 * held, f"A readout of {width:,} neurons", "Use fewer components.")
    if not is_streamed(n, width):
        return _fit_held(gather(map_rows(layer, X, width=width)), targets, groups, tuner)
    if groups is None:
        return _fit_streamed(layer, X, targets, tuner, rng)
    return _fit_folds(layer, X, targets, groups, tuner, rng)


def _fit_held(features: Array, targets: Array, groups: Array | None, tuner: Tuner) -> Readout:
    """Exact leave-one-out, or leave-group-out, for every ridge from one eigendecomposition."""
    path, n, mean = RidgePath.of_features(features), len(targets), features.mean(axis=0)
    alphas = tuner.ridges(path.trace)
    scores = list(targets - path.loo_residuals(targets, alphas, groups))
    if tuner.classes:
        scores = [without_mean_shift(rival, targets, groups) for rival in scores]
    trials, in_runs = tuner.judge(alphas, scores, targets), None
    if groups is None and not tuner.classes:
        in_runs = targets - path.loo_residuals(targets, trials.alpha, consecutive_runs(n))
    coef = (features - mean).T @ path.dual_coef(targets, trials.alpha)
    intercept = targets.mean(axis=0) - mean @ coef
    return Readout(coef, intercept, trials, np.arange(n), trials.scores[trials.best], in_runs)


def _fit_streamed(
    layer: Layer, X: Matrix, targets: Array, tuner: Tuner, rng: np.random.Generator
) -> Readout:
    """Generalized cross-validation chooses the ridge; some rows are then left out exactly."""
    (n, k), length = targets.shape, _CLASS_STRETCH if tuner.classes else _VALUE_STRETCH
    ridge = StreamedRidge.of(joint_moments(layer, X, targets, width=layer.width), k)
    alphas = tuner.ridges(ridge.trace)
    trials, rows = Trials(alphas, ridge.generalized_errors(alphas) / k), _stretches(n, length, rng)
    assessed = targets[rows]
    missed = partial(ridge.loo_residuals, _features(layer, X, rows), assessed, trials.alpha)
    in_runs = None if tuner.classes else assessed - missed(np.arange(len(rows)) // length)
    return Readout(*ridge.solve(trials.alpha), trials, rows, assessed - missed(), in_runs)


def _fit_folds(
    layer: Layer, X: Matrix, targets: Array, groups: Array, tuner: Tuner, rng: np.random.Generator
) -> Readout:
    """Cross-validate over folds of whole groups, from each fold's moments: one pass in all."""
    (n, k), folds = targets.shape, groups % _FOLDS
    parts = reduce_rows(partial(_by_fold, layer), _merge, X, targets, folds, width=layer.width)
    whole = StreamedRidge.of(reduce(operator.add, parts.values()), k)
    alphas, rows = tuner.ridges(whole.trace), sample_rows(n, _ASSESSED_ROWS, rng)
    features, scores = _features(layer, X, rows), np.empty((len(alphas), len(rows), k))
    for fold in parts:
        rest = StreamedRidge.of(reduce(operator.add, (parts[f] for f in parts if f != fold)), k)
        inside = folds[rows] == fold
        unseen = features[inside]
        scores[:, inside] = [unseen @ coef + offset for coef, offset in map(rest.solve, alphas)]
    trials = tuner.judge(alphas, list(scores), targets[rows])
    return Readout(*whole.solve(trials.alpha), trials, rows, trials.scores[trials.best])


def _stretches(n_rows: int, length: int, rng: np.random.Generator) -> Array:
    """Cut the rows into equal parts, and take `length` consecutive ones from a place in each."""
    edges = np.linspace(0, n_rows, _ASSESSED_ROWS // length + 1).astype(int)
    starts = rng.integers(edges[:-1], edges[1:] - length, endpoint=True)
    return (starts[:, None] + np.arange(length)).ravel()


def _features(layer: Layer, X: Matrix, rows: Array) -> Array:
    return map_rows(layer, take_rows(X, rows), width=layer.width)


def _by_fold(layer: Layer, block: Matrix, targets: Array, folds: Array) -> dict[int, Moments]:
    joint = np.hstack([layer(block), targets])
    return {fold: Moments.of(joint[folds == fold]) for fold in np.unique(folds)}


def _merge(first: dict[int, Moments], second: dict[int, Moments]) -> dict[int, Moments]:
    return first | second | {fold: first[fold] + second[fold] for fold in first.keys() & second}
