"""Members whose kernel weighs the columns by what it learned from the targets.

Leave-one-out would flatter such weights. So they are learned without each fold in turn, and a row
is judged under the weights that never saw it. The final model takes their mean.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rmtlearn._core.data.blocks import map_rows, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.prepare.columns import Select
from rmtlearn._core.prepare.maps import Chain, Rescale, RowMap
from rmtlearn._core.prepare.views import View
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array
from rmtlearn.ensemble._member import KernelSetting, Member, Probe
from rmtlearn.ensemble._relevance import Relevance, matern_relevance, sparse_relevance
from rmtlearn.ensemble._stage import Fit, Stage
from rmtlearn.ensemble._views import WORDS, ColumnView, clipped, ranked

_COLUMN_VIEWS: dict[str, ColumnView] = {"clipped": clipped, "ranks": ranked}
# After these rounds, a linear model has dropped some of the columns, and nearly all.
_ROUNDS = {"weighted-linear": 2, "sparse-linear": 5}
_WORDS = {
    "weighted-linear": "a linear model that leans on the more telling columns",
    "sparse-linear": "a linear model of a few selected columns",
}
_RIDGE_FACTORS = np.geomspace(10, 0.01, 5)
# Beyond this many rows, half of them teach the weights enough, and each further solve is dear.
_MANY_ROWS = 2000


def weighted_matern(stage: Stage, view: str) -> Member:
    """A Matérn kernel with a learned width for each column of a view."""
    progress(f"Learning a weight for each column, on the {view} view")
    columns = _Columns.of(stage, _COLUMN_VIEWS[view])
    learned = [matern_relevance(rows, stage.rng) for rows in columns.training(len(stage.pool))]
    words = f"a Matérn kernel on {WORDS[view]}, each with a learned weight"
    weighted = _Weighted(columns, learned, "matern", np.ones(1))
    return weighted.member(
        f"weighted-{view}-matern", words, lambda to, _: weighted_matern(to, view)
    )


def sparse_linear(stage: Stage) -> list[Member]:
    """Linear models that select their columns, more or less strictly."""
    progress("Selecting columns for a linear model")
    columns, rounds = _Columns.of(stage, clipped), tuple(_ROUNDS.values())
    by_fold = [sparse_relevance(rows, rounds) for rows in columns.training(TESTED_ROWS)]
    by_name = zip(_ROUNDS, zip(*by_fold, strict=True), strict=True)
    return [_sparse_member(name, columns, learned, _RIDGE_FACTORS) for name, learned in by_name]


def _sparse_member(
    name: str, columns: "_Columns", learned: Sequence[Relevance], factors: Array
) -> Member:
    def move(stage: Stage, setting: int) -> Member:
        anew, rounds = _Columns.of(stage, clipped), (_ROUNDS[name],)
        learned = [sparse_relevance(rows, rounds)[0] for rows in anew.training(TESTED_ROWS)]
        return _sparse_member(name, anew, learned, factors[[setting]])

    return _Weighted(columns, learned, "linear", factors).member(name, _WORDS[name], move)


@dataclass(frozen=True)
class _Columns:
    """A stage's table under a column view, centered, with variances that sum to 1."""

    stage: Stage
    build: ColumnView
    sample: FitData
    folds: Array

    @classmethod
    def of(cls, stage: Stage, build: ColumnView) -> "_Columns":
        sample = stage.table.take(sample_rows(len(stage.pool), TESTED_ROWS, stage.rng))
        halves = np.where(stage.folds < 0, -1, stage.folds % 2)
        return cls(stage, build, sample, halves if len(stage.data) > _MANY_ROWS else stage.folds)

    def training(self, size: int) -> Iterator[FitData]:
        """For each fold, at most `size` of the other rows, as the view shows them."""
        view = Chain.of(self._plain, Rescale(*self._standard))
        for fold in range(self.folds.max() + 1):
            rows = self.without(fold, size)
            yield replace(rows, X=map_rows(view, rows.X))

    def without(self, fold: int, size: int) -> FitData:
        others = np.flatnonzero(self.folds != fold)
        return self.stage.table.take(others[sample_rows(len(others), size, self.stage.rng)])

    def weighted(self, weights: Array) -> RowMap:
        """The map from the table to the columns that have a weight, times its root."""
        active = np.flatnonzero(weights)
        view = self.build(self.sample.X[:, active], np.take(self.sample.least_spreads, active))
        center, unit = self._standard
        scale = Rescale(center[active], unit * np.sqrt(weights[active]))
        return Chain.of(Select(active), view, scale)

    @cached_property
    def _plain(self) -> RowMap:
        return self.build(self.sample.X, self.sample.least_spreads)

    @cached_property
    def _standard(self) -> tuple[Array, float]:
        rows = self._plain(self.sample.X)
        return rows.mean(axis=0), 1 / (np.sqrt(rows.var(axis=0).sum()) or 1)


@dataclass(frozen=True)
class _Weighted:
    """What each fold has `learned`. A setting multiplies the ridge by one of the `factors`."""

    columns: _Columns
    learned: Sequence[Relevance]
    kind: str
    factors: Array

    def member(self, name: str, words: str, move: Callable[[Stage, int], Member]) -> Member:
        stage, folds = self.columns.stage, self.columns.folds[self.columns.stage.folds >= 0]
        scores, fits = np.empty((len(self.factors), *stage.truth.targets.shape)), []
        for fold, relevance in enumerate(self.learned):
            if len(self.factors) == 1:
                fits.append(self._solve(relevance, 0))
            along = fits[-1].scores[None] if fits else self._along_ridges(relevance)
            scores[:, folds == fold] = along[:, folds == fold]
        weights = np.mean([relevance.weights for relevance in self.learned], axis=0)
        mean = Relevance(weights, np.exp(np.mean([np.log(each.alpha) for each in self.learned])))
        first = fits[0] if fits and len(stage.data) > _MANY_ROWS else None
        alphas = [first.alpha] if first else mean.alpha * self.factors
        kernels = [KernelSetting(name, weights.mean(), alpha) for alpha in alphas]

        def fit(setting: int) -> Fit:
            return replace(first or self._solve(mean, setting), scores=scores[setting])

        return Member(name, words, scores, kernels, fit, move, self._probes)

    def _view(self, relevance: Relevance) -> View:
        rows = Chain.of(self.columns.stage.to_table, self.columns.weighted(relevance.weights))
        return View(rows, self.kind)

    def _solve(self, relevance: Relevance, setting: int) -> Fit:
        alpha = relevance.alpha * self.factors[setting]
        return self.columns.stage.solve(self._view(relevance), 1.0, alpha)

    def _along_ridges(self, relevance: Relevance) -> Array:
        stage, data = self.columns.stage, self.columns.stage.data
        path = RidgePath.of_features(self._view(relevance).rows(data.X), data.weights)
        residuals = path.loo_residuals(data.targets, relevance.alpha * self.factors, data.groups)
        return np.array([stage.scores_of(each) for each in residuals])

    def _probes(self, setting: int) -> Iterator[Probe]:
        stage, folds = self.columns.stage, self.columns.folds
        for fold, relevance in enumerate(self.learned):
            rows = self.columns.without(fold, TESTED_ROWS)
            view = View(self.columns.weighted(relevance.weights), self.kind)
            alpha = relevance.alpha * self.factors[setting]
            fitted = Stage.of(replace(rows, groups=None), None, stage.rng).solve(view, 1.0, alpha)
            yield Probe(folds == fold, fitted.model, relevance.weights)
