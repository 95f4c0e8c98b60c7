"""What the least-squares SVM does alike for classes and for numbers."""

from typing import Literal

import numpy as np

from rmtlearn._core.assess.calibration import without_mean_shift
from rmtlearn._core.assess.left_out import LeftOut
from rmtlearn._core.assess.serial import consecutive_runs
from rmtlearn._core.assess.supervised import Learned, SupervisedModel
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import sample_groups
from rmtlearn._core.data.validation import check_count, check_positive, pick_choice
from rmtlearn._core.prepare.views import DESCRIPTIONS, LINEAR_LIMITS, build_views, suitable_views
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.reporting.summary import format_value
from rmtlearn._core.ridge.machine import (
    Machine,
    count_landmarks,
    fit_exactly,
    fit_on_landmarks,
    landmark_pool,
)
from rmtlearn._core.ridge.search import Search, search_kernels
from rmtlearn._core.sizes import ENOUGH_ROWS
from rmtlearn._core.typing import Matrix, Seed


class BaseLSSVM(SupervisedModel):
    """The kernel ridge regression under both estimators."""

    _min_search_rows = 300

    def __init__(
        self,
        kernel: str = "auto",
        *,
        gamma: float | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def _check_settings(self) -> None:
        self._kernel_name = pick_choice("kernel", self.kernel, ["auto", *DESCRIPTIONS])
        check_positive("gamma", self.gamma, auto=True)
        check_positive("alpha", self.alpha, auto=True)
        check_count("n_landmarks", self.n_landmarks, minimum=2, auto=True)

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        n_landmarks = count_landmarks(data.X, self.n_landmarks)
        rows = landmark_pool(data, n_landmarks, rng)
        sample = data.take(rows)
        views = build_views(self._view_names(sample.X), sample.X, data.least_spreads)
        gamma = None if self.gamma == "auto" else float(self.gamma)
        alpha = None if self.alpha == "auto" else float(self.alpha) / data.weight_unit
        search = search_kernels(sample, views, gamma, alpha, self._min_search_rows, rng)
        best, view = search.best, views[search.best.name]
        if n_landmarks:
            chosen = sample_rows(len(rows), n_landmarks, rng)
            rows, retune = rows[chosen], alpha is None and data.groups is None
            judged = sample_groups(len(data), data.groups, ENOUGH_ROWS, rng)[0]
            problem = (data, view, best.gamma, best.alpha, sample.X[chosen], judged)
            machine = fit_on_landmarks(*problem, retune=retune)
        else:
            progress(f"Fitting on all {len(data):,} rows")
            may_round = alpha is None and best.suits_single_precision
            machine = fit_exactly(data, view, best.gamma, best.alpha, may_round=may_round)
        self.kernel_, self.gamma_ = best.name, best.gamma * view.gamma_unit
        self.alpha_, self.path_ = machine.alpha * data.weight_unit, search.tuning_path()
        self.dual_coef_, self.intercept_ = machine.dual_coef, machine.intercept
        self.support_ = self._rows[rows]
        return Learned(machine.model, len(rows), _left_out(data, machine, search, rng))

    def _view_names(self, sample: Matrix) -> list[str]:
        if self.kernel != "auto":
            return [self._kernel_name]
        if self.gamma != "auto":
            return ["rbf"]
        return [*suitable_views(sample), *LINEAR_LIMITS.values()]

    def _description(self) -> Description:
        n_settings = len(self.path_["alpha"])
        text = (
            f"The model is a kernel machine that compares rows by {DESCRIPTIONS[self.kernel_]} "
            f'(kernel "{self.kernel_}", gamma {format_value(self.gamma_)}, ridge '
            f"{format_value(self.alpha_)})."
        )
        if n_settings > 1:
            text += f" It was the best of {n_settings:,} settings at predicting rows left out."
        if len(self.support_) < len(self._rows):
            text += f" To save time, rows are compared with {len(self.support_):,} landmarks only."
        return Description(
            [text], {"kernel": self.kernel_, "gamma": self.gamma_, "alpha": self.alpha_}
        )


def _left_out(data: FitData, machine: Machine, search: Search, rng: np.random.Generator) -> LeftOut:
    truth, in_runs = data.labels_of(machine.rows), None
    scores = [truth.targets - machine.residuals(truth.groups), *search.rivals(len(truth))]
    if not data.is_classes and truth.groups is None:
        in_runs = truth.targets - machine.residuals(consecutive_runs(len(truth)))
    if data.is_classes and len(truth) == len(data):  # on a sample of many rows, the shift is nil
        scores = [without_mean_shift(s, truth.targets, truth.groups, truth.weights) for s in scores]
    return LeftOut(machine.rows, truth, scores[0], lambda: search.p_value(rng), scores[1:], in_runs)
