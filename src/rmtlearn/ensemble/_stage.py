"""What all members are fitted to and judged on: rows, folds, and the way to solve a ridge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from rmtlearn._core.assess.calibration import without_mean_shift
from rmtlearn._core.assess.serial import consecutive_runs
from rmtlearn._core.data.blocks import map_rows, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import sample_groups
from rmtlearn._core.prepare.columns import Select
from rmtlearn._core.prepare.maps import Chain, Project, RowMap, Storage
from rmtlearn._core.prepare.views import View
from rmtlearn._core.ridge.machine import fit_exactly, fit_on_landmarks
from rmtlearn._core.ridge.streamed import StreamedRidge, joint_moments
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Array, Matrix

# A member that learns from the targets in other ways than a ridge gives up a quarter of the rows.
_N_FOLDS = 4
# Trees and column weights are learned from a dense table of at most so many rows and cells.
_MAX_POOL_ROWS, _MAX_POOL_CELLS = 100_000, 20_000_000
# Up to this width, and half the rows, a linear model is solved from the columns' covariance.
_MAX_PRIMAL_WIDTH = 2000
# With a ridge above this share of a kernel's diagonal, single precision keeps about four digits.
_ROUNDABLE_RIDGE = 0.01


@dataclass(frozen=True)
class Fit:
    """A model of all the rows, and the `scores` of the judged ones when left out.

    A ridge has `alpha`. A ridge regression without groups has `run_shift`: how those scores move if
    runs of consecutive rows are left out together.
    """

    model: RowMap
    scores: Array
    alpha: float = 0.0
    run_shift: Array | None = None


@dataclass(frozen=True)
class Stage:
    """Ridges are fitted to all of `data`, and judged on `rows`; exactly, or on `landmarks`.

    `pool` is in memory: the judged rows, which `folds` numbers, and others, which it marks −1.
    """

    data: FitData
    rows: Array
    pool: FitData
    folds: Array
    landmarks: Matrix | None
    rng: np.random.Generator

    @classmethod
    def of(cls, data: FitData, landmarks: Matrix | None, rng: np.random.Generator) -> "Stage":
        n = len(data)
        rows = pooled = np.arange(n)
        if landmarks is not None:
            rows = sample_groups(n, data.groups, ENOUGH_ROWS, rng)[0]
            size = min(_MAX_POOL_ROWS, _MAX_POOL_CELLS // data.X.shape[1])
            pooled = np.union1d(rows, sample_rows(n, max(size, ENOUGH_ROWS), rng))
        folds, count = np.full(len(pooled), -1), int(np.ceil(_N_FOLDS * len(rows) / len(pooled)))
        folds[np.searchsorted(pooled, rows)] = even_folds(data.labels_of(rows), count, rng)
        return cls(data, rows, data.take(pooled), folds, landmarks, rng)

    @cached_property
    def truth(self) -> FitData:
        """The targets, weights and groups of the judged rows."""
        return self.data.labels_of(self.rows)

    @cached_property
    def table_columns(self) -> Array:
        """The columns of the pool that can be made dense: all, or the fullest."""
        X, width = self.pool.X, self.pool.X.shape[1]
        if not sparse.issparse(X):
            return np.arange(width)
        filled = np.bincount(X.indices, minlength=width)
        return np.sort(np.argsort(-filled, kind="stable")[: _MAX_POOL_CELLS // len(self.pool)])

    @property
    def to_table(self) -> RowMap:
        """The map from rows to those columns."""
        is_whole = len(self.table_columns) == self.pool.X.shape[1]
        return Storage(is_sparse=False) if is_whole else Select(self.table_columns)

    @cached_property
    def table(self) -> FitData:
        """The pool with those columns."""
        least = np.broadcast_to(self.pool.least_spreads, self.pool.X.shape[1])[self.table_columns]
        return replace(self.pool, X=self.to_table(self.pool.X), least_spreads=least)

    def with_targets(self, transform: RowMap) -> "Stage":
        data, pool = (replace(d, targets=transform(d.targets)) for d in (self.data, self.pool))
        return replace(self, data=data, pool=pool)

    def scores_of(self, residuals: Array) -> Array:
        """A ridge's left-out scores, from its left-out residuals."""
        truth, scores = self.truth, self.truth.targets - residuals
        if truth.is_classes and len(truth) == len(self.data):
            return without_mean_shift(scores, truth.targets, truth.groups, truth.weights)
        return scores

    def solve(self, view: View, gamma: float, alpha: float) -> Fit:
        """Fit one kernel with one ridge."""
        if view.kind != "linear":
            return self._solve_dual(view, gamma, alpha)
        width = view.rows(self.pool.X[:1]).shape[1]
        if width <= min(len(self.data) // 2, _MAX_PRIMAL_WIDTH):
            return self._solve_primal(view.rows, width, gamma, alpha)
        return self._solve_dual(view, gamma, alpha)

    def _solve_dual(self, view: View, gamma: float, alpha: float) -> Fit:
        problem, groups = (self.data, view, gamma, alpha), self.truth.groups
        if self.landmarks is None:
            machine = fit_exactly(*problem, may_round=alpha > _ROUNDABLE_RIDGE)
        else:
            machine = fit_on_landmarks(*problem, self.landmarks, self.rows, retune=groups is None)
        model = machine.model
        if view.kind == "linear":  # one coefficient a column, in place of a copy of the rows
            coefficients = gamma * (machine.kernel.landmarks.T @ machine.dual_coef)
            model = Chain.of(view.rows, Project(coefficients, offset=machine.intercept))
        return self._judged(model, machine.alpha, machine.residuals)

    def _solve_primal(self, features: RowMap, width: int, gamma: float, alpha: float) -> Fit:
        data, truth, penalty = self.data, self.truth, alpha / gamma
        moments = joint_moments(features, data.X, data.targets, data.weights, width=width)
        ridge = StreamedRidge.of(moments, data.targets.shape[1])
        coefficients, intercept = ridge.solve(penalty)
        judged = map_rows(Chain.of(features, Storage(False)), self.pool.X[self.folds >= 0])
        return self._judged(
            Chain.of(features, Project(coefficients, offset=intercept)),
            alpha,
            partial(ridge.loo_residuals, judged, truth.targets, penalty, weights=truth.weights),
        )

    def _judged(
        self, model: RowMap, alpha: float, residuals: Callable[[Array | None], Array]
    ) -> Fit:
        alone, shift = residuals(self.truth.groups), None
        if not self.truth.is_classes and self.truth.groups is None:
            shift = alone - residuals(consecutive_runs(len(alone)))
        return Fit(model, self.scores_of(alone), alpha, shift)


def even_folds(truth: FitData, count: int, rng: np.random.Generator) -> Array:
    """Deal whole groups, or rows, into at most `count` folds that have similar targets."""
    owners = np.arange(len(truth)) if truth.groups is None else truth.groups
    values = truth.targets.argmax(axis=1) if truth.is_classes else truth.targets[:, 0]
    means = np.bincount(owners, values) / np.bincount(owners)
    rounds = np.tile(np.arange(count), (-(-len(means) // count), 1))
    folds = np.empty(len(means), int)
    order = np.lexsort((rng.random(len(means)), means))
    folds[order] = rng.permuted(rounds, axis=1).ravel()[: len(means)]
    return np.unique_inverse(folds)[1][owners]
