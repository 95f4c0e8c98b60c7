"""Boosted oblivious trees, for targets that step at a threshold of a column.

Every level of such a tree asks one question of all its rows (Prokhorenkova et al. 2018). So a tree
is grown by a few matrix products, and kept as three small arrays.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.prepare.maps import Chain
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array
from rmtlearn.ensemble._member import Member, Probe
from rmtlearn.ensemble._stage import Fit, Stage

_LEARNING_RATE = 0.15
# A leaf's value is shrunk as if it held this many more rows, with no residual.
_PRIOR_ROWS = 5
# Each tree chooses among this many random questions, on a random share of at most so many rows.
_N_QUESTIONS, _ROW_SHARE, _MAX_ROWS = 96, 0.7, 3000
# This share of the questions goes to columns by their gain so far. Of the rest, a column with many
# values gets this many times as many as an indicator.
_GREEDY_SHARE, _NUMBER_ODDS = 0.2, 3
# With many outputs, questions are chosen on this many random mixtures of them.
_MAX_OUTPUTS = 4
_MAX_DEPTH = 6
# Each fold keeps its own copy of the rows, so it takes fewer of a very large table.
_MAX_CELLS = 5_000_000
# A threshold is a cell moved this far toward its column's mean, so that it parts an indicator too.
_NUDGE = 1e-6
# The sizes at which the trees are judged. Growth stops after two in a row that do not pay.
MAX_TREES = 800
_SIZES, _PATIENCE, _MIN_GAIN = np.geomspace(4, MAX_TREES, 16).round().astype(int), 2, 2e-3
_MIN_TREES, _ROWS_PER_TREE = 100, 10


@dataclass(frozen=True)
class Trees:
    """`offset` plus a leaf of each tree. The answers to x[columns] > thresholds number the leaf.

    `columns` and `thresholds` are (n_trees, depth), and `leaves` is (n_trees, 2^depth, n_outputs).
    """

    columns: Array
    thresholds: Array
    leaves: Array
    offset: Array

    def __call__(self, block: Array) -> Array:
        n_trees, n_leaves, n_outputs = self.leaves.shape
        reached = _leaf_numbers(block, self.columns, self.thresholds)
        reached += n_leaves * np.arange(n_trees)
        values = self.leaves.reshape(-1, n_outputs)
        return _indicators(reached, n_trees * n_leaves) @ values + self.offset


def boosted_trees(stage: Stage) -> Member:
    """One run of boosting without each fold. The model is their mean."""
    progress("Boosting trees")
    table, folds = stage.table, stage.folds
    runs = [_Run(table, folds == fold, stage.rng) for fold in range(folds.max() + 1)]
    path: list[Array] = []
    losses: list[float] = []
    for size in _SIZES[max(_MIN_TREES, len(table) / _ROWS_PER_TREE) >= _SIZES]:
        scores = np.empty(table.targets.shape)
        for run in runs:
            scores[run.held] = run.grow_to(size)
        path.append(scores[folds >= 0])
        losses.append(stage.truth.row_weights @ np.square(path[-1] - stage.truth.targets).sum(1))
        if min(losses[-_PATIENCE:]) >= (1 - _MIN_GAIN) * min(losses[:-_PATIENCE], default=np.inf):
            break

    def fit(setting: int) -> Fit:
        return Fit(Chain.of(stage.to_table, _mean_of(runs, _SIZES[setting])), path[setting])

    def probes(setting: int) -> Iterator[Probe]:
        return (Probe(run.held, _mean_of([run], _SIZES[setting]), run.gains) for run in runs)

    words = "boosted trees, which suit thresholds and categories"
    return Member("trees", words, np.array(path), (), fit, lambda to, _: boosted_trees(to), probes)


class _Run:
    """Least-squares boosting on the rows that are not `held`."""

    def __init__(self, table: FitData, held: Array, rng: np.random.Generator) -> None:
        n_rows = max(_MAX_CELLS // table.X.shape[1], TESTED_ROWS)
        rows = rng.permutation(np.flatnonzero(~held))[:n_rows]
        self.held, self._held_rows, self._rng = held, table.X[held], rng
        self._columns = np.ascontiguousarray(table.X[rows].T)
        self._means, self._weights = self._columns.mean(axis=1), table.row_weights[rows]
        self.offset = np.average(table.targets[rows], axis=0, weights=self._weights)
        self._residuals = np.ascontiguousarray((table.targets[rows] - self.offset).T)
        self._scores = np.tile(self.offset, (held.sum(), 1))
        self._unit = np.abs(self._residuals).max() or 1.0
        self._n_free = table.targets.shape[1] - (table.is_classes and table.targets.shape[1] == 2)
        self._depth = int(np.clip(np.log2(len(table)) / 2, 2, _MAX_DEPTH).round())
        self._odds = _column_odds(self._columns)
        self.gains = np.zeros(table.X.shape[1])
        self.trees: list[tuple[Array, Array, Array]] = []

    def grow_to(self, size: int) -> Array:
        """Add trees until there are so many, and return the scores of the held rows."""
        added = [self._add_tree() for _ in range(size - len(self.trees))]
        self.trees += added
        columns, thresholds, leaves = map(np.array, zip(*added, strict=True))
        self._scores = Trees(columns, thresholds, leaves, self._scores)(self._held_rows)
        return self._scores

    def _add_tree(self) -> tuple[Array, Array, Array]:
        columns, thresholds = self._choose_questions()
        reached = 2 ** np.arange(self._depth)[::-1] @ (self._columns[columns] > thresholds[:, None])
        totals = np.bincount(reached, self._weights, 2**self._depth) + _PRIOR_ROWS
        sums = [np.bincount(reached, each, len(totals)) for each in self._weights * self._residuals]
        leaves = _LEARNING_RATE * np.array(sums) / totals
        self._residuals -= leaves[:, reached]
        return columns, thresholds, leaves.T

    def _choose_questions(self) -> tuple[Array, Array]:
        """Level by level, the random question that most lowers the squared error."""
        start = self._rng.integers(max(len(self._weights) - _MAX_ROWS, 0) + 1)
        rows = slice(start, start + _MAX_ROWS)
        columns, thresholds = self._draw_questions()
        answers = (self._columns[columns, rows] > thresholds[:, None]).astype(np.float32)
        answers[-1] = 1  # so the last question gives each leaf's total
        values, chosen = self._weighted_values(rows), []
        for _ in range(self._depth):  # `values` has a line for each leaf, 0 outside it
            above = (values.reshape(-1, values.shape[2]) @ answers.T).reshape(*values.shape[:2], -1)
            sides = np.concatenate([above, above[..., -1:] - above], axis=1)
            explained = (np.square(sides[1:]) / (sides[0] + _PRIOR_ROWS)).sum(axis=(0, 1))
            chosen.append(best := explained[:-1].argmax())
            self.gains[columns[best]] += max(explained[best] - explained[-1], 0)
            yes = values * answers[best]
            values = np.concatenate([yes, values - yes], axis=1)
        return columns[chosen], thresholds[chosen]

    def _draw_questions(self) -> tuple[Array, Array]:
        earned = self.gains / (self.gains.sum() or 1)
        odds = np.cumsum(_GREEDY_SHARE * earned + (1 - _GREEDY_SHARE) * self._odds)
        columns = np.searchsorted(odds, odds[-1] * self._rng.random(_N_QUESTIONS))
        cells = self._columns[columns, self._rng.integers(len(self._weights), size=_N_QUESTIONS)]
        return columns, cells + _NUDGE * (self._means[columns] - cells)

    def _weighted_values(self, rows: slice) -> Array:
        """The weights of the rows, then their weighted residuals, as (1 + n_outputs, 1, n_rows)."""
        residuals, weights = self._residuals[: self._n_free, rows] / self._unit, self._weights[rows]
        if self._n_free > _MAX_OUTPUTS:
            residuals = self._rng.standard_normal((_MAX_OUTPUTS, self._n_free)) @ residuals
        weights = weights * (self._rng.random(len(weights)) < _ROW_SHARE)
        return np.vstack([weights, weights * residuals], dtype=np.float32)[:, None]


def _column_odds(columns: Array) -> Array:
    low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    odds = np.where(np.any((low < columns) & (columns < high), axis=1), _NUMBER_ODDS, 1)
    return odds / odds.sum()


def _mean_of(runs: list[_Run], size: int) -> Trees:
    trees = (tree for run in runs for tree in run.trees[:size])
    columns, thresholds, leaves = map(np.array, zip(*trees, strict=True))
    return Trees(columns, thresholds, leaves / len(runs), np.mean([r.offset for r in runs], axis=0))


def _leaf_numbers(block: Array, columns: Array, thresholds: Array) -> Array:
    reached = np.zeros((len(block), *columns.shape[:-1]), int)
    for column, threshold in zip(columns.T, thresholds.T, strict=True):
        reached = 2 * reached + (block[:, column] > threshold)
    return reached


def _indicators(places: Array, width: int) -> sparse.csr_array:
    starts = np.arange(len(places) + 1) * places.shape[1]
    return sparse.csr_array((np.ones(places.size), places.ravel(), starts), (len(places), width))
