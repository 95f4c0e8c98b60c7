"""Choose the scaling, the loss and the ridge by their left-out scores, then fit all the rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from rmtlearn._core.assess.permutation import permutation_p_value
from rmtlearn._core.assess.supervised import TuningPath
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import sample_groups
from rmtlearn._core.models.losses import Loss
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.design import Columns, Design
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.ridge.reweighted import Fit, Space, space_of
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array
from rmtlearn.linear_model._newton import Objective, stiffness

_SEARCH_ROWS = 3000
# The powers of its spread that a column may be divided by. The likeliest comes first.
_SCALINGS = (0.5, 0.0, 1.0)
# A ridge is trace·10^(−level/2). These levels bound it, below at what the floats can resolve.
_TOP_LEVEL, _FIRST_LEVEL = -2, 2
_BOTTOM_LEVEL: dict[type, int] = {np.float32: 10, np.float64: 18}
# A change of ridge must gain this share; a scan ends once it has lost this share.
_WORTHWHILE_GAIN, _CLEAR_LOSS = 1e-3, 1e-2
# The search can stop Newton's method early, because leaving a row out takes one more step.
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 2e-2, 1e-6


@dataclass(frozen=True)
class Trial:
    """One setting, its left-out scores, and their validation loss, `badness`."""

    scaling: float
    loss: Loss
    level: int
    alpha: float
    fit: Fit | None
    left_out: Array
    badness: float


@dataclass(frozen=True)
class Model:
    """Scores are X·slopes + intercepts. `left_out` holds those of `rows`."""

    slopes: Array
    intercepts: Array
    rows: Array
    left_out: Array


@dataclass(frozen=True)
class Problem:
    """The data, with the targets that the loss takes, and the user's ridge if there is one."""

    data: FitData
    columns: Columns
    dtype: type
    alpha: float | None

    def design(self, scaling: float, rows: Array) -> Design:
        factors = self.columns.factors(scaling)
        return Design(self.data.take(rows).X, self.columns.mean, factors, self.dtype)

    def p_value(self, targets: Array, rng: np.random.Generator) -> float:
        """The permutation test, with the columns as they are and standardized."""
        if not self.columns.spread.any():
            return 1.0
        rows, groups = sample_groups(len(targets), self.data.groups, TESTED_ROWS, rng)
        designs = (self.design(scaling, rows) for scaling in (0, 1))
        is_wide = len(rows) <= self.data.X.shape[1]
        paths = (
            RidgePath.of_kernel(one.gram())
            if is_wide
            else RidgePath.of_features(one.rows(slice(None)))
            for one in designs
        )
        return permutation_p_value(paths, targets[rows], rng, groups)


