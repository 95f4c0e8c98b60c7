"""The ridge readout of a hidden layer, tuned by the error on rows left out."""

import operator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from rmtlearn._core.assess.calibration import without_mean_shift
from rmtlearn._core.assess.serial import consecutive_runs
from rmtlearn._core.data.blocks import gather, map_rows, reduce_rows, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.moments import Moments
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.ridge.streamed import StreamedRidge, joint_moments
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.neural_network._random_features.layer import Layer
from rmtlearn.neural_network._random_features.tuning import Trials, judge, ridges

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
    """Whether only the features' moments are held. That needs clearly more rows than features."""
    return n_rows > max(ENOUGH_ROWS, 2 * width)


def fit_readout(
    layer: Layer, data: FitData, alpha: float | None, rng: np.random.Generator
) -> Readout:
    """Fit the readout by the route that suits the number of rows."""
    n, width = len(data), layer.width
    held = width * (width if is_streamed(n, width) else n)
    require_memory(8 * 6 * held, f"A readout of {width:,} neurons", "Use fewer components.")
    if not is_streamed(n, width):
        return _fit_held(gather(map_rows(layer, data.X, width=width)), data, alpha)
    return (_fit_streamed if data.groups is None else _fit_folds)(layer, data, alpha, rng)


def _fit_held(features: Array, data: FitData, alpha: float | None) -> Readout:
    """Exact leave-one-out, or leave-group-out, for every ridge from one eigendecomposition."""
    path, n, targets = RidgePath.of_features(features, data.weights), len(data), data.targets
    alphas = ridges(alpha, path.trace)
    scores = list(targets - path.loo_residuals(targets, alphas, data.groups))
    if data.is_classes:
        scores = [without_mean_shift(rival, targets, data.groups, data.weights) for rival in scores]
    trials, in_runs = judge(alphas, scores, data), None
    if data.groups is None and not data.is_classes:
        in_runs = targets - path.loo_residuals(targets, trials.alpha, consecutive_runs(n))
    mean = np.average(features, axis=0, weights=data.weights)
    coef = (features - mean).T @ path.dual_coef(targets, trials.alpha)
    intercept = np.average(targets, axis=0, weights=data.weights) - mean @ coef
    return Readout(coef, intercept, trials, np.arange(n), trials.scores[trials.best], in_runs)


def _fit_streamed(
    layer: Layer, data: FitData, alpha: float | None, rng: np.random.Generator
) -> Readout:
    """Generalized cross-validation chooses the ridge; some rows are then left out exactly."""
    (n, k), length = data.targets.shape, _CLASS_STRETCH if data.is_classes else _VALUE_STRETCH
    moments = joint_moments(layer, data.X, data.targets, data.weights, width=layer.width)
    ridge = StreamedRidge.of(moments, k)
    alphas = ridges(alpha, ridge.trace)
    trials, rows = Trials(alphas, ridge.generalized_errors(alphas) / k), _stretches(n, length, rng)
    some = data.take(rows)
    features = map_rows(layer, some.X, width=layer.width)

    def scores(groups: Array | None) -> Array:
        missed = ridge.loo_residuals(features, some.targets, trials.alpha, groups, some.weights)
        return some.targets - missed

    in_runs = None if data.is_classes else scores(np.arange(len(rows)) // length)
    return Readout(*ridge.solve(trials.alpha), trials, rows, scores(None), in_runs)


def _fit_folds(
    layer: Layer, data: FitData, alpha: float | None, rng: np.random.Generator
) -> Readout:
    """Cross-validate over folds of whole groups, from each fold's moments: one pass in all."""
    assert data.groups is not None
    (n, k), folds = data.targets.shape, data.groups % _FOLDS
    aligned = data.targets, data.row_weights, folds
    parts = reduce_rows(partial(_by_fold, layer), _merge, data.X, *aligned, width=layer.width)
    whole = StreamedRidge.of(reduce(operator.add, parts.values()), k)
    alphas, rows = ridges(alpha, whole.trace), sample_rows(n, ENOUGH_ROWS, rng)
    some, scores = data.take(rows), np.empty((len(alphas), len(rows), k))
    features = map_rows(layer, some.X, width=layer.width)
    for fold in parts:
        rest = StreamedRidge.of(reduce(operator.add, (parts[f] for f in parts if f != fold)), k)
        inside = folds[rows] == fold
        unseen = features[inside]
        scores[:, inside] = [unseen @ coef + offset for coef, offset in map(rest.solve, alphas)]
    trials = judge(alphas, list(scores), some)
    return Readout(*whole.solve(trials.alpha), trials, rows, trials.scores[trials.best])


def _stretches(n_rows: int, length: int, rng: np.random.Generator) -> Array:
    """Cut the rows into equal parts, and take `length` consecutive ones from a place in each."""
    edges = np.linspace(0, n_rows, ENOUGH_ROWS // length + 1).astype(int)
    starts = rng.integers(edges[:-1], edges[1:] - length, endpoint=True)
    return (starts[:, None] + np.arange(length)).ravel()


def _by_fold(
    layer: Layer, block: Matrix, targets: Array, weights: Array, folds: Array
) -> dict[int, Moments]:
    joint = np.hstack([layer(block), targets])
    return {f: Moments.of(joint[folds == f], weights[folds == f]) for f in np.unique(folds)}


def _merge(first: dict[int, Moments], second: dict[int, Moments]) -> dict[int, Moments]:
    return first | second | {fold: first[fold] + second[fold] for fold in first.keys() & second}