@dataclass
class Search:
    """Trials on some `rows` of a problem. `judge(sample, loss, left_out)` gives each a loss."""

    problem: Problem
    rows: Array
    judge: Callable[[FitData, Loss, Array], float]
    trials: dict[tuple[float, Loss, int], Trial] = field(default_factory=dict)
    spaces: dict[float, Space] = field(default_factory=dict)

    @cached_property
    def sample(self) -> FitData:
        return self.problem.data.labels_of(self.rows)

    def best_scaling(self, loss: Loss, scaling: float | str) -> Trial:
        """Scan the first scaling, try the others at its best ridge, and refine the winner."""
        progress(f"Comparing ridges on {len(self.rows):,} rows")
        first, *others = _SCALINGS if scaling == "auto" else (float(scaling),)
        best = self.scan(first, loss)
        rivals = [self._trial(other, loss, best.level) for other in others]
        return self.walk(loss, min([best, *rivals], key=_badness))

    def scan(self, scaling: float, loss: Loss) -> Trial:
        """Lower the ridge tenfold until that clearly hurts. Unlike a walk, it crosses plateaus."""
        best = last = self._trial(scaling, loss, _FIRST_LEVEL)
        for level in range(_FIRST_LEVEL + 2, _BOTTOM_LEVEL[self.problem.dtype] + 1, 2):
            last = self._trial(scaling, loss, level, last.fit)
            if last.badness > best.badness * (1 + _CLEAR_LOSS):
                break
            if last.badness < best.badness * (1 - _WORTHWHILE_GAIN):
                best = last
        return best

    def walk(self, loss: Loss, start: Trial) -> Trial:
        """From the ridge of `start`, go down by factors of √10 while that helps, or else up."""
        best = first = self._trial(start.scaling, loss, start.level, start.fit)
        for direction in (1, -1):
            for level in count(first.level + direction, direction):
                if not _TOP_LEVEL <= level <= _BOTTOM_LEVEL[self.problem.dtype]:
                    break
                trial = self._trial(start.scaling, loss, level, best.fit)
                if trial.badness >= best.badness * (1 - _WORTHWHILE_GAIN):
                    break
                best = trial
            if best is not first:
                break
        return best

    def finish(self, chosen: Trial, rng: np.random.Generator) -> Model:
        """Fit the chosen setting to all the rows. Its ridge is a prior, so it does not grow."""
        problem, data = self.problem, self.problem.data
        everything = np.arange(len(data))
        progress(f"Fitting {len(everything):,} rows")
        is_whole = len(self.rows) == len(everything)
        space = (
            self.spaces[chosen.scaling]
            if is_whole
            else space_of(problem.design(chosen.scaling, everything))
        )
        objective = Objective(space, data.targets, chosen.loss, chosen.alpha, data.row_weights)
        fit = objective.minimize(chosen.fit if is_whole else None, _FINAL_TOLERANCE)
        rows, groups = sample_groups(len(everything), data.groups, space.n_assessed, rng)
        left_out = chosen.left_out if is_whole else objective.left_out(fit, rows, groups)
        slopes = space.design.factors[:, None] * space.feature_weights(fit)
        return Model(slopes, fit.intercepts - problem.columns.mean @ slopes, rows, left_out)

    def solution(self, trial: Trial) -> Fit:
        """The fit of a trial, which for least squares the search itself does not need."""
        objective = self._objective(trial.scaling, trial.loss, trial.alpha)
        return objective.minimize(trial.fit, _SEARCH_TOLERANCE)

    def rivals(self) -> list[Trial]:
        """The trials that competed on the assessed rows; none, if the search saw only a sample."""
        return list(self.trials.values()) if len(self.rows) == len(self.problem.data) else []

    def user_alpha(self, trial: Trial) -> float:
        """The ridge for features with the total variance of X."""
        return self.problem.alpha or trial.alpha * self._alpha_unit

    def path(self, describe: Callable[[Trial], str]) -> TuningPath:
        trials = sorted(self.trials.values(), key=lambda trial: (describe(trial), trial.alpha))
        return TuningPath(
            setting=np.array([describe(trial) for trial in trials]),
            alpha=np.array([self.user_alpha(trial) for trial in trials]),
            loss=np.array([trial.badness for trial in trials]),
        )

    def _trial(self, scaling: float, loss: Loss, level: int, start: Fit | None = None) -> Trial:
        level = level if self.problem.alpha is None else _FIRST_LEVEL
        if (known := self.trials.get((scaling, loss, level))) is not None:
            return known
        objective = self._objective(scaling, loss, self._alpha(loss, level))
        fit = None if objective.is_least_squares else objective.minimize(start, _SEARCH_TOLERANCE)
        left_out = objective.left_out(fit, np.arange(len(self.rows)), self.sample.groups)
        badness = self.judge(self.sample, loss, left_out)
        trial = Trial(scaling, loss, level, objective.alpha, fit, left_out, badness)
        return self.trials.setdefault((scaling, loss, level), trial)

    def _objective(self, scaling: float, loss: Loss, alpha: float) -> Objective:
        if scaling not in self.spaces:
            self.spaces[scaling] = space_of(self.problem.design(scaling, self.rows))
        sample = self.sample
        return Objective(self.spaces[scaling], sample.targets, loss, alpha, sample.row_weights)

    @property
    def _alpha_unit(self) -> float:
        return self.problem.columns.total_variance * self.problem.data.weight_unit

    def _alpha(self, loss: Loss, level: int) -> float:
        trace = len(self.rows)
        if self.problem.alpha is None:
            return stiffness(loss) * trace * 10 ** (-level / 2)
        # A smaller ridge would be lost in the rounding of the Gram matrix.
        return max(self.problem.alpha / self._alpha_unit, 1e-12 * trace)


def search_rows(data: FitData, rng: np.random.Generator) -> Array:
    """The rows on which settings are compared."""
    return data.sample(_SEARCH_ROWS, rng)


def _badness(trial: Trial) -> float:
    return trial.badness
